package race

import (
	"math/bits"

	"kerf/internal/device/cpu/alu"
)

// Global is an access by some lanes of a warp to one allocation.
type Global struct {
	Warp
	Shadow    *Shadow
	Scope     Scope
	Cached    bool // a read that may be served by L1
	Returning bool // an atomic operation whose result is used
	Addresses *alu.Vec
}

// Store does the write of some lanes. If compares is set it is for one lane, and it reports whether that changed memory.
type Store func(lanes uint32, compares bool) (changed bool)

// isContiguous reports whether the whole warp accesses neighbouring elements, from a multiple of their total size on.
func (g *Global) isContiguous() bool {
	next, step, differs := g.Addresses[0], uint64(g.Bytes), uint64(0)
	for _, address := range g.Addresses {
		next, differs = next+step, differs|(address^next)
	}
	return g.Lanes == 1<<alu.Lanes-1 && differs == 0 && (g.Addresses[0]-g.Origin)%(alu.Lanes*step) == 0
}

// eachPage calls visit with a locked page, and the lanes that access it, until it returns a conflict.
func (g *Global) eachPage(visit func(p *page, lanes uint32) *GlobalConflict) (conflict *GlobalConflict) {
	for rest := g.Lanes; rest != 0 && conflict == nil; {
		offset, lanes := g.offset(rest), uint32(0)
		for ; rest != 0 && (g.offset(rest)^offset)>>pageShift == 0; rest &= rest - 1 {
			lanes |= rest & -rest
		}
		p := g.Shadow.page(offset)
		p.Lock()
		conflict = visit(p, lanes)
		p.Unlock()
	}
	return conflict
}

// offset is that of the first of the lanes.
func (g *Global) offset(lanes uint32) uint64 {
	return g.Addresses[bits.TrailingZeros32(lanes)%alu.Lanes] - g.Origin
}

// firstRecord is that of lane 0.
func (d *Detector) firstRecord(g *Global) record {
	r := d.newRecord(g.By, g.Scope)
	if g.Cached {
		r |= cached
	}
	if g.Returning {
		r |= returning
	}
	return r
}

// asWarp records a contiguous access in one cell, and then calls store. It returns false if the lanes must be taken one by one.
func (d *Detector) asWarp(g *Global, by record, store Store) bool {
	if !g.isContiguous() {
		return false
	}
	p := g.Shadow.page(g.offset(1))
	p.Lock()
	defer p.Unlock()
	if !p.takesWarp(g.Bytes) {
		return false
	}
	cell := g.offset(1) % pageBytes >> p.shift
	if d.unorderedWriteIn(p, cell, by) != 0 || store != nil && d.unorderedReadIn(p, cell, by) != 0 {
		return false
	}
	if store == nil {
		d.note(p, lastRead, cell, by)
	} else {
		d.note(p, lastWrite, cell, by)
		store(g.Lanes, false)
	}
	return true
}

func (d *Detector) unorderedWriteIn(p *page, cell uint64, by record) record {
	write := p.get(lastWrite, cell)
	if d.follows(write, by) {
		if write&strong == 0 { // a plain write came after all others
			return 0
		}
		write = p.get(otherWrite, cell)
	}
	if d.follows(write, by) || write&^by&strong != 0 && d.hasSeenFlag(p, cell, by) {
		return 0
	}
	return write
}

// hasSeenFlag reports whether by comes after a ticket or a poll of the cell, as when the last block resets a counter.
func (d *Detector) hasSeenFlag(p *page, cell uint64, by record) bool {
	ticket, poll := p.get(lastWrite, cell), p.get(lastRead, cell)
	return ticket&returning != 0 && d.follows(ticket, by) || poll&(strong|unpolled) == strong && d.follows(poll, by)
}

// unorderedReadIn skips a warp's own reads: its lanes load together before they store.
func (d *Detector) unorderedReadIn(p *page, cell uint64, by record) record {
	for plane := lastRead; plane <= otherRead; plane++ {
		if read := p.get(plane, cell); (d.warpOf(read) != d.warpOf(by) || read&asynchronous != 0) && !d.follows(read, by) {
			return read
		}
	}
	return 0
}

// mayHaveWritten reports whether a reader may be, or know of, one of several threads that wrote a cell's value.
func (d *Detector) mayHaveWritten(p *page, cell uint64, by record) bool {
	last := p.get(lastWrite, cell)
	if last&agreedInWarps == 0 {
		return last&agreedInWarp != 0 && d.warpOf(last) == d.warpOf(by)
	}
	first := p.get(otherWrite, cell)
	return d.repeatedWrite || d.isOwn(first) || d.common.observed != nil || d.clocks[d.warpOf(by)-d.firstWarp].observed != nil
}

