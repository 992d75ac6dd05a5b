package cpu

import (
	"slices"
	"sync/atomic"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
)

// unwrittenBytes has a bit for each byte of an allocation, which is set once the byte has been written. All cores use it at once.
type unwrittenBytes []atomic.Uint64

func newUnwrittenBytes(bytes int) unwrittenBytes { return make(unwrittenBytes, (bytes+63)/64) }

// eachWord visits the words of a range, with the mask of its bytes in each.
func (u unwrittenBytes) eachWord(offset, bytes uint64, visit func(word *atomic.Uint64, mask uint64)) {
	for end := offset + bytes; offset < end; {
		count := min(end-offset, 64-offset%64)
		visit(&u[offset/64], (1<<count-1)<<(offset%64))
		offset += count
	}
}

func (u unwrittenBytes) write(offset, bytes uint64) {
	u.eachWord(offset, bytes, func(word *atomic.Uint64, mask uint64) { word.Or(mask) })
}

func (u unwrittenBytes) unwrite(offset, bytes uint64) {
	u.eachWord(offset, bytes, func(word *atomic.Uint64, mask uint64) { word.And(^mask) })
}

// writeLanes takes aligned accesses, each of which lies in one word.
func (u unwrittenBytes) writeLanes(addresses *alu.Vec, origin, bytes uint64, lanes uint32) {
	word, mask := (addresses[firstLane(lanes)]-origin)/64, uint64(0)
	for lane := range eachLane(lanes) {
		offset := addresses[lane] - origin
		if offset/64 != word {
			u[word].Or(mask)
			word, mask = offset/64, 0
		}
		mask |= (1<<bytes - 1) << (offset % 64)
	}
	u[word].Or(mask)
}

// isUnwritten reports whether all of an element is. One that is written in part may be a struct with padding.
func (u unwrittenBytes) isUnwritten(offset, bytes uint64) bool {
	return u[offset/64].Load()>>(offset%64)&(1<<bytes-1) == 0
}

func (m *memory) MarkUnwritten(p device.Ptr, bytes int64) {
	a := m.owner(uint64(p))
	if a == nil || !a.holds(uint64(p), uint64(bytes)) {
		return
	}
	offset := uint64(p) - a.start
	a.unwritten = newUnwrittenBytes(len(a.data))
	a.unwritten.write(0, offset)
	a.unwritten.write(offset+uint64(bytes), uint64(len(a.data))-offset-uint64(bytes))
}

// forgetUnwritten is for bytes that the host may write.
func (r *region) forgetUnwritten(address, bytes uint64) {
	start, end := max(address, r.start), min(address+bytes, r.start+uint64(len(r.data)))
	switch {
	case r.unwritten == nil || start >= end:
	case end-start == uint64(len(r.data)):
		r.unwritten = nil
	default:
		r.unwritten.write(start-r.start, end-start)
	}
}

// markFrameUnset is for a new frame.
func (w *warp) markFrameUnset(f *frame) {
	if !w.core.tracksUnset {
		return
	}
	if f.function.locals.size > 0 {
		w.markLocalsUnset(f)
	}
	if f.function.unsetAtEntry == nil {
		return
	}
	unset := unsetRegister{lanes: allLanes}
	fill(unset.ids[:], neverSet)
	w.markUnset(f, sink, 0, neverSet)
	for _, s := range f.function.unsetAtEntry {
		f.unset[s] = unset
	}
}

func (w *warp) markLocalsUnset(f *frame) {
	first := w.unsetStacks[firstLane(f.lanes)][f.base:f.top()]
	clear(first)
	for _, v := range f.function.localArrays {
		fill(first[v.offset:][:v.size], freshLocal)
	}
	for lane := range eachLane(f.lanes) {
		copy(w.unsetStacks[lane][f.base:], first)
	}
}

func fill(ids []unsetID, id unsetID) {
	for i := range ids {
		ids[i] = id
	}
}

// markSet is for bytes of shared memory that now hold a value.
func (cl *cluster) markSet(offset, bytes uint32) {
	if cl.unsetShared != nil {
		clear(cl.unsetShared[offset:][:bytes])
	}
}

// unsetIDs has those of a lane's bytes in local or shared memory, or is nil.
func (w *warp) unsetIDs(lane int, within, bytes uint64, inShared uint32) []unsetID {
	address := w.core.hostAddresses[lane] + within
	switch {
	case w.core.located.inLocal>>lane&1 != 0:
		return w.unsetStacks[lane][address-hostAddressOf(w.stacks[lane]):][:bytes]
	case inShared>>lane&1 != 0 && w.block.unsetShared != nil:
		return w.block.unsetShared[w.block.sharedOffset(address):][:bytes]
	}
	return nil
}

// loadUnset marks the lanes that load an element which nothing wrote.
func (w *warp) loadUnset(ld *load, e element, inShared uint32) {
	if !w.core.tracksUnset || !ld.tracksUnset {
		return
	}
	table, bytes := &w.core.unsetValues, uint64(ld.elementBytes)
	mark := func(lane int, v unsetValue) {
		if v.read == nil && v.used == nil {
			v.read = w.userInstruction(&w.path)
		}
		w.markUnset(w.frame, e.result, lane, table.id(v))
	}
	for lane := range eachLane(w.core.located.inLocal | inShared) {
		if ids := w.unsetIDs(lane, e.offset, bytes, inShared); ids != nil && !slices.Contains(ids, 0) {
			mark(lane, table.values[ids[0]])
		}
	}
	for _, p := range w.core.located.parts {
		if p.region.unwritten == nil {
			continue
		}
		for lane := range eachLane(p.lanes) {
			if p.region.unwritten.isUnwritten(w.core.hostAddresses[lane]+e.offset-hostAddressOf(p.region.data), bytes) {
				mark(lane, unsetValue{origin: "a read of " + p.region.name})
			}
		}
	}
}

// storeUnset gives memory the state of the values that a store has just written.
func (w *warp) storeUnset(values []slot, size uint64, inShared uint32) {
	if w.frame.unset != nil || w.core.located.inLocal != 0 || w.block.unsetShared != nil {
		for i, value := range values {
			w.storeUnsetElement(value, uint64(i)*size, size, inShared)
		}
	}
}

func (w *warp) storeUnsetElement(value slot, within, size uint64, inShared uint32) {
	unset, inLocal := w.frame.unsetLanes(value)&w.active, w.core.located.inLocal
	if unset&inShared != 0 && w.block.unsetShared == nil {
		w.block.unsetShared = make([]unsetID, len(w.block.shared))
	}
	for lane := range eachLane(inLocal | inShared) {
		fill(w.unsetIDs(lane, within, size, inShared), w.frame.unsetAt(value, lane))
	}
	for lane := range eachLane(unset &^ inLocal &^ inShared) {
		if id := w.frame.unsetAt(value, lane); w.core.unsetValues.values[id].used != nil {
			w.reportUnset(id, lane, "the result is stored")
		}
		if r := w.core.located.regionOf(lane); r != nil && r.unwritten != nil {
			r.unwritten.unwrite(w.core.hostAddresses[lane]+within-hostAddressOf(r.data), size)
		}
	}
}
