// Package dtype describes the element types of buffers and scalar arguments.
package dtype

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"kerf/internal/base/minifloat"
	"kerf/internal/spec/expr"
)

// Class is a family of types. kerf's own kernels use these values.
type Class int

const (
	Float Class = iota
	Signed
	Unsigned
)

// Type is an element type.
type Type struct {
	Name     string
	Class    Class
	Size     int
	Mantissa int     // stored bits, of a float
	RTol     float64 // the default relative tolerance
	Cxx      string
	Header   string // declares Cxx
}

// All lists the types.
var All = []Type{
	{"f64", Float, 8, 52, 1e-10, "double", ""},
	{"f32", Float, 4, 23, 1e-4, "float", ""},
	{"f16", Float, 2, 10, 2e-3, "__half", "cuda_fp16.h"},
	{"bf16", Float, 2, 7, 1.6e-2, "__nv_bfloat16", "cuda_bf16.h"},
	{"f8e4m3", Float, 1, 3, 1. / 8, "__nv_fp8_e4m3", "cuda_fp8.h"},
	{"f8e5m2", Float, 1, 2, 1. / 4, "__nv_fp8_e5m2", "cuda_fp8.h"},
	{"i8", Signed, 1, 0, 0, "signed char", ""},
	{"i16", Signed, 2, 0, 0, "short", ""},
	{"i32", Signed, 4, 0, 0, "int", ""},
	{"i64", Signed, 8, 0, 0, "long long", ""},
	{"u8", Unsigned, 1, 0, 0, "unsigned char", ""},
	{"u16", Unsigned, 2, 0, 0, "unsigned short", ""},
	{"u32", Unsigned, 4, 0, 0, "unsigned int", ""},
	{"u64", Unsigned, 8, 0, 0, "unsigned long long", ""},
}

var narrow = map[string]minifloat.Format{
	"f16": minifloat.F16, "bf16": minifloat.BF16, "f8e4m3": minifloat.E4M3, "f8e5m2": minifloat.E5M2,
}

// cxxAliases holds the other spellings of C++ types.
var cxxAliases = map[string]string{
	"char": "i8", "long": "i64", "unsigned": "u32", "unsigned long": "u64", "size_t": "u64",
	"half": "f16", "nv_bfloat16": "bf16",
	"int8_t": "i8", "int16_t": "i16", "int32_t": "i32", "int64_t": "i64",
	"uint8_t": "u8", "uint16_t": "u16", "uint32_t": "u32", "uint64_t": "u64",
}

// Named finds a type by kerf's name for it or by C++'s, so that one parameter
// can be both a template argument and a buffer's type.
func Named(name string) (Type, bool) {
	for _, t := range All {
		if t.Name == name || t.Cxx == name || t.Name == cxxAliases[name] {
			return t, true
		}
	}
	return Type{}, false
}

// Names lists kerf's names for the types.
func Names() []string {
	names := make([]string, len(All))
	for i, t := range All {
		names[i] = t.Name
	}
	return names
}

// Range returns the least and the greatest value of an integer type.
func (t Type) Range() (low, high *big.Int) {
	low, span := new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(8*t.Size))
	if t.Class == Signed {
		low.Neg(low.Rsh(span, 1))
	}
	return low, span.Add(span, low).Sub(span, big.NewInt(1))
}

// Encode returns v's bits. Floats are rounded; a value that does not fit is an error.
func (t Type) Encode(v expr.Value) (uint64, error) {
	x, ok := expr.Float(v)
	if !ok {
		return 0, fmt.Errorf("%s is not a number", expr.Describe(v))
	}
	if t.Class == Float {
		bits := t.round(x)
		if back := t.Decode(bits); math.IsNaN(back) != math.IsNaN(x) || math.IsInf(back, 0) != math.IsInf(x, 0) {
			return 0, fmt.Errorf("%s does not fit in %s", expr.Repr(v), t.Cxx)
		}
		return bits, nil
	}
	n, ok := expr.Whole(v)
	if !ok {
		return 0, fmt.Errorf("%s is not a whole number, as %s must be (// divides integers)", expr.Repr(v), t.Cxx)
	}
	if low, high := t.Range(); n.Cmp(low) < 0 || n.Cmp(high) > 0 {
		return 0, fmt.Errorf("%s does not fit in %s (%s to %s)", n, t.Cxx, low, high)
	}
	if n.Sign() < 0 {
		return uint64(n.Int64()) & (math.MaxUint64 >> (64 - 8*t.Size)), nil
	}
	return n.Uint64(), nil
}

func (t Type) round(x float64) uint64 {
	switch t.Size {
	case 8:
		return math.Float64bits(x)
	case 4:
		return uint64(math.Float32bits(float32(x)))
	}
	return uint64(narrow[t.Name].Encode(x))
}

// Decode returns the value of a float's bits.
func (t Type) Decode(bits uint64) float64 {
	switch t.Size {
	case 8:
		return math.Float64frombits(bits)
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return narrow[t.Name].Decode(uint32(bits))
}

// Format returns the text of the element with these bits.
func (t Type) Format(bits uint64) string {
	switch spare := 64 - 8*t.Size; t.Class {
	case Signed:
		return strconv.FormatInt(int64(bits<<spare)>>spare, 10)
	case Unsigned:
		return strconv.FormatUint(bits, 10)
	}
	return strconv.FormatFloat(t.Decode(bits), 'g', -1, max(32, 8*t.Size))
}

// Bytes returns the element with these bits as it lies in memory.
func (t Type) Bytes(bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(nil, bits)[:t.Size]
}
