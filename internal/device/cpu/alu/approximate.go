package alu

import (
	"math"
	"slices"
)

// The approximate instructions give the correctly rounded result here, which
// is inside every error bound of the PTX manual.

func orApproximate(exact, approximate func(*Modifiers) Op) func(*Modifiers) Op {
	return func(m *Modifiers) Op {
		if slices.Contains(m.rest, "approx") || slices.Contains(m.rest, "full") {
			return approximate(m)
		}
		return exact(m)
	}
}

func approximation(choices string, function func(float64) float64) func(*Modifiers) Op {
	return func(m *Modifiers) Op {
		m.Need("approx")
		f := newFloats(m, choices)
		if f.Bits == 64 && m.Has("ftz") {
			return lane1(f.Type, func(a uint64) uint64 { return upperWordOnly(function, a) })
		}
		return halves(f.Type, lane1(f.Type, func(a uint64) uint64 { return f.write(function(f.read(a))) }))
	}
}

// upperWordOnly is the coarse approximation that reads and writes the upper 32 bits of an f64.
func upperWordOnly(function func(float64) float64, a uint64) uint64 {
	const lowerWord, exponent = 1<<32 - 1, 0x7ff << 52
	narrow := func(bits uint64) uint64 { return choose(bits&exponent == 0, bits&(1<<63), bits&^lowerWord) }
	x := function(f64(narrow(a)))
	return choose(x != x, nan32<<32, narrow(math.Float64bits(x)))
}

func approximateQuotient(m *Modifiers) Op {
	fullRange := m.Need("approx full") == "full"
	f := newFloats(m, "f32")
	return lane2(f.Type, func(a, b uint64) uint64 {
		x, y := f.read(a), f.read(b)
		if !fullRange && math.Abs(y) > 0x1p126 {
			y = math.Copysign(math.Inf(1), y) // the reciprocal is flushed to zero
		}
		return f.write(x / y)
	})
}