// ReadGlobal records a read, or returns the write that it races with.
func (d *Detector) ReadGlobal(g *Global) *GlobalConflict {
	first := d.firstRecord(g)
	if d.asWarp(g, first, nil) {
		return nil
	}
	return g.eachPage(func(p *page, lanes uint32) *GlobalConflict {
		for previous := ^uint64(0); lanes != 0; lanes &= lanes - 1 {
			offset, by := g.offset(lanes), first+record(bits.TrailingZeros32(lanes))
			if offset == previous && p.records[lastWrite] == nil {
				continue
			}
			previous = offset
			for cell, end := p.cells(offset, uint64(g.Bytes)); cell < end; cell++ {
				if write := d.unorderedWriteIn(p, cell, by); write != 0 && !d.mayHaveWritten(p, cell, by) {
					return d.conflict(write, by, true, offset)
				}
				d.note(p, lastRead, cell, by)
			}
		}
		return nil
	})
}

// WriteGlobal records a write and calls store to do it, or returns the access that it races with.
// A write that changes nothing does not race with the write whose value it repeats.
func (d *Detector) WriteGlobal(g *Global, store Store) *GlobalConflict {
	first := d.firstRecord(g)
	if d.asWarp(g, first, store) {
		return nil
	}
	return g.eachPage(func(p *page, lanes uint32) *GlobalConflict {
		var unstored uint32
		for ; lanes != 0; lanes &= lanes - 1 {
			offset, by, lane := g.offset(lanes), first+record(bits.TrailingZeros32(lanes)), lanes&-lanes
			start, end := p.cells(offset, uint64(g.Bytes))
			conflict := d.checkWrite(p, start, end, by, offset)
			if conflict == nil {
				for cell := start; cell < end; cell++ {
					d.note(p, lastWrite, cell, by)
				}
				unstored |= lane
				continue
			}
			store(unstored, false)
			unstored = 0
			if !conflict.Wrote || conflict.Unfinished || store(lane, true) {
				return conflict
			}
			d.agree(p, start, end, by)
		}
		store(unstored, false)
		return nil
	})
}

func (d *Detector) checkWrite(p *page, start, end uint64, by record, offset uint64) *GlobalConflict {
	for cell := start; cell < end; cell++ {
		if write := d.unorderedWriteIn(p, cell, by); write != 0 {
			return d.conflict(write, by, true, offset)
		}
		if read := d.unorderedReadIn(p, cell, by); read != 0 {
			return d.conflict(read, by, false, offset)
		}
	}
	return nil
}

// agree records a write of the value that an unordered one has left. otherWrite keeps the first of them.
func (d *Detector) agree(p *page, start, end uint64, by record) {
	for cell := start; cell < end; cell++ {
		last, same := p.get(lastWrite, cell), agreedInWarp
		if last&agreedInWarps != 0 || d.warpOf(last) != d.warpOf(by) {
			same, d.repeatedWrite = agreedInWarps, true
		}
		if last&agreedInWarps == 0 {
			p.set(otherWrite, cell, last)
		}
		p.set(lastWrite, cell, by|same)
	}
}

// Publish attaches to a flag all that fences have let warp show to other clusters.
// A launch that publishes runs on one core.
func (d *Detector) Publish(warp int, s *Shadow, offset uint64) {
	clock := &d.clocks[warp]
	clock.joinFences(&d.common)
	known := clock.observed
	if clock.fenced != nil {
		ticks := make([]uint64, len(clock.fenced))
		for i, time := range clock.fenced {
			ticks[i] = d.ticks(time)
		}
		known = known.join(newHistory(d.depth, d.cluster, ticks))
		clock.observed = known
	}
	if p := s.page(offset); known != nil {
		if p.flags == nil {
			p.flags = map[uint64]*history{}
		}
		p.flags[offset] = p.flags[offset].join(known)
	}
}

// Observe orders what was published at a flag before warp's next access. Unless it acquires, a read through L1 needs a Fence first.
func (d *Detector) Observe(warp int, s *Shadow, offset uint64, acquires bool) {
	known, clock := s.page(offset).flags[offset], &d.clocks[warp]
	if known == nil {
		return
	}
	clock.observed, d.uncommon = clock.observed.join(known), true
	if acquires {
		clock.others = clock.others.join(known)
	}
}
