package alu

import (
	"math/bits"

	"kerf/internal/device/cpu/simd"
)

var integers = family{
	"add":   add,
	"sub":   subtract,
	"mul":   func(m *Modifiers) Op { return multiply(m, false) },
	"mad":   func(m *Modifiers) Op { return multiply(m, true) },
	"mul24": func(m *Modifiers) Op { return multiply24(m, false) },
	"mad24": func(m *Modifiers) Op { return multiply24(m, true) },
	"div":   func(m *Modifiers) Op { return divide(m, false) },
	"rem":   func(m *Modifiers) Op { return divide(m, true) },
	"min":   func(m *Modifiers) Op { return extreme(m, false) },
	"max":   func(m *Modifiers) Op { return extreme(m, true) },
	"neg": func(m *Modifiers) Op {
		return lane1(m.Type("s16 s32 s64"), func(a uint64) uint64 { return -a })
	},
	"abs": func(m *Modifiers) Op {
		t := m.Type("s16 s32 s64")
		sign := t.sign()
		return lane1(t, func(a uint64) uint64 { return choose(a&sign != 0, -a, a) })
	},
	"sad": func(m *Modifiers) Op {
		t := m.Type(numeric)
		e := t.Extender()
		return lane3(t, func(a, b, c uint64) uint64 { return c + choose(e.order(a) < e.order(b), b-a, a-b) })
	},
	"dp4a": func(m *Modifiers) Op { return dotProduct(m, 8, 0) },
	"dp2a": func(m *Modifiers) Op { return dotProduct(m, 16, 16*bit(m.Need("lo hi") == "hi")) },
}

func choose(condition bool, yes, no uint64) uint64 {
	if condition {
		return yes
	}
	return no
}

func saturated32(a, b int64) uint64 { return Extender{1<<32 - 1, 1 << 31}.clamp(a + b) }

func s32(x uint64) int64 { return int64(int32(x)) }

func add(m *Modifiers) Op {
	switch t := m.Type(numeric + packedInts); {
	case t.Packed:
		return halves(t, lane2(t, func(a, b uint64) uint64 { return a + b }))
	case t.Name == "s32" && m.Has("sat"):
		return lane2(t, func(a, b uint64) uint64 { return saturated32(s32(a), s32(b)) })
	default:
		return warp(Add, t, t)
	}
}

// Add is the Warp of an integer addition of any width.
func Add(d, a, b, _ *Vec) { simd.Add(d, a, b) }

func subtract(m *Modifiers) Op {
	t := m.Type(numeric)
	if t.Name == "s32" && m.Has("sat") {
		return lane2(t, func(a, b uint64) uint64 { return saturated32(s32(a), -s32(b)) })
	}
	return warp(func(d, a, b, _ *Vec) {
		for i := range d {
			d[i] = a[i] - b[i]
		}
	}, t, t)
}

// highProduct returns the function for the upper half of a product.
func highProduct(t Type) func(a, b uint64) uint64 {
	e, width := t.Extender(), t.Bits
	if width < 64 {
		return func(a, b uint64) uint64 { return e.Extend(a) * e.Extend(b) >> width }
	}
	return func(a, b uint64) uint64 {
		high, _ := bits.Mul64(a, b)
		return high - choose(a&e.sign != 0, b, 0) - choose(b&e.sign != 0, a, 0)
	}
}

// multiply relies on an absent third operand being zero.
func multiply(m *Modifiers, accumulate bool) Op {
	half, t := m.Need("lo hi wide"), m.Type(numeric)
	e, high := t.Extender(), highProduct(t)
	op := Op{Args: []Type{t, t, t}[:2+bit(accumulate)]}
	switch {
	case half == "lo":
		op.Warp = func(d, a, b, c *Vec) {
			for i := range d {
				d[i] = a[i]*b[i] + c[i]
			}
		}
	case half == "wide" && t.Bits < 64:
		op.Warp = func(d, a, b, c *Vec) {
			for i := range d {
				d[i] = e.Extend(a[i])*e.Extend(b[i]) + c[i]
			}
		}
	case half == "hi" && accumulate && t.Name == "s32" && m.Has("sat"):
		op.Lane = func(a, b, c, _ uint64) uint64 { return saturated32(s32(high(a, b)), s32(c)) }
	case half == "hi":
		op.Lane = func(a, b, c, _ uint64) uint64 { return high(a, b) + c }
	}
	return op
}

