package probe

import (
	"slices"
	"strconv"
	"strings"

	"kerf/internal/ptx"
)

// Space is a kind of memory.
type Space string

const (
	Global Space = "global"
	Shared Space = "shared"
	Local  Space = "local"
	// Constant has only the loads whose address is computed, since the others are operands of the arithmetic.
	Constant Space = "constant"
	// Bulk is global memory as TMA reaches it.
	Bulk Space = "bulk"
	// generic is a Space that is known only at run time, and may differ by lane.
	generic Space = ""
)

// Verb is what an access does.
type Verb string

const (
	Load   Verb = "load"
	Store  Verb = "store"
	Atomic Verb = "atomic"
)

// Reference is what an instruction says of the memory that it reaches.
type Reference struct {
	Space   Space // "" for a generic address
	Verb    Verb
	Address *ptx.Operand // inside the brackets
	Bytes   int
}

// ReferenceOf returns nil for an instruction that the probes do not follow.
func ReferenceOf(in *ptx.Instruction) *Reference {
	if s := accessOf(in); s != nil {
		return &s.Reference
	}
	return nil
}

// site is an instruction that accesses one Space.
type site struct {
	Reference
	in    *ptx.Instruction
	parts []*ptx.Instruction
	// rows is how many lanes give an address to ldmatrix or stmatrix, and 0 for other instructions.
	rows int
	// weight is the number of requests that the machine code makes for each one in the PTX.
	weight   float64
	counters int
	table    int // of a global atomic
}

// accessOf returns nil for an instruction that the probes do not follow.
func accessOf(in *ptx.Instruction) *site {
	s := &site{in: in, parts: []*ptx.Instruction{in}, Reference: Reference{Verb: Load}, weight: 1}
	var addresses []*ptx.Operand
	for i := range in.Operands {
		if o := &in.Operands[i]; o.Kind == ptx.Address && len(o.Elements) == 1 {
			addresses = append(addresses, &o.Elements[0])
		}
	}
	if len(addresses) == 0 {
		return nil
	}
	s.Address, s.Bytes = addresses[0], widthOf(in)
	for _, modifier := range in.Modifiers {
		switch space, _, _ := strings.Cut(modifier, "::"); space {
		case "global", "shared", "local":
			s.Space = Space(space) // of a copy, the source comes last
		case "const":
			s.Space = Constant
		case "param", "bulk", "mbarrier":
			return nil
		}
	}
	switch in.Opcode {
	case "ld", "ldu":
	case "st":
		s.Verb = Store
	case "atom", "red":
		s.Verb = Atomic
	case "cp":
		if len(addresses) != 2 || len(in.Operands) < 3 {
			return nil
		}
		s.Address, s.Bytes = addresses[1], int(in.Operands[2].Value)
	case "ldmatrix", "stmatrix":
		matrices := slices.IndexFunc([]string{"x1", "x2", "x4"}, func(count string) bool { return in.Has(count) })
		s.Bytes, s.rows = 16, 8<<max(matrices, 0)
		if in.Opcode == "stmatrix" {
			s.Verb = Store
		}
	default:
		return nil
	}
	if s.Bytes == 0 || s.Space == Constant && !s.Address.IsRegister() {
		return nil
	}
	return s
}

func widthOf(in *ptx.Instruction) int {
	element, count := 0, 1
	for _, modifier := range in.Modifiers {
		if n, err := strconv.Atoi(strings.TrimPrefix(modifier, "v")); err == nil {
			count = n
		}
		element = max(element, int(ptx.SizeOf(modifier)))
	}
	return element * count
}

// spaces lists the Spaces that the access may reach.
func (s *site) spaces() []Space {
	switch {
	case s.Space != generic:
		return []Space{s.Space}
	case s.rows > 0:
		return []Space{Shared}
	case s.Verb == Atomic:
		return []Space{Global, Shared}
	}
	return []Space{Global, Shared, Local}
}

// mayHitL1 reports whether the access is a global load that L1 may serve.
func (s *site) mayHitL1() bool {
	return s.Space == Global && s.Verb == Load && !s.in.Has("cg", "cv", "volatile", "acquire", "relaxed", "L1::no_allocate")
}

// waits reports whether the instruction can be how one block waits for another.
func waits(in *ptx.Instruction) bool {
	s := accessOf(in)
	return s != nil && s.Verb != Store && s.Space != Shared && in.Has("volatile", "acquire", "relaxed", "cas", "exch")
}
