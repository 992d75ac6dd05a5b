package alu

import (
	"math"

	"kerf/internal/device/cpu/simd"
)

// Loops for the commonest floating-point forms: those that round to nearest.

func f32(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }

func f64(bits uint64) float64 { return math.Float64frombits(bits) }

func canonical(x float32) uint64 {
	if x != x {
		return nan32
	}
	return uint64(math.Float32bits(x))
}

func splat(bits uint64) (v *Vec) {
	v = new(Vec)
	for i := range v {
		v[i] = bits
	}
	return v
}

var one, minusOne, minusZero = splat(0x3f800000), splat(0xbf800000), splat(0x80000000)

func add32(d, a, b, _ *Vec)      { simd.Fused32(d, a, one, b) }
func subtract32(d, a, b, _ *Vec) { simd.Fused32(d, b, minusOne, a) }
func multiply32(d, a, b, _ *Vec) { simd.Fused32(d, a, b, minusZero) }

func divide32(d, a, b, _ *Vec) {
	for i := range d {
		d[i] = canonical(f32(a[i]) / f32(b[i]))
	}
}

// anyTiny reports whether a lane is subnormal, or as small as a normal f32 can be.
func anyTiny(v *Vec) bool {
	var tiny uint64
	for _, bits := range v {
		tiny |= uint64(uint32(bits)<<1-1) - 1<<24
	}
	return tiny>>63 != 0
}

// flushing32 returns the loop of a form with .ftz, which seldom has anything to flush.
func flushing32(plain func(d, a, b, c *Vec), lane func(a, b, c, _ uint64) uint64) func(d, a, b, c *Vec) {
	return func(d, a, b, c *Vec) {
		sources := [...]Vec{*a, *b, *c}
		plain(d, a, b, c)
		if anyTiny(d) || anyTiny(&sources[0]) || anyTiny(&sources[1]) || anyTiny(&sources[2]) {
			for i := range d {
				d[i] = lane(sources[0][i], sources[1][i], sources[2][i], 0)
			}
		}
	}
}

// nearest64 returns the loop of an f64 form. The host's NaNs are not a GPU's, so lane works those out.
func nearest64(o *operation, lane func(a, b, c, _ uint64) uint64) func(d, a, b, c *Vec) {
	return func(d, a, b, c *Vec) {
		for i := range d {
			if x := o.nearest(f64(a[i]), f64(b[i]), f64(c[i])); x == x {
				d[i] = math.Float64bits(x)
			} else {
				d[i] = lane(a[i], b[i], c[i], 0)
			}
		}
	}
}

// extreme32 works on the bits, so that it has no branch to mispredict.
func extreme32(largest bool) func(d, a, b, _ *Vec) {
	flip := -int32(bit(largest))
	return func(d, a, b, _ *Vec) {
		for i := range d {
			winner := min(extremeKey(a[i], flip), extremeKey(b[i], flip))
			if winner != math.MaxInt32 {
				winner ^= flip
			}
			d[i] = uint64(winner ^ winner>>31&math.MaxInt32)
		}
	}
}

// extremeKey orders numbers with the result first, and NaN last.
func extremeKey(bits uint64, flip int32) int32 {
	const infinity = 0x7f800000
	x := int32(bits)
	ordered := x ^ x>>31&math.MaxInt32 ^ flip
	if x&math.MaxInt32 > infinity {
		ordered = math.MaxInt32
	}
	return ordered
}
