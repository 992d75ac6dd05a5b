// Package minifloat converts between float64 and the narrower binary formats of a GPU.
package minifloat

import "math"

// Format is a binary floating-point format of at most 32 bits.
type Format struct {
	exponent, fraction uint // widths in bits
	noInfinity         bool // the top exponent holds numbers, and one NaN
}

// The formats. TF32 is its 19 significant bits, without the padding of a register.
var (
	F32  = Format{exponent: 8, fraction: 23}
	TF32 = Format{exponent: 8, fraction: 10}
	F16  = Format{exponent: 5, fraction: 10}
	BF16 = Format{exponent: 8, fraction: 7}
	E4M3 = Format{exponent: 4, fraction: 3, noInfinity: true}
	E5M2 = Format{exponent: 5, fraction: 2}
)

// Rounding says which way to round a value that a format cannot represent.
type Rounding int

// The rounding modes.
const (
	NearestEven Rounding = iota
	TowardZero
	Down
	Up
	NearestAway
)

// Bits is the width of the format.
func (f Format) Bits() uint { return 1 + f.exponent + f.fraction }

// NaN is the NaN that a GPU produces: every bit but the sign.
func (f Format) NaN() uint32 { return 1<<(f.exponent+f.fraction) - 1 }

// MinExponent is the power of two of the smallest normal number.
func (f Format) MinExponent() int { return 2 - 1<<(f.exponent-1) }

// Max is the largest finite number.
func (f Format) Max() float64 { return f.Decode(f.maxBits()) }

func (f Format) maxBits() uint32 {
	if f.noInfinity {
		return f.NaN() - 1
	}
	return f.NaN() - 1<<f.fraction
}

// Decode returns the value of the low Bits of bits.
func (f Format) Decode(bits uint32) float64 {
	sign := uint64(bits>>(f.exponent+f.fraction)&1) << 63
	magnitude := bits & f.NaN()
	var wide uint64
	switch largest := f.maxBits(); {
	case magnitude == largest+1 && !f.noInfinity:
		wide = math.Float64bits(math.Inf(1))
	case magnitude > largest:
		wide = math.Float64bits(math.NaN())
	case magnitude>>f.fraction == 0:
		step := math.Float64frombits(uint64(1023+f.MinExponent()-int(f.fraction)) << 52)
		wide = math.Float64bits(float64(magnitude) * step)
	default:
		wide = uint64(magnitude)<<(52-f.fraction) + uint64(1022+f.MinExponent())<<52
	}
	return math.Float64frombits(sign | wide)
}

// Encode rounds x to the nearest number, ties to even. What is too large
// becomes infinity, or NaN in E4M3, which has none.
func (f Format) Encode(x float64) uint32 { return f.Round(x, NearestEven) }

// Round is Encode in any rounding mode.
func (f Format) Round(x float64, mode Rounding) uint32 {
	if math.IsNaN(x) {
		return f.NaN()
	}
	wide := math.Float64bits(x)
	sign := uint32(wide>>63) << (f.exponent + f.fraction)
	if x == 0 {
		return sign
	}
	exponent := int(wide>>52&0x7ff) - 1023
	significand := wide&(1<<52-1) | 1<<52
	dropped := min(52-f.fraction+uint(max(0, f.MinExponent()-exponent)), 63)
	kept, rest, half := significand>>dropped, significand&(1<<dropped-1), uint64(1)<<(dropped-1)

	outward := mode == Up && sign == 0 || mode == Down && sign != 0
	switch {
	case mode == NearestEven && rest+kept&1 > half, mode == NearestAway && rest >= half, outward && rest != 0:
		kept++
	}
	// The leading bit of kept carries into the exponent field.
	magnitude := uint64(max(0, exponent-f.MinExponent()))<<f.fraction + kept
	switch {
	case magnitude <= uint64(f.maxBits()):
		return sign | uint32(magnitude)
	case outward || mode == NearestEven || mode == NearestAway || math.IsInf(x, 0):
		return sign | (f.maxBits() + 1)
	}
	return sign | f.maxBits()
}
