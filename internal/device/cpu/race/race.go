// Package race finds accesses to a block's shared memory that nothing orders,
// and reads of bytes that nothing wrote.
//
// A barrier of the whole block orders everything before it, which one
// comparison settles. Named barriers, locks and flags order warps in part, and
// for those each warp has a vector clock. Where it has to simplify, the
// detector misses a race rather than report a false one.
package race

import (
	"slices"

	"kerf/internal/device/cpu/alu"
)

const warpsPerBlock = 32

// Access records which thread accessed a cell, and when. From the highest bit down it holds the time, the
// site, three flags and the thread, so that later accesses compare as greater.
type Access uint64

const (
	laneBits   Access = 1<<5 - 1
	threadBits Access = 1<<10 - 1
	warpBits          = threadBits &^ laneBits

	// Strong marks an atomic or volatile access. Two of them never race.
	Strong Access = 1 << 10
	// These mark a write whose value other threads wrote as well, so that they may read it.
	sameInWarp  Access = 1 << 11
	sameInBlock Access = 1 << 12

	siteShift = 13
	// MaxSite is the largest site that an Access can hold.
	MaxSite = 1<<13 - 1

	tick     Access = 1 << 26
	inFlight        = ^(tick - 1) // the time of a copy that has not been waited for
)

// At returns the part of an Access that says where in the code it is.
func At(site int) Access { return Access(site) << siteShift }

// Site is the argument of At.
func (a Access) Site() int { return int(a>>siteShift) & MaxSite }

// Thread is the index in the block.
func (a Access) Thread() int { return int(a & threadBits) }

// InFlight reports whether a is an asynchronous copy that has not been waited for.
func (a Access) InFlight() bool { return a >= inFlight }

func (a Access) warp() int { return int(a&warpBits) >> 5 }

// cell has the last reads and writes of two different warps, so that the next
// warp to access it differs from at least one of them.
type cell struct{ write, read, otherRead, otherWrite Access }

func (c *cell) noteRead(by Access) {
	if (c.read^by)&warpBits != 0 {
		c.otherRead = c.read
	}
	c.read = by
}

// Clock has, for each warp, the time before which its accesses are known to be over.
type Clock [warpsPerBlock]Access

func (c *Clock) join(other *Clock) {
	for i := range c {
		c[i] = max(c[i], other[i])
	}
}

// Detector watches one block at a time.
type Detector struct {
	cells             []cell
	shift             uint // log2 of the bytes in a cell
	now, epoch, start Access
	clocks            []Clock

	unwritten, inFlight int // cells, and copies
	lastWrite           Access
	deferred            []deferredRead
	kept                []alu.Vec
	generation          int // of kept
}

// New returns a Detector for this much shared memory. No store may be smaller than 1<<shift bytes.
func New(bytes int, shift uint, warps int) *Detector {
	return &Detector{cells: make([]cell, (bytes+1<<shift-1)>>shift), shift: shift, clocks: make([]Clock, warps)}
}

// Restart forgets the last block.
func (d *Detector) Restart() {
	d.SyncBlock()
	d.start, d.unwritten = d.now, len(d.cells)
}

// SyncBlock orders all earlier accesses before all later ones.
func (d *Detector) SyncBlock() {
	d.now += tick
	d.epoch = d.now
	d.dropDeferred()
}

// SyncWarp orders the accesses of a warp's lanes among themselves.
func (d *Detector) SyncWarp(warp int) {
	d.now += tick
	d.clocks[warp][warp] = d.now
}

// Release adds what warp has done and seen to a clock.
func (d *Detector) Release(warp int, to *Clock) {
	d.SyncWarp(warp)
	to.join(&d.clocks[warp])
}

// Acquire orders what was released to a clock before warp's next access.
func (d *Detector) Acquire(warp int, from *Clock) { d.clocks[warp].join(from) }

// Now returns an access by lane 0 of warp. Add the lane, At and Strong to it.
func (d *Detector) Now(warp int) Access { return d.now | Access(warp)<<5 }

func (d *Detector) ordered(earlier, by Access) bool {
	switch {
	case earlier < d.epoch:
		return true
	case earlier.InFlight():
		return false
	case earlier&by&Strong != 0, (earlier^by)&threadBits == 0:
		return true
	case earlier.warp() == by.warp() && (earlier|by)&Strong != 0:
		return true // volatile code that counts on lockstep
	}
	return earlier < d.clocks[by.warp()][earlier.warp()]
}

func (d *Detector) span(offset, bytes uint32) []cell {
	return d.cells[offset>>d.shift : (offset+bytes-1)>>d.shift+1]
}

// Conflict is the earlier of the two accesses in a race. The zero Conflict is none.
type Conflict struct {
	With  Access
	Wrote bool
}

func (d *Detector) unorderedWrite(c *cell, by Access) Conflict {
	switch {
	case !d.ordered(c.write, by):
		return Conflict{c.write, true}
	case c.write&Strong != 0 && !d.ordered(c.otherWrite, by): // a plain write came after all others
		return Conflict{c.otherWrite, true}
	}
	return Conflict{}
}

// Written reports whether anything in this block wrote any of the bytes.
func (d *Detector) Written(offset, bytes uint32) bool {
	return slices.ContainsFunc(d.span(offset, bytes), func(c cell) bool { return c.write >= d.start })
}

// Settled reports whether nothing has written the bytes since the last barrier.
func (d *Detector) Settled(offset, bytes uint32) bool {
	return !slices.ContainsFunc(d.span(offset, bytes), func(c cell) bool { return d.SinceBarrier(c.write) })
}

// SinceBarrier reports whether a came after the last barrier of the whole block.
func (d *Detector) SinceBarrier(a Access) bool { return a >= d.epoch }

// CheckRead returns the write that a read would race with.
func (d *Detector) CheckRead(offset, bytes uint32, by Access) Conflict {
	cells := d.span(offset, bytes)
	for i := range cells {
		c := &cells[i]
		agreed := c.write&sameInBlock != 0 || c.write&sameInWarp != 0 && c.write.warp() == by.warp()
		if agreed && !c.write.InFlight() {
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
			if c.write.warp() != by.warp() {
				same = sameInBlock
			}
			c.write = by | c.write&sameInBlock | same
			continue
		}
		if conflict := d.unorderedWrite(c, by); conflict.With != 0 {
			return conflict
		}
		// A warp's own reads are over: its lanes load together before they store.
		for _, read := range [...]Access{c.read, c.otherRead} {
			if read.warp() != by.warp() && !d.ordered(read, by) {
				return Conflict{read, false}
			}
		}
		if c.write.warp() != by.warp() {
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
		cells[i].write |= inFlight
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
