package hosttool

import (
	"math"

	"kerf/internal/spec/dtype"
)

// packedType is Type in element.cuh.
type packedType struct{ Class, Size, Mantissa int32 }

// element is a type with what follows from it.
type element struct {
	packedType
	all, sign uint64
	// largest is the greatest magnitude that is finite.
	largest uint64
	bias    int
}

func allBits(size int32) uint64 { return math.MaxUint64 >> (64 - 8*size) }

func (t packedType) element() *element {
	e := &element{packedType: t, all: allBits(t.Size), sign: 1 << (8*t.Size - 1), largest: math.MaxUint64}
	if e.isFloat() {
		e.largest, e.bias = e.sign-1<<t.Mantissa-1, 1<<(8*t.Size-2-t.Mantissa)-1
	}
	if e.isFloat() && t.Size == 1 && t.Mantissa == 3 { // e4m3 has no infinity
		e.largest = 0x7E
	}
	return e
}

func (e *element) isFloat() bool { return e.Class == int32(dtype.Float) }

func powerOfTwo(exponent int) float64 { return math.Float64frombits(uint64(exponent+1023) << 52) }

func exponentOf(x float64) int { return int(math.Float64bits(x)>>52&0x7FF) - 1023 }

// magnitude orders the elements of any type by their absolute value.
func (e *element) magnitude(bits uint64) uint64 {
	if e.Class == int32(dtype.Float) {
		return bits &^ e.sign
	} else if e.Class == int32(dtype.Signed) && bits&e.sign != 0 {
		return -bits & e.all
	}
	return bits
}

func (e *element) isFinite(bits uint64) bool { return e.magnitude(bits) <= e.largest }

func (e *element) isNaN(bits uint64) bool { return !e.isFinite(bits) && bits&(1<<e.Mantissa-1) != 0 }

// decode takes a finite float.
func (e *element) decode(bits uint64) float64 {
	switch e.Size {
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	case 8:
		return math.Float64frombits(bits)
	}
	size := int(bits &^ e.sign)
	exponent := max(size>>e.Mantissa, 1)
	x := float64(size-(exponent-1)<<e.Mantissa) * powerOfTwo(exponent-e.bias-int(e.Mantissa))
	if bits&e.sign != 0 {
		return -x
	}
	return x
}

// encode rounds to the nearest float. One of under 32 bits stays finite.
func (e *element) encode(x float64) uint64 {
	switch e.Size {
	case 4:
		return uint64(math.Float32bits(float32(x)))
	case 8:
		return math.Float64bits(x)
	}
	exponent := max(exponentOf(x), 1-e.bias)
	steps := uint64(math.RoundToEven(min(math.Abs(x)*powerOfTwo(int(e.Mantissa)-exponent), 1<<32)))
	bits := min(uint64(exponent+e.bias-1)<<e.Mantissa+steps, e.largest)
	if x < 0 {
		return bits | e.sign
	}
	return bits
}

func (e *element) absolute(bits uint64) float64 {
	if e.isFloat() {
		return math.Abs(e.decode(bits))
	}
	return float64(e.magnitude(bits))
}

// distance subtracts integers exactly, since a float64 cannot tell 2^60 from 2^60 + 1.
func (e *element) distance(a, b uint64) float64 {
	if e.isFloat() {
		return math.Abs(e.decode(a) - e.decode(b))
	} else if e.Class == int32(dtype.Signed) {
		a, b = a^e.sign, b^e.sign
	}
	return float64(max(a, b) - min(a, b))
}
