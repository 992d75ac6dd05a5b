package cpu

import (
	"slices"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/ptx"
)

// The compiler knows that a fixed address in shared memory is safe to read, so
// it turns "if (c) x += s[3]" into a load by every thread and a selection. Such
// a speculative load is checked only for the lanes that go on to use its value.

// use is an instruction at which a loaded value starts to matter.
type use struct {
	index int
	// If condition is not nil, the value matters only in the lanes where condition equals when.
	condition *ptx.Operand
	when      bool
	load      *speculativeLoad
}

// speculativeLoad is one element of a load that the compiler may have hoisted.
type speculativeLoad struct {
	id     int // in warp.deferredChecks
	bytes  uint32
	access *access
	pc     int // just after it
}

// deferredCheck is what the race detector found for a speculativeLoad. It is reported only when a lane uses the value.
type deferredCheck struct {
	lanes, racing uint32
	offset        uint32
	by            race.Access
	conflict      race.Conflict
	unwritten     bool
}

// speculation has a function's speculative loads by their result, and their uses by index.
type speculation struct {
	loads map[*ptx.Operand]*speculativeLoad
	uses  map[int][]use
}

// dataflow knows which instructions read each register.
type dataflow struct {
	module  *ptx.Module
	body    []ptx.Instruction
	readers map[register][]int
	writers map[register][]int
}

func newDataflow(module *ptx.Module, body []ptx.Instruction) *dataflow {
	flow := &dataflow{module, body, map[register][]int{}, map[register][]int{}}
	for index := range body {
		body[index].EachRegister(func(o *ptx.Operand, written bool) {
			if name := registerOf(o); written {
				flow.writers[name] = append(flow.writers[name], index)
			} else {
				flow.readers[name] = append(flow.readers[name], index)
			}
		})
	}
	return flow
}

func (l *lowerer) findSpeculation() {
	l.speculation = speculation{map[*ptx.Operand]*speculativeLoad{}, map[int][]use{}}
	body, flow := l.function.source.Body, l.flow
	for index := range body {
		in := &body[index]
		if !flow.readsFixedShared(in) {
			continue
		}
		results := in.Operands[:1]
		if results[0].Kind == ptx.Vector {
			results = results[0].Elements
		}
		for i := range results {
			if uses := flow.usesOf(index, &results[i]); uses != nil {
				load := &speculativeLoad{id: l.speculativeLoads}
				l.speculativeLoads++
				l.speculation.loads[&results[i]] = load
				for _, u := range uses {
					u.load = load
					l.speculation.uses[u.index] = append(l.speculation.uses[u.index], u)
				}
			}
		}
	}
}

func (flow *dataflow) readsFixedShared(in *ptx.Instruction) bool {
	if in.Opcode != "ld" || len(in.Operands) != 2 || len(in.Operands[1].Elements) != 1 || !slices.Contains(in.Modifiers, "shared") {
		return false
	}
	address := &in.Operands[1].Elements[0]
	if !address.IsRegister() {
		return true
	}
	writers := flow.writers[registerOf(address)]
	if len(writers) != 1 {
		return false
	}
	move := &flow.body[writers[0]]
	return move.Opcode == "mov" && len(move.Operands) == 2 && move.Operands[1].Kind == ptx.Name && !move.Operands[1].IsRegister() &&
		move.Operands[1].Name[0] != '%'
}

// usesOf follows a loaded value through arithmetic. It returns nil if that
// leads far, or past a barrier: then the load is checked at once, like any other.
func (flow *dataflow) usesOf(load int, result *ptx.Operand) (uses []use) {
	const mostRegisters, reach = 32, 1000
	if !result.IsRegister() {
		return nil
	}
	derived, last := []register{registerOf(result)}, load
	isDerived := func(o *ptx.Operand) bool { return o.IsRegister() && slices.Contains(derived, registerOf(o)) }
	for i := 0; i < len(derived); i++ {
		for _, index := range flow.readers[derived[i]] {
			if len(derived) > mostRegisters || index > load+reach {
				return nil
			}
			in := &flow.body[index]
			last = max(last, index)
			if u, ok := useBy(in, isDerived); ok {
				u.index = index
				uses = append(uses, u)
			} else if !isDerived(&in.Operands[0]) {
				derived = append(derived, registerOf(&in.Operands[0]))
			}
		}
	}
	if flow.module.AnyReachable(flow.body[load:last], func(in *ptx.Instruction) bool { return barriers[in.Opcode] != nil }) {
		return nil
	}
	return uses
}

