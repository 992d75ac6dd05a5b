// Package alu implements the PTX instructions that only compute: each
// lane's result depends on that lane's operands alone.
package alu

import "slices"

// Lanes is the number of threads in a warp.
const Lanes = 32

// Vec is one register of a warp. The bits above a value's width are arbitrary,
// so that one addition serves every width; whoever reads a value narrows it.
// A predicate is a mask of lanes in element 0.
type Vec = [Lanes]uint64

// Op is one form of an instruction. It has a Lane, a Warp, or both.
type Op struct {
	// Args has the type of each source operand.
	Args []Type
	// Lane computes one lane.
	Lane func(a, b, c, d uint64) uint64
	// Warp computes all lanes, for the forms that are worth a loop of their own.
	// It is safe on any input, and d may be one of the sources.
	Warp func(d, a, b, c *Vec)
}

// A family maps an opcode to the function that picks its form.
type family map[string]func(m *Modifiers) Op

// Lookup returns the form of opcode that the modifiers select. The form is valid
// only if m.AllConsumed() holds afterwards.
func Lookup(opcode string, m *Modifiers) (Op, bool) {
	families := []family{movement, integers, bitwise, video}
	if m.last().Kind == Float {
		families = []family{movement, floating}
	}
	for _, f := range families {
		if form := f[opcode]; form != nil {
			op := form(m)
			return op, op.Lane != nil || op.Warp != nil
		}
	}
	return Op{}, false
}

// Knows reports whether Lookup has any form of opcode.
func Knows(opcode string) bool {
	return slices.ContainsFunc([]family{movement, integers, bitwise, video, floating}, func(f family) bool { return f[opcode] != nil })
}

func lane1(t Type, f func(a uint64) uint64) Op {
	return Op{Args: []Type{t}, Lane: func(a, _, _, _ uint64) uint64 { return f(a) }}
}

func lane2(t Type, f func(a, b uint64) uint64) Op {
	return Op{Args: []Type{t, t}, Lane: func(a, b, _, _ uint64) uint64 { return f(a, b) }}
}

func lane3(t Type, f func(a, b, c uint64) uint64) Op {
	return Op{Args: []Type{t, t, t}, Lane: func(a, b, c, _ uint64) uint64 { return f(a, b, c) }}
}

func warp(f func(d, a, b, c *Vec), args ...Type) Op { return Op{Args: args, Warp: f} }

// halves applies a 16-bit form to both halves of its operands, if t is packed.
func halves(t Type, op Op) Op {
	if half := op.Lane; t.Packed && half != nil {
		op.Lane = func(a, b, c, _ uint64) uint64 {
			return half(a, b, c, 0)&0xffff | half(a>>16, b>>16, c>>16, 0)<<16
		}
	}
	return op
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
