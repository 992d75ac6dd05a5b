package cpu

import (
	"cmp"
	"math/bits"
	"slices"

	"kerf/internal/ptx"
)

// Like global memory, the shared addresses are cut into windows with a variable in each, so that an
// overrun never lands in a neighbour. The low bits of an address are those that it would have on
// a card, since swizzles and wgmma's descriptors go by them.
const (
	sharedWindowBits = 19
	cardAddressMask  = 1<<(sharedWindowBits-1) - 1
	firstCardAddress = 1 << 10 // after the driver's
)

// reserved stands for the shared memory that the driver keeps for cooperative groups.
var reserved = &ptx.Variable{Name: "the driver's shared memory", Size: firstCardAddress}

// sharedLayout has the shared variables that a kernel can reach.
type sharedLayout struct {
	size    int64           // of the static ones, packed as ptxas does
	windows []*ptx.Variable // all dynamic ones share a window; the first is empty
	offsets []int64         // by window, in a block's memory
	dynamic int64           // the offset after the static ones
	// granularity is log2 of the size of the smallest store that may go there.
	granularity uint
}

func newSharedLayout(variables []*ptx.Variable) sharedLayout {
	const leastAlign = 16 // kernels count on it without saying so
	s := sharedLayout{windows: []*ptx.Variable{nil}, offsets: []int64{0}, granularity: 4}
	var packed layout
	dynamicAlign := int64(leastAlign)
	for _, v := range slices.SortedStableFunc(slices.Values(variables), func(a, b *ptx.Variable) int { return cmp.Compare(a.Line, b.Line) }) {
		if v.Extern {
			dynamicAlign = max(dynamicAlign, v.Align)
			continue
		}
		packed.place(v)
		offset := roundUp(s.dynamic, max(v.Align, leastAlign))
		s.windows, s.offsets, s.dynamic = append(s.windows, v), append(s.offsets, offset), offset+v.Size
	}
	s.size, s.dynamic = packed.size, roundUp(s.dynamic, dynamicAlign)
	return s
}

func (s *sharedLayout) start(window int) uint64 {
	start := uint64(2*window+1) << (sharedWindowBits - 1)
	if s.windows[window] == reserved {
		return start
	}
	return start + firstCardAddress + uint64(s.offsets[window])
}

func (s *sharedLayout) address(v *ptx.Variable) uint64 {
	window := slices.IndexFunc(s.windows, func(known *ptx.Variable) bool {
		return known == v || known != nil && known.Extern && v.Extern
	})
	if window < 0 {
		window, s.windows, s.offsets = len(s.windows), append(s.windows, v), append(s.offsets, s.dynamic)
	}
	return s.start(window)
}

// dynamicWindow is -1 if the kernel has no dynamic shared memory.
func (s *sharedLayout) dynamicWindow() int {
	return slices.IndexFunc(s.windows, func(v *ptx.Variable) bool { return v != nil && v.Extern })
}

func (s *sharedLayout) reservedAddress() uint64 { return s.address(reserved) }

func (s *sharedLayout) noteStore(a *access, bytes int) {
	if a.space == shared || a.space == generic {
		s.granularity = min(s.granularity, uint(bits.TrailingZeros(uint(bytes))))
	}
}

// bytesPerBlock has room for the static variables, the dynamic ones and the driver's, in that order.
func (s *sharedLayout) bytesPerBlock(dynamicBytes int) int {
	bytes := s.dynamic
	if s.dynamicWindow() >= 0 {
		bytes += roundUp(int64(dynamicBytes), 16)
	}
	if slices.Contains(s.windows, reserved) {
		bytes += reserved.Size
	}
	return int(bytes)
}

// regions returns the region in each window.
func (s *sharedLayout) regions(memory []byte, dynamicBytes int) []region {
	regions := make([]region, len(s.windows))
	for window := 1; window < len(s.windows); window++ {
		v := s.windows[window]
		offset, size, kind := s.offsets[window], v.Size, "shared "
		if v.Extern {
			size, kind = int64(dynamicBytes), "dynamic shared "
		} else if v == reserved {
			offset = int64(len(memory)) - size
		}
		regions[window] = region{name: kind + ptx.SourceName(v.Name), start: sharedWindow + s.start(window), data: memory[offset:][:size]}
	}
	return regions
}
