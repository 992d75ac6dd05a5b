package race

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"kerf/internal/device/cpu/alu"
)

const (
	pageShift = 12
	pageBytes = 1 << pageShift
	laneShift = 5
)

// The planes of a page. Each has a record for each cell, and is made when it gets its first.
const (
	lastWrite = iota
	otherWrite
	lastRead
	otherRead
	planes
)

// Shadow has the latest accesses of a launch to one allocation of global memory. All cores use it at once.
type Shadow struct {
	pages []atomic.Pointer[page]
	bytes int
}

// NewShadow takes little memory until the allocation is accessed.
func NewShadow(bytes int) *Shadow {
	return &Shadow{make([]atomic.Pointer[page], bytes>>pageShift+1), bytes}
}

// page has cells that are as large as the accesses so far allow.
type page struct {
	sync.Mutex
	bytes int
	shift uint // log2 of the bytes in a cell
	// byWarp is set while each access has been by a whole warp, to the neighbouring elements of one cell. A record then names lane 0.
	byWarp, used bool
	records      [planes][]record
	flags        map[uint64]*history // what was released at each offset
}

func (s *Shadow) page(offset uint64) *page {
	slot := &s.pages[offset>>pageShift]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, &page{bytes: min(s.bytes, pageBytes)})
	}
	return slot.Load()
}

func (p *page) get(plane int, cell uint64) record {
	if p.records[plane] == nil {
		return 0
	}
	return p.records[plane][cell]
}

func (p *page) set(plane int, cell uint64, r record) {
	if p.records[plane] == nil {
		p.records[plane] = make([]record, (p.bytes-1)>>p.shift+1)
	}
	p.records[plane][cell] = r
}

// takesWarp reports whether the page has one cell for what a whole warp accesses with elements of this size.
func (p *page) takesWarp(bytes uint32) bool {
	shift := uint(bits.TrailingZeros32(bytes)) + laneShift
	if !p.used {
		p.used, p.byWarp, p.shift = true, true, shift
	}
	return p.byWarp && p.shift == shift
}

// cells splits the page's cells if it must, and returns those of one lane's access.
func (p *page) cells(offset, bytes uint64) (first, end uint64) {
	offset %= pageBytes
	shift := uint(bits.TrailingZeros64(offset | bytes))
	if !p.used {
		p.used, p.shift = true, min(shift, laneShift)
	} else if p.byWarp || shift < p.shift {
		p.split(shift)
	}
	return offset >> p.shift, (offset + bytes) >> p.shift
}

func (p *page) split(shift uint) {
	elementShift := p.shift
	if p.byWarp {
		elementShift -= laneShift
	}
	shift = min(shift, elementShift)
	for plane, old := range p.records {
		if old == nil {
			continue
		}
		fine := make([]record, (p.bytes-1)>>shift+1)
		for i := range fine {
			if fine[i] = old[i>>(p.shift-shift)]; fine[i] != 0 && p.byWarp {
				fine[i] += record(i >> (elementShift - shift) % alu.Lanes)
			}
		}
		p.records[plane] = fine
	}
	p.shift, p.byWarp = shift, false
}

// note records an access in a plane. The plane after it keeps an earlier one, from as far away as there was:
// whoever comes next then differs from at least one of the two.
func (d *Detector) note(p *page, plane int, cell uint64, by record) {
	last := p.get(plane, cell)
	if last != 0 {
		other := p.get(plane+1, cell)
		keepsFarther := other != 0 && !d.isOwn(other)
		if !d.isOwn(last) || !keepsFarther && d.warpOf(last) != d.warpOf(by) || plane == lastWrite && by&^last&strong != 0 {
			p.set(plane+1, cell, last)
		}
	}
	p.set(plane, cell, by)
}
