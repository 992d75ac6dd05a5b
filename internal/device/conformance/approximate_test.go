package conformance

import (
	"math"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/testkit/kerftest"
)

// approximations has the PTX manual's error bounds. An ulp is at most 2^-23 of an f32.
var approximations = []struct {
	line               string
	exact              func(a, b float64) float64
	relative, absolute float64
	// limit is the size of the last operand beyond which the manual promises nothing.
	limit float64
}{
	{"T = T : sin.approx<,.ftz>.f32 $d, $a;", unary(math.Sin), 0, math.Exp2(-20.5), 2 * math.Pi},
	{"T = T : cos.approx<,.ftz>.f32 $d, $a;", unary(math.Cos), 0, math.Exp2(-20.5), 2 * math.Pi},
	{"T = T : lg2.approx<,.ftz>.f32 $d, $a;", unary(math.Log2), 0x1p-22, 0x1p-22, 0},
	{"T = T : ex2.approx<,.ftz>.f32 $d, $a;", unary(math.Exp2), 0x1p-22, 0, 0},
	{"T = T : ex2.approx.<f16,f16x2> $d, $a;", unary(math.Exp2), math.Exp2(-9.9), 0, 0},
	{"T = T : ex2.approx.ftz.<bf16,bf16x2> $d, $a;", unary(math.Exp2), 0x1p-7, 0, 0},
	{"T = T : tanh.approx.f32 $d, $a;", unary(math.Tanh), 0x1p-11, 0, 0},
	{"T = T : tanh.approx.<f16,f16x2> $d, $a;", unary(math.Tanh), 0, math.Exp2(-10.987), 0},
	{"T = T : tanh.approx.<bf16,bf16x2> $d, $a;", unary(math.Tanh), 0, 0x1p-8, 0},
	{"T = T : rcp.approx<,.ftz>.f32 $d, $a;", reciprocal, 0x1p-23, 0, 0},
	{"T = T : sqrt.approx<,.ftz>.f32 $d, $a;", unary(math.Sqrt), 0x1p-23, 0, 0},
	{"T = T : rsqrt.approx<,.ftz>.f32 $d, $a;", reciprocalRoot, math.Exp2(-22.9), 0, 0},
	{"T = T T : div.approx<,.ftz>.f32 $d, $a, $b;", quotient, 0x1p-22, 0, 0x1p126},
	{"T = T T : div.full<,.ftz>.f32 $d, $a, $b;", quotient, 0x1p-22, 0, 0},
	// For f64 the manual gives no bound. With .ftz only the upper 20 bits of the fraction take part.
	{"T = T : rsqrt.approx.f64 $d, $a;", reciprocalRoot, 0x1p-50, 0, 0},
	{"T = T : rsqrt.approx.ftz.f64 $d, $a;", reciprocalRoot, 0x1p-18, 0, 0},
	{"T = T : rcp.approx.ftz.f64 $d, $a;", reciprocal, 0x1p-18, 0, 0x1p1021},
}

func unary(f func(float64) float64) func(a, b float64) float64 {
	return func(a, _ float64) float64 { return f(a) }
}

func reciprocal(a, _ float64) float64     { return 1 / a }
func reciprocalRoot(a, _ float64) float64 { return 1 / math.Sqrt(a) }
func quotient(a, b float64) float64       { return a / b }

// scale describes the ends of a floating-point type's range.
type scale struct {
	alu.Type
	floatFormat
	flushes bool
}

func (s scale) smallestNormal() float64 { return math.Ldexp(1, 1-s.bias()) }

func (s scale) read(bits uint64) float64 {
	if s.flushes && s.Bits == 64 {
		bits = bits >> 32 << 32
	}
	x := s.Decode(bits)
	if s.flushes && math.Abs(x) < s.smallestNormal() {
		return math.Copysign(0, x)
	}
	return x
}

// close allows for the coarse steps among subnormals, and for overflow within the bound.
func (s scale) close(got, want, bound float64) bool {
	floor := math.Ldexp(s.smallestNormal(), 1-s.fraction)
	if s.flushes {
		floor = s.smallestNormal()
	}
	switch {
	case math.IsNaN(want) || math.IsInf(want, 0):
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	case math.IsInf(got, 0):
		return math.Signbit(got) == math.Signbit(want) && math.IsInf(s.Decode(s.Round(math.Abs(want)+bound, 0)), 0)
	}
	return math.Abs(got-want) <= max(bound, floor)
}

func TestApproximateForms(t *testing.T) {
	devices := []device.Device{emulator(t)}
	if kerftest.WantGPU() {
		devices = append(devices, kerftest.GPU(t))
	}
	for _, a := range approximations {
		forms := parseForms(a.line)
		image, cases := assemble(forms)
		for _, d := range devices {
			run := load(t, d, image)
			for i, c := range cases {
				kind, columns := forms[i].result.kind, len(forms[i].operands)
				s := scale{alu.TypeNamed(kind), floatFormats[strings.TrimSuffix(kind, "x2")], strings.Contains(c.name, ".ftz")}
				inputs, output := words(c.input), run(&c)
				results := words(output)
				for element := range len(output) / outputRow * s.Bytes() * 8 / int(s.Bits) {
					row, shift := element%(len(output)/outputRow), uint(element/(len(output)/outputRow))*s.Bits
					x, y := s.read(inputs[row*columns]>>shift), s.read(inputs[(row+1)*columns-1]>>shift)
					got, want := s.Decode(results[row*outputRow/8]>>shift), a.exact(x, y)
					bound := max(a.relative*math.Abs(want), a.absolute)
					if !d.Info().Emulated() && strings.HasPrefix(c.name, "tanh.approx.bf16") {
						bound += 0x1p-21 // an H100 itself misses the manual's bound by 2.5e-7, at 0.746
					}
					if (a.limit == 0 || math.Abs(y) <= a.limit) && !s.close(got, want, bound) {
						t.Errorf("%s, on %s: %s, which is %g and not %g", c.name, d.Info().Name, c.describe(output, row*outputRow), got, want)
						break
					}
				}
			}
		}
	}
}
