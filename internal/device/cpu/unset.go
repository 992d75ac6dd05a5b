package cpu

import (
	"fmt"
	"slices"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// An unset value is one that nothing wrote. Kernels load and compute such values in lanes whose results they
// discard, so the emulator follows them, and faults only where one decides a branch or an address,
// or where a result computed from one reaches global memory.

// unsetID is an index in an unsetTable. It is 0 for a proper value.
type unsetID uint16

// unsetValue is the story of an unset value.
type unsetValue struct {
	origin string
	// read brought it into a register, and used first computed with it. Either may be nil.
	read, used *ptx.Instruction
}

type unsetTable struct {
	values []unsetValue
	ids    map[unsetValue]unsetID
}

// Every table starts with these.
const (
	neverSet unsetID = iota + 1
	freshLocal
)

func newUnsetTable() unsetTable {
	return unsetTable{[]unsetValue{neverSet: {origin: "a variable that was never set"}, freshLocal: {origin: "a read of local memory"}}, map[unsetValue]unsetID{}}
}

func (t *unsetTable) id(v unsetValue) unsetID {
	id, known := t.ids[v]
	if !known && len(t.values) < 1<<16 {
		id, t.values = unsetID(len(t.values)), append(t.values, v)
		t.ids[v] = id
	}
	return id
}

// unsetRegister says which lanes of a register are unset.
type unsetRegister struct {
	lanes uint32
	ids   [alu.Lanes]unsetID
}

func (r *unsetRegister) set(lane int, id unsetID) {
	r.ids[lane], r.lanes = id, r.lanes&^(1<<lane)
	if id != 0 {
		r.lanes |= 1 << lane
	}
}

func (f *frame) unsetLanes(s slot) uint32 {
	if f.unset == nil || s <= sink {
		return 0
	}
	return f.unset[s].lanes
}

func (f *frame) unsetAt(s slot, lane int) unsetID {
	if f.unsetLanes(s)>>lane&1 == 0 {
		return 0
	}
	return f.unset[s].ids[lane]
}

// markUnset makes the frame follow unset values from now on, unless id is 0.
func (w *warp) markUnset(f *frame, s slot, lane int, id unsetID) {
	if f.unset == nil && id != 0 {
		f.spareUnset = slices.Grow(f.spareUnset[:0], len(f.regs))[:len(f.regs)]
		for i := range f.spareUnset {
			f.spareUnset[i].lanes = 0
		}
		f.unset, w.stopAt = f.spareUnset, 0
	}
	if f.unset != nil {
		f.unset[s].set(lane, id)
	}
}

// executeFollowing is execute for a frame that has unset values.
func (w *warp) executeFollowing() {
	code := w.frame.function.code
	for w.pc < w.stopAt {
		o := &code[w.pc]
		w.pc++
		w.active = w.lanes
		if o.guard != 0 {
			w.active &= uint32(w.regs[o.guard][0]) ^ o.invert
		}
		if o.follow != nil {
			o.follow(w, o)
		}
		if w.active != 0 {
			o.run(w)
		}
	}
}

// computedFrom returns the ID of what the running instruction computes from an unset value.
func (w *warp) computedFrom(id unsetID) unsetID {
	table := &w.core.unsetValues
	v := table.values[id]
	if v.used != nil {
		return id
	}
	v.used = w.userInstruction(&w.path)
	return table.id(v)
}

// requireSet faults if a register is unset in any of the lanes. consequence completes "and it …".
func (w *warp) requireSet(s slot, lanes uint32, consequence string) {
	if unset := w.frame.unsetLanes(s) & lanes; unset != 0 {
		w.reportUnset(w.frame.unsetAt(s, firstLane(unset)), firstLane(unset), consequence)
	}
}

func (w *warp) reportUnset(id unsetID, lane int, consequence string) {
	v, m := w.core.unsetValues.values[w.computedFrom(id)], w.core.kernel.module
	origin := v.origin
	if v.read != nil {
		origin += " at " + m.lineWithCaller(v.read)
	}
	text := fmt.Sprintf("use of a value that nothing wrote: it comes from %s, and %s at %s", origin, consequence, w.sourceLine(&w.path))
	w.stop(withRemedy(device.UnwrittenValues, w.faultIn(v.used, lane, "%s", text)))
}

// shuffleUnset gives each lane the state of the value that a shuffle gave it. The last input is the member mask.
func (w *warp) shuffleUnset(paths []path, lanes uint32, in []alu.Vec) {
	c := paths[0].waitingAt
	isWhole := lanes == allLanes && len(paths) == 1 && c.members < 0 && uint32(w.reg(c.members)[0]) == allLanes
	if !w.core.tracksUnset || isWhole && w.frame.unset == nil {
		return
	}
	var sent [alu.Lanes]unsetID
	for _, p := range paths {
		for lane := range eachLane(p.lanes & p.frame.unsetLanes(p.waitingAt.in[0])) {
			sent[lane] = p.frame.unsetAt(p.waitingAt.in[0], lane)
		}
	}
	for _, p := range paths {
		for lane := range eachLane(p.lanes) {
			from := c.source(lane, in)
			id := sent[from]
			if lanes&uint32(in[len(in)-1][lane])>>from&1 == 0 && !w.core.kernel.module.isCUB(p.instruction()) {
				origin := fmt.Sprintf("lane %d, which takes no part in the shuffle", from)
				id = w.core.unsetValues.id(unsetValue{origin: origin, read: w.userInstruction(&p)})
			}
			w.markUnset(p.frame, p.waitingAt.out[0].slot, lane, id)
		}
	}
}
