package expr

import (
	"errors"
	"math"
	"math/big"
)

func powerOfIntegers(base, exponent *big.Int) (Value, error) {
	if exponent.Sign() < 0 {
		x, _ := Float(base)
		y, _ := Float(exponent)
		if math.IsInf(x, 0) || math.IsInf(y, 0) {
			return nil, errOverflow
		}
		return powerOfFloats(x, y)
	}
	if bits := int64(base.BitLen() - 1); bits > 0 && (!exponent.IsInt64() || exponent.Int64() > maxIntBits/bits) {
		return nil, errHugeInt
	}
	return FromBig(new(big.Int).Exp(base, exponent, nil))
}

func powerOfFloats(x, y float64) (Value, error) {
	rough := math.Pow(x, y)
	switch finite := !math.IsInf(x, 0) && !math.IsInf(y, 0) && !math.IsNaN(x) && !math.IsNaN(y); {
	case !finite:
		return rough, nil
	case x == 0 && y < 0:
		return nil, errDivision
	case math.IsNaN(rough):
		return nil, errors.New("a negative number to a fractional power is not real")
	case math.IsInf(rough, 0):
		return nil, errOverflow
	case rough == 0 || y == 0 || math.Abs(x) == 1:
		return rough, nil
	}
	// math.Pow can be several ulps from C's, and int(1000 ** (1/3)) notices.
	exponent := wide(y)
	exact, _ := wideExp(exponent.Mul(exponent, wideLog(math.Abs(x)))).Float64()
	return math.Copysign(exact, rough), nil
}

func wide(x float64) *big.Float { return new(big.Float).SetPrec(192).SetFloat64(x) }

// wideLog refines math.Log with two Newton steps.
func wideLog(x float64) *big.Float {
	fraction, twos := math.Frexp(x)
	guess := wide(math.Log(fraction) + float64(twos)*math.Ln2)
	for range 2 {
		step := wideExp(wide(0).Neg(guess))
		guess.Add(guess, step.Sub(step.Mul(step, wide(x)), wide(1)))
	}
	return guess
}

// wideExp sums the series for x / 2^16 and squares that back. |x| is below 800.
func wideExp(x *big.Float) *big.Float {
	const halvings = 16
	reduced := wide(0).SetMantExp(x, -halvings)
	sum, term := wide(1), wide(1)
	for n := 1.0; n < 20; n++ {
		sum.Add(sum, term.Quo(term.Mul(term, reduced), wide(n)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}
