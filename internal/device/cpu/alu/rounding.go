package alu

import (
	"math"
	"math/big"

	"kerf/internal/base/minifloat"
	"kerf/internal/device/cpu/simd"
)

// operation is a correctly rounded operation of IEEE 754. Go only rounds to
// nearest, so the other modes come from the sign of that result's error.
type operation struct {
	types   string
	nearest func(a, b, c float64) float64
	// excess has the sign of the exact result minus r, for finite operands.
	excess func(a, b, c, r float64) float64
	// negated returns the operands that give the opposite result, for the
	// operations whose terms can cancel.
	negated func(a, b, c float64) (float64, float64, float64)
	warp32  func(d, a, b, c *Vec)
}

var (
	sum = &operation{
		types:   floatTypes,
		nearest: func(a, b, _ float64) float64 { return a + b },
		excess:  func(a, b, _, r float64) float64 { return residual(a, 1, b, r) },
		negated: func(a, b, c float64) (float64, float64, float64) { return -a, -b, c },
		warp32:  add32,
	}
	difference = &operation{
		types:   floatTypes,
		nearest: func(a, b, _ float64) float64 { return a - b },
		excess:  func(a, b, _, r float64) float64 { return residual(a, 1, -b, r) },
		negated: sum.negated,
		warp32:  subtract32,
	}
	product = &operation{
		types:   floatTypes,
		nearest: func(a, b, _ float64) float64 { return a * b },
		excess:  func(a, b, _, r float64) float64 { return residual(a, b, 0, r) },
		warp32:  multiply32,
	}
	fused = &operation{
		types:   floatTypes,
		nearest: func(a, b, c float64) float64 { return math.FMA(a, b, c) }, // only a direct call is one instruction
		excess:  residual,
		negated: func(a, b, c float64) (float64, float64, float64) { return -a, b, -c },
		warp32:  simd.Fused32,
	}
	quotient = &operation{
		types:   "f32 f64",
		nearest: func(a, b, _ float64) float64 { return a / b },
		excess:  func(a, b, _, r float64) float64 { return residual(-r, math.Abs(b), a*math.Copysign(1, b), 0) },
		warp32:  divide32,
	}
	reciprocal = &operation{
		types:   "f32 f64",
		nearest: func(a, _, _ float64) float64 { return 1 / a },
		excess:  func(a, _, _, r float64) float64 { return quotient.excess(1, a, 0, r) },
	}
	root = &operation{
		types:   "f32 f64",
		nearest: func(a, _, _ float64) float64 { return math.Sqrt(a) },
		excess:  func(a, _, _, r float64) float64 { return residual(-r, r, a, 0) },
	}
)

// residual has the sign of a*b + c - r, where r is 0 or a*b + c rounded to nearest.
func residual(a, b, c, r float64) float64 {
	p := float64(a * b)
	if size := math.Abs(p); (size > 0x1p-900 || a == 0 || b == 0) && max(size, math.Abs(c)) < 0x1p1000 {
		if r == 0 {
			return math.FMA(a, b, c)
		}
		if math.FMA(a, b, -p) == 0 { // Knuth's two-sum
			part := r - p
			return (p - (r - part)) + (c - part)
		}
	}
	const everyBit = 4400 // from the largest product down to the smallest
	exact := new(big.Float).SetPrec(everyBit).Mul(big.NewFloat(a), big.NewFloat(b))
	return float64(exact.Add(exact, big.NewFloat(c)).Cmp(big.NewFloat(r)))
}

// evaluate returns the nearest f64 and the sign of its error.
func (o *operation) evaluate(a, b, c float64, mode minifloat.Rounding) (r, excess float64) {
	r = o.nearest(a, b, c)
	switch {
	case r != r || math.IsInf(a, 0) || math.IsInf(b, 0) || math.IsInf(c, 0):
		return r, 0
	case math.IsInf(r, 0):
		if a == 0 || b == 0 && o == quotient {
			return r, 0 // a division by zero, not an overflow
		}
		return r, -r
	}
	excess = o.excess(a, b, c, r)
	if r == 0 && excess == 0 && mode == minifloat.Down && o.negated != nil {
		r = -o.nearest(o.negated(a, b, c))
	}
	return r, excess
}

// round64 gives the result as an f64.
func (o *operation) round64(a, b, c float64, mode minifloat.Rounding) float64 {
	if mode == minifloat.NearestEven {
		return o.nearest(a, b, c)
	}
	r, excess := o.evaluate(a, b, c, mode)
	return direct(r, excess, mode)
}

// direct turns the nearest f64 into the one that mode asks for.
func direct(r, excess float64, mode minifloat.Rounding) float64 {
	switch {
	case excess > 0 && (mode == minifloat.Up || mode == minifloat.TowardZero && r < 0):
		return math.Nextafter(r, math.Inf(1))
	case excess < 0 && (mode == minifloat.Down || mode == minifloat.TowardZero && r > 0):
		return math.Nextafter(r, math.Inf(-1))
	}
	return r
}

// roundToOdd gives an f64 that a narrower format can round again without the
// error of rounding twice: its last bit is set if it is inexact.
func (o *operation) roundToOdd(a, b, c float64, mode minifloat.Rounding) float64 {
	return odd(o.evaluate(a, b, c, mode))
}

func odd(r, excess float64) float64 {
	if excess == 0 || math.Float64bits(r)&1 == 1 {
		return r
	}
	return math.Nextafter(r, math.Copysign(math.Inf(1), excess))
}
