package race

import "kerf/internal/device/cpu/alu"

// Nearly every access is to cells that nothing has written since the last
// barrier. ReadSettled and WriteSettled handle that case for a whole warp at once, and
// return the lanes that must be checked one by one.

// Warp is an access by some lanes of a warp.
type Warp struct {
	Origin       uint64 // a lane's offset is its address less this
	Lanes, Bytes uint32
	By           Access // of lane 0
}

// deferredRead is a read that has not been entered in the cells. Unless a write
// comes before the next barrier, it never needs to be.
type deferredRead struct {
	Warp
	addresses int // in Detector.kept
}

const maxDeferredReads = 2048

// KeptAddresses refers to addresses that the Detector has already copied, so that a read with the same
// addresses needs no new copy. The zero value is for new addresses.
type KeptAddresses struct{ generation, index int }

// ReadSettled records the reads of bytes that were written before the last barrier.
func (d *Detector) ReadSettled(w Warp, addresses *alu.Vec, t *KeptAddresses) (rest uint32) {
	quiet := d.lastWrite < d.epoch && d.inFlight == 0 && len(d.deferred) < maxDeferredReads
	if !quiet || d.unwritten > 0 && !d.allWritten(w, addresses) {
		return d.readCells(w, addresses)
	}
	if t.generation != d.generation {
		*t, d.kept = KeptAddresses{d.generation, len(d.kept)}, append(d.kept, *addresses)
	}
	d.deferred = append(d.deferred, deferredRead{w, t.index})
	return 0
}

func (d *Detector) dropDeferred() {
	d.deferred, d.kept = d.deferred[:0], d.kept[:0]
	d.generation++
}

func (d *Detector) allWritten(w Warp, addresses *alu.Vec) bool {
	cells, shift, start := d.cells, d.shift%64, d.start
	for lane, address := range addresses {
		if w.Lanes>>lane&1 != 0 && cells[(address-w.Origin)>>shift].write < start {
			return false
		}
	}
	return true
}

// beforeWrite enters the deferred reads in the cells.
func (d *Detector) beforeWrite() {
	for _, read := range d.deferred {
		d.readCells(read.Warp, &d.kept[read.addresses])
	}
	d.dropDeferred()
	d.lastWrite = d.now
}

func (d *Detector) readCells(w Warp, addresses *alu.Vec) (rest uint32) {
	cells, shift, start, settled := d.cells, d.shift%64, d.start, d.epoch-d.start
	for within := uint64(0); within < uint64(w.Bytes); within += 1 << shift {
		origin := w.Origin - within
		for lane, address := range addresses {
			if w.Lanes>>lane&1 == 0 {
				continue
			}
			if c := &cells[(address-origin)>>shift]; c.write-start < settled {
				c.noteRead(w.By + Access(lane))
			} else {
				rest |= 1 << lane
			}
		}
	}
	return rest
}

// WriteSettled records the writes to bytes that no other warp has touched since the last barrier.
func (d *Detector) WriteSettled(w Warp, addresses *alu.Vec) (rest uint32) {
	d.beforeWrite()
	all, shift, count, epoch := d.cells, d.shift%64, uint64(w.Bytes>>d.shift), d.epoch
	untouched := func(c *cell) bool {
		return c.write < epoch && (c.read < epoch || c.otherRead < epoch && (c.read^w.By)&warpBits == 0)
	}
	if count == 1 && w.Lanes == 1<<alu.Lanes-1 {
		for lane, address := range addresses {
			if c := &all[(address-w.Origin)>>shift]; untouched(c) {
				d.setWrite(c, w.By+Access(lane))
			} else {
				rest |= 1 << (lane % alu.Lanes)
			}
		}
		return rest
	}
eachLane:
	for lane, address := range addresses {
		if w.Lanes>>lane&1 == 0 {
			continue
		}
		cells := all[(address-w.Origin)>>shift:][:count]
		for i := range cells {
			if !untouched(&cells[i]) {
				rest |= 1 << lane
				continue eachLane
			}
		}
		for i := range cells {
			d.setWrite(&cells[i], w.By+Access(lane))
		}
	}
	return rest
}
