package cpu

import (
	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// slot is a register of a frame or, if negative, one of the kernel's constants.
type slot int32

// sink takes the results that nothing reads.
const sink slot = 0

// destination is a register that an operation writes.
type destination struct {
	slot
	// mayOverwriteInactive is set if the inactive lanes may be overwritten.
	mayOverwriteInactive bool
}

func (w *warp) reg(s slot) *alu.Vec {
	if s < 0 {
		return &w.constants[^s]
	}
	return &w.regs[s]
}

// target returns where to compute all 32 lanes of d. Call commit afterwards.
func (w *warp) target(d destination) *alu.Vec {
	if d.mayOverwriteInactive || w.active == w.frame.lanes {
		return &w.regs[d.slot]
	}
	return &w.core.result
}

func (w *warp) commit(d destination, computed *alu.Vec) {
	if computed == &w.core.result {
		copyLanes(&w.regs[d.slot], computed, w.active)
	}
}

func (w *warp) predicate(s slot) uint32 { return uint32(w.reg(s)[0]) }

func (w *warp) setPredicate(d destination, lanes uint32) {
	mask := &w.regs[d.slot][0]
	*mask ^= (*mask ^ uint64(lanes)) & uint64(w.active)
}

func copyLanes(to, from *alu.Vec, lanes uint32) {
	if lanes == allLanes {
		*to = *from
		return
	}
	for i := range eachLane(lanes) {
		to[i] = from[i]
	}
}

func broadcast(to *alu.Vec, value uint64) {
	for i := 0; i < alu.Lanes; i += 4 {
		to[i], to[i+1], to[i+2], to[i+3] = value, value, value, value
	}
}

// register identifies a PTX register or, if variable is nil, one of the emulator's scratch registers.
type register struct {
	variable  *ptx.Variable
	index     int
	component string
}

// usage is how a function uses a register.
type usage struct {
	slot  slot
	block *ptx.Block
	last  int // the index of the last instruction that names it
	read  bool
	// temporary says that its value never outlives a basic block, during
	// which no other lanes run. Such registers share slots, which keeps the
	// thousands of an unrolled loop in the cache.
	temporary bool
}

// registers gives a function's registers their slots.
type registers struct {
	usages     map[register]*usage
	freedAfter map[int][]*usage // by last instruction
	free       []slot
	count      int
}

var components = map[string]string{"r": "x", "g": "y", "b": "z", "a": "w", "x": "x", "y": "y", "z": "z", "w": "w"}

func registerOf(o *ptx.Operand) register { return register{o.Var, o.Index, components[o.Component]} }

func analyzeRegisters(f *ptx.Function, blocks []*ptx.Block) *registers {
	r := &registers{usages: map[register]*usage{}, freedAfter: map[int][]*usage{}, count: int(sink) + 1}
	for _, b := range blocks {
		for index := b.Start; index < b.End; index++ {
			r.analyzeInstruction(&f.Body[index], b, index)
		}
	}
	for _, v := range f.Returns {
		r.usages[register{variable: v}] = &usage{read: true}
	}
	return r
}

func (r *registers) analyzeInstruction(in *ptx.Instruction, b *ptx.Block, index int) {
	pauses := pausesPath(in)
	in.EachRegister(func(o *ptx.Operand, written bool) {
		u := r.usages[registerOf(o)]
		if u == nil {
			u = &usage{block: b, temporary: written && in.Guard == nil && o.Var.Vector == 1}
			r.usages[registerOf(o)] = u
		}
		u.last, u.read = index, u.read || !written
		u.temporary = u.temporary && u.block == b && !pauses
	})
}

func (r *registers) usage(name register) *usage {
	u := r.usages[name]
	if u == nil {
		u = &usage{}
		r.usages[name] = u
	}
	u.read = u.read || name.variable == nil || name.variable.Vector > 1
	switch {
	case u.slot != sink:
		return u
	case u.temporary && len(r.free) > 0:
		u.slot, r.free = r.free[len(r.free)-1], r.free[:len(r.free)-1]
	default:
		u.slot = slot(r.count)
		r.count++
	}
	if u.temporary {
		r.freedAfter[u.last] = append(r.freedAfter[u.last], u)
	}
	return u
}

// scratch returns a register of the emulator's own, the same one for the same purpose.
func (r *registers) scratch(purpose string, index int) destination {
	return destination{slot: r.usage(register{index: index, component: purpose}).slot}
}

// freeSlots frees the slots that the instruction at index used last.
func (r *registers) freeSlots(index int) {
	for _, u := range r.freedAfter[index] {
		r.free = append(r.free, u.slot)
	}
}
