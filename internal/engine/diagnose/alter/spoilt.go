package alter

import (
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// spoilt is where an experiment's wrong values start.
type spoilt struct {
	values  map[*ptx.Instruction]bool
	memory  []probe.Access
	steered map[*ptx.Instruction]bool // branches and addresses that the experiment itself takes care of
	// garbage is set unless every wrong value is only another element of its own array, and so as good an index as the right one.
	garbage bool
}

// Spoil says that an instruction's results are now wrong.
func (e *Editor) Spoil(in *ptx.Instruction) { e.spoilt.values[in], e.spoilt.garbage = true, true }

// SpoilAccess says that a load now gets wrong values, or that a store leaves them.
func (e *Editor) SpoilAccess(a probe.Access) {
	e.reorder(a)
	e.spoilt.garbage = true
}

// reorder says that an access now moves the elements of its array in another order.
func (e *Editor) reorder(a probe.Access) {
	for _, part := range a.Parts {
		e.spoilt.values[part] = true
	}
	if a.Verb != probe.Load {
		e.spoilt.memory = append(e.spoilt.memory, a)
	}
}

// Steer says that wrong values cannot mislead this branch, or this access's address.
func (e *Editor) Steer(in *ptx.Instruction) { e.spoilt.steered[in] = true }

// followSpoilt refuses an experiment whose wrong values could keep a loop from ending, or send a store astray.
func (e *Editor) followSpoilt() {
	f := e.newFlow()
	f.sources, f.memory, f.steered = e.spoilt.values, e.spoilt.memory, e.spoilt.steered
	f.spread(true)
	for _, in := range e.Ran() {
		at, reference := e.At(in), probe.ReferenceOf(in)
		switch {
		case f.steered[in] || e.replaced[in] && reference != nil && reference.Space == probe.Local:
		case in.Jumps() && f.reads(in) && at.Loop != nil && at.Loop.MayLeave(at.Function, at.Block):
			e.Refuse("the changed values would decide when a loop ends")
		case e.spoilt.garbage && reference != nil && f.Has(*reference.Address) && reference.Verb != probe.Load && reference.Space != probe.Shared && !e.replaced[in]:
			e.Refuse("the changed values would decide where the kernel writes")
		case in.Jumps() && f.reads(in), reference != nil && (f.Has(*reference.Address) || in.Guard != nil && f.Has(*in.Guard)):
			e.change.MustCount = true
		}
	}
}

// Flow is the registers that depend on some instructions. It does not tell a register's values at different times apart.
type Flow struct {
	*Launch
	sources   map[*ptx.Instruction]bool
	steered   map[*ptx.Instruction]bool
	registers map[ptx.Register]bool
	memory    []probe.Access
	stored    map[*ptx.Instruction]bool // the stores that are in memory
	calls     bool                      // a function's argument or result depends on them
}

func (l *Launch) newFlow() *Flow {
	return &Flow{Launch: l, sources: map[*ptx.Instruction]bool{}, registers: map[ptx.Register]bool{}, stored: map[*ptx.Instruction]bool{}}
}

// FlowFrom follows the results of such instructions through registers alone.
func (l *Launch) FlowFrom(such func(*ptx.Instruction) bool) *Flow {
	f := l.newFlow()
	for _, in := range l.Ran() {
		f.sources[in] = such(in)
	}
	f.spread(false)
	return f
}

// Has reports whether an operand is one of the registers.
func (f *Flow) Has(o ptx.Operand) bool { return o.IsRegister() && f.registers[o.Register()] }

func (f *Flow) reads(in *ptx.Instruction) (found bool) {
	in.EachRegister(func(o *ptx.Operand, written bool) { found = found || !written && f.Has(*o) })
	return found
}

// Steers reports whether one of the registers decides a branch or an address.
func (f *Flow) Steers() bool {
	return slices.ContainsFunc(f.Ran(), func(in *ptx.Instruction) bool {
		reference := probe.ReferenceOf(in)
		return reference != nil && f.Has(*reference.Address) || in.Jumps() && f.reads(in)
	})
}

// Touches reports whether an instruction reads or writes one of the registers.
func (f *Flow) Touches(in *ptx.Instruction) (found bool) {
	in.EachRegister(func(o *ptx.Operand, _ bool) { found = found || f.Has(*o) })
	return found
}

// spread goes on until nothing is added. With everywhere it also goes through memory, and into what a branch decides.
func (f *Flow) spread(everywhere bool) {
	decided := map[*ptx.Instruction]bool{}
	for before := -1; before != len(f.registers)+len(f.stored)+len(decided); {
		before = len(f.registers) + len(f.stored) + len(decided)
		for _, in := range f.Ran() {
			if !f.sources[in] && !decided[in] && !f.reads(in) && !f.receives(in) && !(everywhere && f.loads(in)) {
				continue
			}
			in.EachRegister(func(o *ptx.Operand, written bool) {
				if written {
					f.registers[o.Register()] = true
				}
			})
			switch {
			case in.Opcode == "call" || in.Opcode == "st" && in.Has("param"):
				f.calls, f.stored[in] = true, true
			case !everywhere || f.stored[in]:
			case in.Jumps() && f.reads(in) && !f.steered[in]:
				f.stored[in] = true
				for _, other := range f.Region(in) {
					decided[other] = true
				}
			case in.Is("st", "atom", "red", "stmatrix", "cp"):
				f.store(in)
			}
		}
	}
}

func (f *Flow) receives(in *ptx.Instruction) bool {
	if !f.calls || in.Opcode != "ld" || !in.Has("param") || len(in.Operands) < 2 || len(in.Operands[1].Elements) == 0 {
		return false
	}
	return !slices.Contains(f.Kernel.Params, in.Operands[1].Elements[0].Var)
}

func (f *Flow) store(in *ptx.Instruction) {
	f.stored[in] = true
	if accesses := f.At(in).Accesses; len(accesses) > 0 && in.Opcode != "cp" {
		f.memory = append(f.memory, accesses...)
	} else {
		f.memory = append(f.memory, probe.Access{Space: probe.Shared, High: 1 << 32}, probe.Access{Space: probe.Local})
	}
}

// loads reports whether an instruction may read the memory. One that the probes did not follow may read any of it.
func (f *Flow) loads(in *ptx.Instruction) bool {
	if !in.Is("ld", "ldu", "atom", "ldmatrix", "cp", "wmma", "wgmma", "tex") || in.Has("param", "const") {
		return false
	}
	own, reference := f.At(in).Accesses, probe.ReferenceOf(in)
	return slices.ContainsFunc(f.memory, func(a probe.Access) bool {
		if own == nil {
			return reference == nil || reference.Space == "" || reference.Space == a.Space
		}
		return slices.ContainsFunc(own, a.Overlaps)
	})
}