func multiply24(m *Modifiers, accumulate bool) Op {
	shift, t := 16*bit(m.Need("lo hi") == "hi"), m.Type("u32 s32")
	e := Type{Kind: t.Kind, Bits: 24}.Extender()
	saturate := accumulate && shift != 0 && t.Kind == Signed && m.Has("sat")
	return Op{Args: []Type{t, t, t}[:2+bit(accumulate)], Lane: func(a, b, c, _ uint64) uint64 {
		product := e.Extend(a) * e.Extend(b) >> shift
		return choose(saturate, saturated32(s32(product), s32(c)), product+c)
	}}
}

func divide(m *Modifiers, remainder bool) Op {
	t := m.Type(numeric)
	e := t.Extender()
	return lane2(t, func(a, b uint64) uint64 {
		a, b = e.Extend(a), e.Extend(b)
		var quotient uint64
		switch {
		case b == 0:
			return ^uint64(0) // unspecified; this is what an H100 gives
		case e.sign != 0:
			quotient = uint64(int64(a) / int64(b))
		default:
			quotient = a / b
		}
		return choose(remainder, a-quotient*b, quotient)
	})
}

func extreme(m *Modifiers, largest bool) Op {
	t := m.Type(numeric + packedInts)
	e := t.Extender()
	relu := (t.Name == "s32" || t.Name == "s16x2") && m.Has("relu")
	return halves(t, lane2(t, func(a, b uint64) uint64 {
		picked := choose(e.order(a) < e.order(b) == largest, b, a)
		return choose(relu && picked&e.sign != 0, 0, picked)
	}))
}

// dotProduct multiplies the fields of a, each width bits wide, with the bytes of b from bit start on.
func dotProduct(m *Modifiers, width uint, start uint64) Op {
	left := Type{Kind: m.Type("u32 s32").Kind, Bits: width}.Extender()
	right := Type{Kind: m.Type("u32 s32").Kind, Bits: 8}.Extender()
	return lane3(U32, func(a, b, c uint64) uint64 {
		for i := range 32 / width {
			c += left.Extend(a>>(i*width)) * right.Extend(b>>start>>(i*8))
		}
		return c
	})
}

// CarryOp is a form of add, sub or mad that reads or writes the carry flag.
type CarryOp struct {
	Args          []Type
	Reads, Writes bool
	Lane          func(a, b, c, carry uint64) (result, carryOut uint64)
}

// LookupCarryOp is Lookup for add.cc, addc, sub.cc, subc, mad.cc and madc.
func LookupCarryOp(opcode string, m *Modifiers) CarryOp {
	t := m.Type("u32 s32 u64 s64")
	op := CarryOp{Args: []Type{t, t}, Reads: opcode[len(opcode)-1] == 'c', Writes: m.Has("cc")}
	// At the top of a word, a value of any width carries out of bit 63.
	shift := 64 - t.Bits
	sum := func(a, b, carry uint64) (uint64, uint64) {
		result, carry := bits.Add64(a<<shift|(1<<shift-1), b<<shift, carry)
		return result >> shift, carry
	}
	switch {
	case opcode[:3] == "add":
		op.Lane = func(a, b, _, carry uint64) (uint64, uint64) { return sum(a, b, carry) }
	case opcode[:3] == "sub":
		// The flag is the carry of a + ^b + 1, which shows where add and sub share a chain.
		first := bit(!op.Reads)
		op.Lane = func(a, b, _, carry uint64) (uint64, uint64) { return sum(a, ^b, carry|first) }
	default:
		product := func(a, b uint64) uint64 { return a * b }
		if m.Need("lo hi") == "hi" {
			product = highProduct(t)
		}
		op.Args = append(op.Args, t)
		op.Lane = func(a, b, c, carry uint64) (uint64, uint64) { return sum(product(a, b), c, carry) }
	}
	return op
}
