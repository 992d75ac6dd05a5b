package minifloat

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestKnownValues(t *testing.T) {
	for _, c := range []struct {
		format Format
		bits   uint32
		value  float64
	}{
		{F16, 0x3c00, 1}, {F16, 0x7bff, 65504}, {F16, 1, 0x1p-24}, {F16, 0xfc00, math.Inf(-1)},
		{BF16, 0xc049, -3.140625}, {BF16, 1, 0x1p-133},
		{E4M3, 0x7e, 448}, {E4M3, 0x78, 256}, {E4M3, 1, 0x1p-9},
		{E5M2, 0x7b, 57344}, {E5M2, 0x7c, math.Inf(1)},
	} {
		if got := c.format.Decode(c.bits); got != c.value {
			t.Errorf("%v.Decode(%#x) = %v, want %v", c.format, c.bits, got, c.value)
		}
		if got := c.format.Encode(c.value); got != c.bits {
			t.Errorf("%v.Encode(%v) = %#x, want %#x", c.format, c.value, got, c.bits)
		}
	}
	if got := E4M3.Decode(E4M3.Encode(480)); !math.IsNaN(got) {
		t.Errorf("480 in E4M3 is %v, want NaN", got)
	}
}

func TestEveryGapInEveryMode(t *testing.T) {
	for _, f := range []Format{F16, BF16, E4M3, E5M2} {
		sign := f.NaN() + 1
		for low := range f.maxBits() {
			high := low + 1
			middle := (f.Decode(low) + f.Decode(high)) / 2
			for _, c := range []struct {
				x    float64
				mode Rounding
				want uint32
			}{
				{f.Decode(low), Up, low},
				{middle, NearestEven, high &^ 1},
				{middle, NearestAway, high},
				{math.Nextafter(middle, 0), NearestEven, low},
				{math.Nextafter(middle, math.Inf(1)), NearestEven, high},
				{middle, TowardZero, low},
				{middle, Up, high},
				{middle, Down, low},
				{-middle, Up, sign | low},
				{-middle, Down, sign | high},
			} {
				if got := f.Round(c.x, c.mode); got != c.want {
					t.Fatalf("%v.Round(%v, %v) = %#x, want %#x", f, c.x, c.mode, got, c.want)
				}
			}
		}
		if got := f.Decode(f.Round(1e300, TowardZero)); got != f.Max() {
			t.Errorf("%v: 1e300 toward zero is %v, want %v", f, got, f.Max())
		}
	}
}

func TestF32AgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x := math.Ldexp(random.NormFloat64(), random.IntN(320)-170)
		if got, want := F32.Encode(x), math.Float32bits(float32(x)); got != want {
			t.Fatalf("Encode(%v) = %#x, want %#x", x, got, want)
		}
	}
}
