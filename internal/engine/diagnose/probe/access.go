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

// site is an instruction that accesses one Space.
type site struct {
	in      *ptx.Instruction
	space   Space
	verb    Verb
	address *ptx.Operand
	bytes   int
	// rows is how many lanes give an address to ldmatrix or stmatrix, and 0 for other instructions.
	rows int
	// weight is the number of requests that the machine code makes for each one in the PTX.
	weight   float64
	counters int
	table    int // of a global atomic
}

// accessOf returns nil for an instruction that the probes do not follow.
func accessOf(in *ptx.Instruction) *site {
	s := &site{in: in, verb: Load, weight: 1}
	var addresses []*ptx.Operand
	for i := range in.Operands {
		if o := &in.Operands[i]; o.Kind == ptx.Address && len(o.Elements) == 1 {
			addresses = append(addresses, &o.Elements[0])
		}
	}
	if len(addresses) == 0 {
		return nil
	}
	s.address, s.bytes = addresses[0], widthOf(in)
	for _, modifier := range in.Modifiers {
		switch space, _, _ := strings.Cut(modifier, "::"); space {
		case "global", "shared", "local":
			s.space = Space(space) // of a copy, the source comes last
		case "param", "const", "bulk", "mbarrier":
			return nil
		}
	}
	switch in.Opcode {
	case "ld", "ldu":
	case "st":
		s.verb = Store
	case "atom", "red":
		s.verb = Atomic
	case "cp":
		if len(addresses) != 2 || len(in.Operands) < 3 {
			return nil
		}
		s.address, s.bytes = addresses[1], int(in.Operands[2].Value)
	case "ldmatrix", "stmatrix":
		matrices := slices.IndexFunc([]string{"x1", "x2", "x4"}, func(count string) bool { return has(in, count) })
		s.bytes, s.rows = 16, 8<<max(matrices, 0)
		if in.Opcode == "stmatrix" {
			s.verb = Store
		}
	default:
		return nil
	}
	if s.bytes == 0 {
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
	case s.space != generic:
		return []Space{s.space}
	case s.rows > 0:
		return []Space{Shared}
	case s.verb == Atomic:
		return []Space{Global, Shared}
	}
	return []Space{Global, Shared, Local}
}

// waits reports whether the instruction can be how one block waits for another.
func waits(in *ptx.Instruction) bool {
	s := accessOf(in)
	return s != nil && s.verb != Store && s.space != Shared && has(in, "volatile", "acquire", "relaxed", "cas", "exch")
}
