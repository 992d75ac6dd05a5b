package cpu

import (
	"slices"
	"strings"

	"kerf/internal/ptx"
)

// unsetRule gives the lanes in which an instruction's result is unset, and whether it is computed from that value, or only a copy of its bits.
type unsetRule struct {
	lanes    func(w *warp, reads []slot) uint32
	computes bool
}

func anyUnset(w *warp, reads []slot) (lanes uint32) {
	for _, s := range reads {
		lanes |= w.frame.unset[s].lanes
	}
	return lanes
}

// allUnset is for an instruction that may keep only the bits that are set.
func allUnset(w *warp, reads []slot) uint32 {
	lanes := anyUnset(w, reads)
	for _, s := range reads {
		lanes &= w.frame.unset[s].lanes
	}
	return lanes
}

func noneUnset(*warp, []slot) uint32 { return 0 }

// decidedBy is for a connective of two predicates, whose result one of them decides alone where it has this value.
func decidedBy(value uint32) func(w *warp, reads []slot) uint32 {
	return func(w *warp, reads []slot) uint32 {
		lanes := anyUnset(w, reads)
		for _, s := range reads {
			lanes &= w.frame.unset[s].lanes | (w.predicate(s) ^ value)
		}
		return lanes
	}
}

func (l *lowerer) unsetRule(u *usedRegisters) unsetRule {
	in := l.in
	isPacked := slices.ContainsFunc(in.Modifiers, func(m string) bool { return strings.HasSuffix(m, "x2") || m == "pack" })
	isIntegral := !slices.ContainsFunc(in.Modifiers, func(m string) bool { return strings.Contains(m, "f") })
	merges := in.Is("or", "bfi", "prmt", "lop3", "shf") || in.Is("mov") && in.Operands[1].Kind == ptx.Vector
	switch {
	case in.Is("and") && in.Has("pred"):
		return unsetRule{decidedBy(0), true}
	case in.Is("or") && in.Has("pred"):
		return unsetRule{decidedBy(allLanes), true}
	case merges && u.hasImmediate:
		return unsetRule{noneUnset, false}
	case merges, in.Is("and", "mov", "shl", "shr", "bfe", "cvta"), in.Is("cvt") && isIntegral:
		return unsetRule{allUnset, false}
	case l.module.isCUB(in):
		return unsetRule{noneUnset, false}
	case in.Is("cvt") && isPacked, in.Is("slct"), in.Is("setp", "set") && in.Has("and", "or"):
		return unsetRule{allUnset, true}
	}
	return unsetRule{anyUnset, true}
}

// follower returns what the current instruction does with unset values. Loads, stores and shuffles do more as they run.
func (l *lowerer) follower() func(w *warp, o *op) {
	in, u := l.in, l.used[l.index]
	if instructions[in.Opcode] == nil || computations[in.Opcode] != nil || in.Is("cvta", "mapa") {
		if in.Is("selp") {
			return l.selectionFollower(&u)
		}
		rule := l.unsetRule(&u)
		return func(w *warp, o *op) { w.followComputation(&u, rule, o.guard) }
	}
	var decisive []slot
	consequence := "gives an address"
	switch {
	case l.module.isCUB(in):
	case in.Is("ld", "st"):
		decisive = u.addresses
	case in.Is("atom", "red"):
		decisive, consequence = slices.Concat(u.addresses, u.reads), "goes into an atomic operation"
	case in.Is("brx"):
		decisive, consequence = u.reads, "decides a branch"
	}
	if isProduct(in) || in.Is("mma") || in.Is("wmma") && in.Has("mma") {
		u.writes = nil // accumulateUnset sees to them
	}
	if in.Is("shfl") { // its value may also be its source, so only its predicate is set here
		value, _ := l.pair(&in.Operands[0])
		u.writes = slices.DeleteFunc(slices.Clone(u.writes), func(s slot) bool { return s == value.slot })
	}
	checksGuard := !l.module.isCUB(in)
	return func(w *warp, o *op) {
		if checksGuard {
			w.requireSet(o.guard, w.lanes, "decides a branch")
		}
		for _, s := range decisive {
			w.requireSet(s, w.active, consequence)
		}
		w.markWritten(u.writes)
	}
}

func (w *warp) markWritten(writes []slot) {
	for _, s := range writes {
		w.frame.unset[s].lanes &^= w.active
	}
}

func (w *warp) followComputation(u *usedRegisters, rule unsetRule, guard slot) {
	f := w.frame
	if anyUnset(w, u.reads)&w.active|f.unsetLanes(guard) == 0 {
		w.markWritten(u.writes)
		return
	}
	lanes, byGuard := rule.lanes(w, u.reads)&w.active, f.unsetLanes(guard)&w.lanes
	if len(u.reads) == 1 && !rule.computes && byGuard == 0 { // the compiler's copies of a variable that is set later
		w.assignUnset(u.writes, &unsetRegister{lanes, f.unset[u.reads[0]].ids})
		return
	}
	var result unsetRegister
	for lane := range eachLane(lanes | byGuard) {
		id := f.unsetAt(guard, lane)
		for i := 0; id == 0; i++ {
			id = f.unsetAt(u.reads[i], lane)
		}
		if rule.computes || byGuard>>lane&1 != 0 {
			id = w.computedFrom(id)
		}
		result.set(lane, id)
	}
	w.assignUnset(u.writes, &result)
}

func (w *warp) assignUnset(writes []slot, result *unsetRegister) {
	for _, s := range writes {
		to := &w.frame.unset[s]
		to.lanes = to.lanes&^w.active | result.lanes
		if result.lanes == allLanes {
			to.ids = result.ids
			continue
		}
		for lane := range eachLane(result.lanes) {
			to.ids[lane] = result.ids[lane]
		}
	}
}

// accumulateUnset is for a matrix product that adds c in some lanes. Unset factors are usually padding, and are not followed.
func (w *warp) accumulateUnset(d, c []slot, adds uint32) {
	if w.frame.unset == nil {
		return
	}
	for i, s := range d {
		var result unsetRegister
		from := c[i*len(c)/len(d)]
		for lane := range eachLane(w.frame.unsetLanes(from) & adds) {
			result.set(lane, w.computedFrom(w.frame.unsetAt(from, lane)))
		}
		w.frame.unset[s] = result
	}
}

func (l *lowerer) selectionFollower(u *usedRegisters) func(w *warp, o *op) {
	var slots [3]slot // if true, if false, and the condition
	for i := range slots {
		if o := &l.in.Operands[1+i]; o.IsRegister() {
			slots[i] = l.registerSlot(o)
		}
	}
	isLenient := l.module.isCUB(l.in) || l.in.Operands[3].Negated
	return func(w *warp, _ *op) {
		var result unsetRegister
		f, holds := w.frame, w.predicate(slots[2])
		for lane := range eachLane(anyUnset(w, u.reads) & w.active) {
			if id := f.unsetAt(slots[2], lane); id != 0 && !isLenient {
				result.set(lane, w.computedFrom(id))
			} else if !isLenient {
				result.set(lane, f.unsetAt(slots[^holds>>lane&1], lane))
			}
		}
		w.assignUnset(u.writes, &result)
	}
}
