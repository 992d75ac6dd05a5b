package race

import (
	"slices"

	"kerf/internal/device/cpu/alu"
)

// cell has the last reads and writes of two different warps, so that the next
// warp to access it differs from at least one of them.
type cell struct{ write, read, otherRead, otherWrite Access }

func (c *cell) noteRead(by Access) {
	if (c.read^by)&warpBits != 0 {
		c.otherRead = c.read
	}
	c.read = by
}

// isAgreed reports whether a reader may be one of several threads that wrote the cell's value.
func (c *cell) isAgreed(by Access) bool {
	return !c.write.InFlight() && (c.write&sameInWarps != 0 || c.write&sameInWarp != 0 && c.write.Warp() == by.Warp())
}

// sharedMemory has the latest accesses to the shared memory of a cluster's blocks.
type sharedMemory struct {
	cells []cell
	shift uint // log2 of the bytes in a cell

	unwritten, inFlight int // cells, and copies
	lastWrite           Access
	deferred            []deferredRead
	kept                []alu.Vec
	generation          int // of kept
}

func (d *Detector) span(offset, bytes uint32) []cell {
	return d.cells[offset>>d.shift : (offset+bytes-1)>>d.shift+1]
}

func (d *Detector) unorderedWrite(c *cell, by Access) Conflict {
	switch {
	case !d.ordered(c.write, by):
		return Conflict{With: c.write, Wrote: true}
	case c.write&Strong != 0 && !d.ordered(c.otherWrite, by): // a plain write came after all others
		return Conflict{With: c.otherWrite, Wrote: true}
	}
	return Conflict{}
}

// unorderedRead skips a warp's own reads: its lanes load together before they store.
func (d *Detector) unorderedRead(c *cell, by Access) Conflict {
	for _, read := range [...]Access{c.read, c.otherRead} {
		if read.Warp() != by.Warp() && !d.ordered(read, by) {
			return Conflict{With: read}
		}
	}
	return Conflict{}
}

// Written reports whether anything in this cluster wrote any of the bytes.
func (d *Detector) Written(offset, bytes uint32) bool {
	return slices.ContainsFunc(d.span(offset, bytes), func(c cell) bool { return c.write >= d.start })
}

// Settled reports whether nothing has written the bytes since the last barrier.
func (d *Detector) Settled(offset, bytes uint32) bool {
	return !slices.ContainsFunc(d.span(offset, bytes), func(c cell) bool { return d.SinceBarrier(c.write) })
}

// CheckRead returns the write that a read would race with.
func (d *Detector) CheckRead(offset, bytes uint32, by Access) Conflict {
	cells := d.span(offset, bytes)
	for i := range cells {
		c := &cells[i]
		if c.isAgreed(by) {
			continue
		}
		if conflict := d.unorderedWrite(c, by); conflict.With != 0 {
			return conflict
		}
	}
	return Conflict{}
}

// RecordRead records a read.
func (d *Detector) RecordRead(offset, bytes uint32, by Access) {
	cells := d.span(offset, bytes)
	for i := range cells {
		cells[i].noteRead(by)
	}
}

// Write records a write. One that changes nothing does not race with the
// write whose value it repeats.
func (d *Detector) Write(offset, bytes uint32, by Access, changed bool) Conflict {
	d.beforeWrite()
	cells := d.span(offset, bytes)
	for i := range cells {
		c := &cells[i]
		if !changed && c.write >= d.epoch {
			same := sameInWarp
			if c.write.Warp() != by.Warp() {
				same = sameInWarps
			}
			c.write = by | c.write&sameInWarps | same
			continue
		}
		if conflict := d.unorderedWrite(c, by); conflict.With != 0 {
			return conflict
		}
		if conflict := d.unorderedRead(c, by); conflict.With != 0 {
			return conflict
		}
		if c.write.Warp() != by.Warp() || by&^c.write&Strong != 0 {
			c.otherWrite = c.write
		}
		d.setWrite(c, by)
	}
	return Conflict{}
}

func (d *Detector) setWrite(c *cell, by Access) {
	if c.write < d.start {
		d.unwritten--
	}
	c.write = by
}

// BeginCopy marks bytes that were just written as the target of an asynchronous copy. They conflict with every access until EndCopy.
func (d *Detector) BeginCopy(offset, bytes uint32) {
	d.inFlight++
	cells := d.span(offset, bytes)
	for i := range cells {
		cells[i].write |= inFlight | Copied
	}
}

// EndCopy completes an asynchronous copy, which then counts as a write that happens now.
func (d *Detector) EndCopy(offset, bytes uint32) {
	d.beforeWrite()
	d.inFlight--
	cells := d.span(offset, bytes)
	for i := range cells {
		cells[i].write = cells[i].write&^inFlight | d.now
	}
}
