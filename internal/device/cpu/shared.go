package cpu

import (
	"math/bits"
	"slices"
	"strings"

	"kerf/internal/device/cpu/race"
	"kerf/internal/ptx"
)

// Like global memory, the shared addresses are cut into windows with a variable
// in the middle of each, so that an overrun never lands in a neighbour.
const sharedWindowBits = 19

// reserved stands for the shared memory that the driver keeps for cooperative groups.
var reserved = &ptx.Variable{Name: "the driver's shared memory", Size: 1 << 10}

// sharedLayout has the shared variables that a kernel can reach.
type sharedLayout struct {
	layout                  // of the static ones
	windows []*ptx.Variable // all dynamic ones share a window; the first is empty
	// granularity is log2 of the size of the smallest store that may go there.
	granularity uint
}

func newSharedLayout() sharedLayout {
	return sharedLayout{windows: []*ptx.Variable{nil}, granularity: 4}
}

func sharedStart(window int) uint64 { return uint64(2*window+1) << (sharedWindowBits - 1) }

func (s *sharedLayout) address(v *ptx.Variable) uint64 {
	window := slices.IndexFunc(s.windows, func(known *ptx.Variable) bool {
		return known == v || known != nil && known.Extern && v.Extern
	})
	if window < 0 {
		window, s.windows = len(s.windows), append(s.windows, v)
		if !v.Extern && v != reserved {
			s.place(v)
		}
	}
	return sharedStart(window)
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

// allocate returns a block's shared memory, and the region in each window.
func (s *sharedLayout) allocate(dynamicBytes int) ([]byte, []region) {
	regions, extents, total := make([]region, len(s.windows)), make([][2]int64, len(s.windows)), int64(0)
	for window := 1; window < len(s.windows); window++ {
		v := s.windows[window]
		size, kind := v.Size, "shared "
		if v.Extern {
			size, kind = int64(dynamicBytes), "dynamic shared "
		}
		regions[window] = region{name: kind + ptx.SourceName(v.Name), start: sharedWindow + sharedStart(window)}
		extents[window] = [2]int64{total, total + size}
		total = roundUp(total+size, 16)
	}
	memory := alignedBytes(int(total))
	for window, extent := range extents {
		regions[window].data = memory[extent[0]:extent[1]]
	}
	return memory, regions
}

// sharedOffset turns a host address in the block's shared memory into an index.
func (b *block) sharedOffset(hostAddress uint64) uint32 {
	return uint32(hostAddress - hostAddressOf(b.shared))
}

// sharedAt returns the window of the byte at an offset, and where in its variable it is.
func (b *block) sharedAt(offset uint32) (window int, within uint32) {
	for window, r := range b.sharedRegions {
		if within := offset - b.sharedOffset(hostAddressOf(r.data)); within < uint32(len(r.data)) {
			return window, within
		}
	}
	return 0, offset
}

// readsUnwritten reports whether in belongs to CUB, which reads past what it
// wrote, in a merge for example, and then ignores the value.
func (m *module) readsUnwritten(in *ptx.Instruction) bool {
	for loc := in.Loc; loc != nil; loc = loc.InlinedAt {
		if strings.Contains(m.Files[loc.File], "/cub/") {
			return true
		}
	}
	return false
}

func (w *warp) accessNow(a *access) race.Access { return w.block.races.Now(w.index) | a.site }

// noteReads records that each of the lanes reads bytes, at an offset from its host address.
func (w *warp) noteReads(a *access, lanes, offset, bytes uint32) {
	b, by := w.block, w.accessNow(a)
	reads := race.Warp{Origin: hostAddressOf(b.shared) - uint64(offset), Lanes: lanes, Bytes: bytes, By: by}
	for lane := range eachLane(b.races.ReadSettled(reads, &w.core.hostAddresses, &race.KeptAddresses{})) {
		at := b.sharedOffset(w.core.hostAddresses[lane]) + offset
		if conflict := b.races.CheckRead(at, bytes, by+race.Access(lane)); conflict.With != 0 {
			w.reportRace(a, lane, at, conflict)
		}
		b.races.RecordRead(at, bytes, by+race.Access(lane))
		w.checkWritten(a, lane, at, bytes)
	}
}

func (w *warp) checkWritten(a *access, lane int, offset, bytes uint32) {
	if !w.block.races.Written(offset, bytes) {
		w.deferUnwritten(a, lane, offset)
	}
}

func (w *warp) deferUnwritten(a *access, lane int, offset uint32) {
	b := w.block
	if b.unwritten != nil || a.mayBeUnwritten {
		return
	}
	if window, within := b.sharedAt(offset); b.kernel.shared.windows[window] != reserved {
		b.unwritten = w.fault(lane, "%s of uninitialized shared memory: nothing wrote byte %d of %s", a.verb, within, b.sharedRegions[window].name)
	}
}

func (w *warp) noteWrite(a *access, lane int, offset, bytes uint32, changed bool) {
	if conflict := w.block.races.Write(offset, bytes, w.accessNow(a)+race.Access(lane), changed); conflict.With != 0 {
		w.reportRace(a, lane, offset, conflict)
	}
}

func (w *warp) reportRace(a *access, lane int, offset uint32, conflict race.Conflict) {
	k := w.core.kernel
	window, within := w.block.sharedAt(offset)
	other, did, where, advice := conflict.With, "read", "", "no barrier between (a missing __syncthreads?)"
	if conflict.Wrote {
		did = "wrote"
	}
	if in := k.sites[other.Site()]; in != nil {
		where = " at " + k.module.sourceLine(in)
	}
	switch {
	case other.InFlight():
		did, advice = "began to copy to", "no cp.async wait since"
	case other.Thread()/32 == w.index:
		advice = "no barrier between (a missing __syncthreads or __syncwarp?)"
	}
	panic(w.fault(lane, "shared memory race: %s of byte %d of %s, which %s %s%s, with %s",
		a.verb, within, w.block.sharedRegions[window].name, w.threadName(other.Thread()), did, where, advice))
}

// acquire and release order shared memory through a lock or a flag. All
// addresses count as one, which can hide a race but never reports a false one.
func (w *warp) acquire() {
	if b := w.block; b.kernel.fenced && len(b.shared) > 0 {
		b.races.Acquire(w.index, &b.released)
	}
}

func (w *warp) release() {
	if b := w.block; b.kernel.fenced && len(b.shared) > 0 {
		b.races.Release(w.index, &b.released)
	}
}
