package alter

import (
	"fmt"
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// Values lists the operands that a plain load writes, or that a store or an atomic reads.
func Values(in *ptx.Instruction) []ptx.Operand {
	o := in.Operands[len(in.Operands)-1]
	if in.Is("ld", "ldu") {
		o = in.Operands[0]
	} else if in.Is("st", "red") && len(in.Operands) > 1 {
		o = in.Operands[1] // a cache policy may follow
	}
	if o.Kind == ptx.Vector {
		return o.Elements
	}
	return []ptx.Operand{o}
}

// IsPlain reports whether an access is one load or store, which every active lane makes.
func IsPlain(a probe.Access) bool {
	for _, in := range a.Parts {
		if !in.Is("ld", "st") || in.Guard != nil || in.Has("volatile", "acquire", "release", "relaxed", "b128") || len(in.Operands) < 2 {
			return false
		}
	}
	return len(a.Parts) > 0
}

// elementBytes is the size of each of the Values in memory.
func elementBytes(in *ptx.Instruction) int { return probe.ReferenceOf(in).Bytes / len(Values(in)) }

// TypeOf gives a register's size as a type, such as "b32".
func TypeOf(o ptx.Operand) string {
	if o.Var.Type == "pred" {
		return "pred"
	}
	return fmt.Sprint("b", 8*o.Var.ElementSize())
}

// Word returns a register or a number with the lower 32 bits of an operand.
func (s *Snippet) Word(o ptx.Operand) string {
	if !o.IsRegister() {
		return fmt.Sprint(uint32(o.Value))
	}
	bits := s.Compute(TypeOf(o), "mov."+TypeOf(o), o.Base())
	if size := o.Var.ElementSize(); size != 4 {
		return s.Compute("b32", fmt.Sprint("cvt.u32.u", 8*size), bits)
	}
	return bits
}

// Set gives a register of any size the bits of a 32-bit one.
func (s *Snippet) Set(to ptx.Operand, word string) {
	if !to.IsRegister() {
		return
	}
	switch to.Var.ElementSize() {
	case 8:
		word = s.Compute("b64", "mov.b64", "{"+word+", "+word+"}")
	case 2:
		word = s.Compute("b16", "cvt.u16.u32", word)
	}
	s.Emit("mov.%s %s, %s", TypeOf(to), to.Base(), word)
}

// rotate moves each register's value so many places towards the first.
func (s *Snippet) rotate(typ string, registers []string, places int) {
	if places%len(registers) == 0 {
		return
	}
	old := make([]string, len(registers))
	for i, register := range registers {
		old[i] = s.Compute(typ, "mov."+typ, register)
	}
	for i, register := range registers {
		s.Emit("mov.%s %s, %s", typ, register, old[(i+places)%len(old)])
	}
}

// Every returns a guard, such as "@%p ", that holds in one run of each period: the run with this number. period is a power of two.
func (s *Snippet) Every(period, number int) string {
	if period == 1 {
		return ""
	}
	runs := s.State("b32")
	due := s.Compute("pred", "setp.eq.u32", s.Compute("b32", "and.b32", runs, period-1), number)
	s.Emit("add.u32 %s, %[1]s, 1", runs)
	return "@" + due + " "
}

// IntoState returns a copy of a load that writes new State registers, and those. It keeps the parts of a vector that the load drops.
func (s *Snippet) IntoState(in *ptx.Instruction) (load *ptx.Instruction, held []ptx.Operand) {
	load, held = in.Clone(), slices.Clone(Values(in))
	for i, value := range held {
		if value.IsRegister() {
			held[i].Name = s.State(TypeOf(value))
		}
	}
	if load.Operands[0].Kind == ptx.Vector {
		load.Operands[0].Elements = held
	} else {
		load.Operands[0] = held[0]
	}
	return load, held
}
