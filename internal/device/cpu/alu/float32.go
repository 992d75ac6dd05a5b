package alu

import (
	"math"

	"kerf/internal/minifloat"
)

// The commonest f32 forms: to nearest, with no other modifier.

func f32(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }

func f64(bits uint64) float64 { return math.Float64frombits(bits) }

func canonical(x float32) uint64 {
	if x != x {
		return nan32
	}
	return uint64(math.Float32bits(x))
}

func add32(d, a, b, _ *Vec) {
	for i := range d {
		d[i] = canonical(f32(a[i]) + f32(b[i]))
	}
}

func subtract32(d, a, b, _ *Vec) {
	for i := range d {
		d[i] = canonical(f32(a[i]) - f32(b[i]))
	}
}

func multiply32(d, a, b, _ *Vec) {
	for i := range d {
		d[i] = canonical(f32(a[i]) * f32(b[i]))
	}
}

func divide32(d, a, b, _ *Vec) {
	for i := range d {
		d[i] = canonical(f32(a[i]) / f32(b[i]))
	}
}

// fused32 sums in f64, where the product is exact. Rounding that sum again is
// wrong only if it lies halfway between two f32, or below their normal range.
func fused32(d, a, b, c *Vec) {
	const (
		droppedBits, halfway = 1<<29 - 1, 1 << 28
		smallest, infinity   = (1023 - 126) << 53, 0x7ff << 53 // without the sign bit
	)
	for i := range d {
		wide := float64(f32(a[i]))*float64(f32(b[i])) + float64(f32(c[i]))
		bits := math.Float64bits(wide)
		if bits&droppedBits == halfway || bits<<1-smallest > infinity-smallest && bits<<1 != 0 {
			d[i] = fusedExactly(a[i], b[i], c[i])
			continue
		}
		d[i] = uint64(math.Float32bits(float32(wide)))
	}
}

func fusedExactly(a, b, c uint64) uint64 {
	x, y, z := float64(f32(a)), float64(f32(b)), float64(f32(c))
	wide := x*y + z
	if wide != wide {
		return nan32
	}
	return uint64(minifloat.F32.Encode(odd(wide, residual(x, y, z, wide))))
}

func extreme32(largest bool) func(d, a, b, _ *Vec) {
	flip := uint32(bit(largest)) << 31
	return func(d, a, b, _ *Vec) {
		for i := range d {
			x, y := f32(a[i]^uint64(flip)), f32(b[i]^uint64(flip))
			switch {
			case x != x && y != y:
				d[i] = nan32
			case x != x:
				d[i] = b[i]
			case y != y:
				d[i] = a[i]
			default:
				d[i] = uint64(math.Float32bits(min(x, y)) ^ flip)
			}
		}
	}
}
