package cpu

import (
	"errors"
	"os"
	"slices"
	"unsafe"

	"kerf/internal/device"
	"kerf/internal/device/cpu/race"
	"kerf/internal/device/hostmem"

	"golang.org/x/sys/unix"
)

// The generic address space is cut into windows, far larger than any buffer,
// with one allocation in the middle of each. So an address says which buffer it was
// derived from, even when it is out of bounds.
const (
	windowBits = 38

	sharedWindow    = 1 << windowBits
	localWindow     = 2 << windowBits
	parameterWindow = 3 << windowBits
	functionWindow  = 4 << windowBits
	firstAllocation = 5

	middle = 1 << (windowBits - 1)
)

// region is memory that a kernel may touch.
type region struct {
	name     string
	start    uint64 // generic
	data     []byte
	readOnly bool
	// shadow is set during a launch that may write it, and unwritten while some of it may hold no value.
	shadow    *race.Shadow
	unwritten unwrittenBytes
}

// mmapThreshold is the size from which memory is mapped, so that it goes back to the system as soon as it is freed.
const mmapThreshold = 1 << 20

type allocation struct {
	whole      []byte
	mapped     bool
	labelled   bool
	isVariable bool
	region
}

// memory is the global memory. Apart from the heap, its allocations change only between launches.
type memory struct {
	card        device.Info
	allocations []*allocation // by window, from firstAllocation on; nil once freed
	used        int64
	heap        heap
}

// alignedBytes returns zeroed memory that atomic operations can work on.
func alignedBytes(n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&make([]uint64, n/8+1)[0])), n)
}

func (m *memory) FreeMemory() (int64, error) {
	return min(m.card.MemoryBytes-m.used, hostmem.Available()), nil
}

func (m *memory) Alloc(bytes int64) (device.Ptr, error) {
	a, err := m.allocate(bytes)
	if err != nil {
		return 0, err
	}
	return device.Ptr(a.start), nil
}

func (m *memory) allocate(bytes int64) (*allocation, error) {
	a := &allocation{mapped: bytes >= mmapThreshold}
	switch {
	case bytes < 0:
		return nil, device.Errorf(device.Refused, "cannot allocate %d bytes", bytes)
	case a.mapped:
		if free, _ := m.FreeMemory(); bytes > free {
			return nil, device.Errorf(device.OutOfMemory, "out of memory: %d bytes are wanted, and this machine has %d free", bytes, free)
		}
		var err error
		if a.whole, err = unix.Mmap(-1, 0, int(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON); err != nil {
			return nil, device.Errorf(device.OutOfMemory, "allocating %d bytes: %v", bytes, err)
		}
	default:
		a.whole = alignedBytes(int(bytes))
	}
	index := slices.Index(m.allocations, nil)
	if index < 0 {
		index, m.allocations = len(m.allocations), append(m.allocations, nil)
	}
	a.region = region{name: "an unnamed buffer", start: uint64(firstAllocation+index)<<windowBits + middle, data: a.whole}
	m.allocations[index] = a
	m.used += bytes
	return a, nil
}

// owner returns the allocation in whose window an address lies, or nil.
func (m *memory) owner(address uint64) *allocation {
	if index := address>>windowBits - firstAllocation; index < uint64(len(m.allocations)) {
		return m.allocations[index]
	}
	return nil
}

func (m *memory) Free(p device.Ptr) error {
	a := m.owner(uint64(p))
	if a == nil || p%(1<<windowBits) != middle {
		return device.Errorf(device.Refused, "cannot free %#x: it is not the start of an allocation", p)
	}
	m.allocations[p>>windowBits-firstAllocation] = nil
	m.used -= int64(len(a.whole))
	if a.mapped {
		return unix.Munmap(a.whole)
	}
	return nil
}

func (m *memory) Close() (err error) {
	for index, a := range m.allocations {
		if a != nil {
			err = errors.Join(err, m.Free(device.Ptr(firstAllocation+index)<<windowBits+middle))
		}
	}
	return err
}

// View returns bytes of an allocation, padding included.
func (m *memory) View(p device.Ptr, bytes int64) ([]byte, error) {
	offset := int64(p%(1<<windowBits)) - middle
	a := m.owner(uint64(p))
	if a == nil || offset < 0 || bytes < 0 || bytes > int64(len(a.whole))-offset {
		return nil, device.Errorf(device.Refused, "%d bytes at %#x are not inside an allocation", bytes, p)
	}
	a.forgetUnwritten(uint64(p), uint64(bytes))
	return a.whole[offset : offset+bytes], nil
}

func (m *memory) Label(name string, p device.Ptr, bytes int64) {
	if data, err := m.View(p, bytes); err == nil {
		a := m.owner(uint64(p))
		a.region, a.labelled = region{name: name, start: uint64(p), data: data}, true
	}
}

func (m *memory) Write(dst device.Ptr, src []byte) error {
	data, err := m.View(dst, int64(len(src)))
	copy(data, src)
	return err
}

func (m *memory) Read(dst []byte, src device.Ptr) error {
	data, err := m.View(src, int64(len(dst)))
	copy(dst, data)
	return err
}

func (m *memory) Copy(dst, src device.Ptr, bytes int64) error {
	data, err := m.View(src, bytes)
	if err != nil {
		return err
	}
	return m.Write(dst, data)
}

func (m *memory) Zero(dst device.Ptr, bytes int64) error {
	data, err := m.View(dst, bytes)
	if page := os.Getpagesize(); len(data) >= mmapThreshold && m.owner(uint64(dst)).mapped {
		// Pages given back read as zeros, and cost nothing until they are touched.
		first := int(-hostAddressOf(data) % uint64(page))
		end := first + (len(data)-first)/page*page
		if unix.Madvise(data[first:end], unix.MADV_DONTNEED) == nil {
			clear(data[:first])
			data = data[end:]
		}
	}
	clear(data)
	return err
}

func (m *memory) Fill(dst device.Rows, pattern []byte) error {
	data, err := m.View(dst.Start, dst.Extent())
	for row := int64(0); err == nil && row < dst.Count; row++ {
		line := data[row*dst.Pitch:][:dst.Width]
		for done := copy(line, pattern); done < len(line); {
			done += copy(line[done:], line[:done])
		}
	}
	return err
}

func (m *memory) CopyRows(dst device.Rows, src device.Ptr, pitch int64) (err error) {
	for row := int64(0); err == nil && row < dst.Count; row++ {
		err = m.Copy(dst.Start+device.Ptr(row*dst.Pitch), src+device.Ptr(row*pitch), dst.Width)
	}
	return err
}

// Lend takes an allocation that is too small to be mapped.
func (m *memory) Lend(p device.Ptr, data []byte) {
	a := m.owner(uint64(p))
	m.used += int64(len(data) - len(a.whole))
	a.whole, a.data = data, data
}
