package alu

import (
	"math"

	"kerf/internal/base/minifloat"
	"kerf/internal/device/cpu/simd"
)

var floating = family{
	"add":      arithmetic(2, sum),
	"sub":      arithmetic(2, difference),
	"mul":      arithmetic(2, product),
	"fma":      arithmetic(3, fused),
	"mad":      arithmetic(3, fused),
	"div":      orApproximate(arithmetic(2, quotient), approximateQuotient),
	"rcp":      orApproximate(arithmetic(1, reciprocal), approximation("f32 f64", func(x float64) float64 { return 1 / x })),
	"sqrt":     orApproximate(arithmetic(1, root), approximation("f32", math.Sqrt)),
	"rsqrt":    approximation("f32 f64", func(x float64) float64 { return 1 / math.Sqrt(x) }),
	"sin":      approximation("f32", math.Sin),
	"cos":      approximation("f32", math.Cos),
	"lg2":      approximation("f32", math.Log2),
	"ex2":      approximation("f32 "+halfTypes, math.Exp2),
	"tanh":     approximation("f32 "+halfTypes, math.Tanh),
	"min":      func(m *Modifiers) Op { return floatExtreme(m, false) },
	"max":      func(m *Modifiers) Op { return floatExtreme(m, true) },
	"abs":      changeSign(func(bits, sign uint64) uint64 { return bits &^ sign }),
	"neg":      changeSign(func(bits, sign uint64) uint64 { return bits ^ sign }),
	"copysign": copySign,
}

var roundings = map[string]minifloat.Rounding{
	"rn": minifloat.NearestEven, "rz": minifloat.TowardZero, "rm": minifloat.Down, "rp": minifloat.Up,
	"rna": minifloat.NearestAway,
}

// floats is a floating-point type with the modifiers that say how an
// instruction reads its operands and writes its result.
type floats struct {
	Type
	mode                          minifloat.Rounding
	flush, saturate, relu, finite bool
}

func newFloats(m *Modifiers, choices string) *floats {
	t := m.Type(choices)
	return &floats{Type: t, flush: t.Bits < 64 && m.Has("ftz")}
}

func (f *floats) signBit() uint64 { return 1 << (f.Bits - 1) }

func (f *floats) flushed(x float64) float64 {
	if f.flush && math.Abs(x) < math.Float64frombits(uint64(1023+f.Format.MinExponent())<<52) {
		return math.Copysign(0, x)
	}
	return x
}

func (f *floats) read(bits uint64) float64 { return f.flushed(f.Decode(bits)) }

// write rounds x, which must be exact or rounded to odd, and applies the modifiers.
func (f *floats) write(x float64) uint64 {
	switch {
	case f.saturate && !(x > 0), f.relu && x <= 0:
		return 0
	case f.saturate:
		x = min(x, 1)
	case f.finite && math.Abs(x) > f.Format.Max():
		x = math.Copysign(f.Format.Max(), x)
	}
	if f.flush && f.flushed(x) == 0 {
		// Tininess is judged after rounding, as if the exponent had no limit.
		x = f.flushed(f.Decode(f.Round(x*2, f.mode)) / 2)
	}
	return f.Round(x, f.mode)
}

const (
	nan32   = simd.NaN32
	nan64   = 0xfff8 << 48
	quiet64 = 1 << 51
)

// propagate returns the result of an f64 operation that gave NaN: unlike the
// narrower types, f64 keeps the payload of an operand.
func propagate(operands ...uint64) uint64 {
	for _, bits := range operands {
		if math.IsNaN(f64(bits)) {
			return bits | quiet64
		}
	}
	return nan64
}

func arithmetic(operands int, o *operation) func(*Modifiers) Op {
	return func(m *Modifiers) Op {
		f := newFloats(m, o.types)
		if f.Bits > 16 {
			f.mode = roundings[m.Take("rn rz rm rp")]
		} else {
			m.Take("rn")
			f.relu = operands == 3 && m.Has("relu")
		}
		f.saturate = f.Bits < 64 && o.types == floatTypes && m.Has("sat")
		op := Op{Args: []Type{f.Type, f.Type, f.Type}[:operands]}
		if f.Bits == 64 {
			op.Lane = func(a, b, c, _ uint64) uint64 {
				x := o.round64(f64(a), f64(b), f64(c), f.mode)
				switch {
				case x == x:
					return math.Float64bits(x)
				case o == quotient:
					return propagate(a, b)
				}
				return propagate(b, c, a)
			}
		} else {
			op.Lane = func(a, b, c, _ uint64) uint64 {
				return f.write(o.roundToOdd(f.read(a), f.read(b), f.read(c), f.mode))
			}
		}
		switch {
		case f.mode != minifloat.NearestEven || f.saturate:
		case f.Bits == 64:
			op.Warp = nearest64(o, op.Lane)
		case f.Bits == 32 && o.warp32 != nil && f.flush:
			op.Warp = flushing32(o.warp32, op.Lane)
		case f.Bits == 32:
			op.Warp = o.warp32
		}
		return halves(f.Type, op)
	}
}

func floatExtreme(m *Modifiers, largest bool) Op {
	f := newFloats(m, floatTypes)
	keepNaN := f.Bits < 64 && m.Has("NaN")
	magnitudes := f.Bits < 64 && m.Has("xorsign") && m.Need("abs") != ""
	if f.Bits == 32 && !f.flush && !keepNaN && !magnitudes {
		return warp(extreme32(largest), f.Type, f.Type)
	}
	return halves(f.Type, lane2(f.Type, func(a, b uint64) uint64 {
		x, y := f.read(a), f.read(b)
		if magnitudes {
			x, y = math.Abs(x), math.Abs(y)
		}
		switch {
		case f.Bits == 64 && x != x && y != y:
			return propagate(b)
		case keepNaN && (x != x || y != y):
			x = math.NaN()
		case x != x:
			x = y
		case y != y:
		case largest:
			x = max(x, y)
		default:
			x = min(x, y)
		}
		return f.write(x) | choose(magnitudes && x == x, (a^b)&f.signBit(), 0)
	}))
}

func changeSign(change func(bits, sign uint64) uint64) func(*Modifiers) Op {
	return func(m *Modifiers) Op {
		f := newFloats(m, floatTypes)
		return halves(f.Type, lane1(f.Type, func(a uint64) uint64 {
			switch x := f.read(a); {
			case x != x && f.Bits == 64:
				return propagate(a)
			case x != x:
				return uint64(f.Format.NaN())
			case x == 0:
				a &= f.signBit()
			}
			return change(a, f.signBit())
		}))
	}
}

func copySign(m *Modifiers) Op {
	t := m.Type("f32 f64")
	sign := uint64(1) << (t.Bits - 1)
	return lane2(t, func(a, b uint64) uint64 { return a&sign | b&^sign })
}