// useBy reports whether in does more with a derived value than to compute another.
func useBy(in *ptx.Instruction, isDerived func(*ptx.Operand) bool) (use, bool) {
	o := in.Operands
	computes := computations[in.Opcode] != nil || instructions[in.Opcode] == nil
	switch {
	case !computes || len(o) == 0 || !o[0].IsRegister() || in.Guard != nil:
		return use{}, true
	case in.Opcode == "selp" && len(o) == 4 && !isDerived(&o[3]) && isDerived(&o[1]) != isDerived(&o[2]):
		return use{condition: &o[3], when: isDerived(&o[1])}, true
	case (in.Name() == "and.pred" || in.Name() == "or.pred") && len(o) == 3 && isDerived(&o[1]) != isDerived(&o[2]):
		other := &o[1]
		if isDerived(other) {
			other = &o[2]
		}
		return use{condition: other, when: in.Opcode == "and"}, true
	}
	return use{}, false
}

// speculativeLoadOf returns the speculativeLoad of an element of the current load, or nil.
func (l *lowerer) speculativeLoadOf(element int, ld *load) *speculativeLoad {
	result := &l.in.Operands[0]
	if result.Kind == ptx.Vector {
		result = &result.Elements[element]
	}
	d := l.speculation.loads[result]
	if d != nil {
		d.access, d.bytes, d.pc = ld.access, ld.elementBytes, len(l.function.code)+1
	}
	return d
}

// deferCheck replaces noteReads for a speculative load. Every lane has the same address.
func (w *warp) deferCheck(load *speculativeLoad, within uint32) {
	w.checkBeyondCells(load.access, w.active, within, load.bytes)
	races, v := w.races, &w.deferredChecks[load.id]
	offset := w.block.sharedOffset(w.core.hostAddresses[firstLane(w.active)]) + within
	*v = deferredCheck{lanes: w.active, offset: offset, by: w.accessNow(load.access), unwritten: !races.Written(offset, load.bytes)}
	if races.Settled(offset, load.bytes) {
		return
	}
	for lane := range eachLane(w.active) {
		if conflict := races.CheckRead(offset, load.bytes, v.by+race.Access(lane)); conflict.With != 0 {
			v.racing, v.conflict = v.racing|1<<lane, conflict
		}
	}
}

// emitUses emits the deferred checks of the values that the current instruction uses. They run before it, and outside its guard.
func (l *lowerer) emitUses() {
	for _, u := range l.speculation.uses[l.index] {
		condition, invert := l.constant(allLanes), uint32(0)
		if u.condition != nil {
			condition = l.source(u.condition, alu.Pred)
			if !u.when {
				invert = allLanes
			}
		}
		l.emit(func(w *warp) {
			v := &w.deferredChecks[u.load.id]
			if lanes := v.lanes & w.active & (w.predicate(condition) ^ invert); lanes != 0 && w.races.SinceBarrier(v.by) {
				v.lanes &^= lanes
				w.reportDeferredCheck(u.load, v, lanes)
			}
		})
	}
}

func (w *warp) reportDeferredCheck(load *speculativeLoad, v *deferredCheck, lanes uint32) {
	here := w.pc
	w.pc = load.pc // a report names the load
	if racing := v.racing & lanes; racing != 0 {
		w.reportRace(load.access, firstLane(racing), v.offset, v.conflict)
	}
	if v.unwritten {
		w.deferUnwritten(load.access, firstLane(lanes), v.offset)
	}
	w.pc = here
	w.races.RecordRead(v.offset, load.bytes, v.by+race.Access(firstLane(lanes)))
}
