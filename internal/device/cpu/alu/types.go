package alu

import (
	"math"
	"slices"
	"strings"

	"kerf/internal/base/minifloat"
)

// Kind is how a Type's bits are read.
type Kind int

// The kinds. The zero Kind is no type at all.
const (
	Unsigned Kind = iota + 1 // the untyped ".b" too
	Signed
	Float
	Predicate
)

// Type is a type suffix such as ".s32".
type Type struct {
	Name   string
	Kind   Kind
	Bits   uint             // of one element
	Packed bool             // two elements
	Format minifloat.Format // of a Float but f64
}

// Types that instructions imply.
var (
	U32  = types["u32"]
	U64  = types["u64"]
	Pred = types["pred"]
)

var types = func() map[string]Type {
	all := map[string]Type{}
	for _, t := range []Type{
		{Name: "pred", Kind: Predicate, Bits: 1},
		{Name: "f64", Kind: Float, Bits: 64},
		{Name: "f32", Kind: Float, Bits: 32, Format: minifloat.F32},
		{Name: "tf32", Kind: Float, Bits: 32, Format: minifloat.TF32},
		{Name: "f16", Kind: Float, Bits: 16, Format: minifloat.F16},
		{Name: "bf16", Kind: Float, Bits: 16, Format: minifloat.BF16},
		{Name: "e4m3", Kind: Float, Bits: 8, Format: minifloat.E4M3},
		{Name: "e5m2", Kind: Float, Bits: 8, Format: minifloat.E5M2},
	} {
		all[t.Name] = t
	}
	for width, bits := range map[string]uint{"2": 2, "4": 4, "8": 8, "16": 16, "32": 32, "64": 64} {
		for prefix, kind := range map[string]Kind{"b": Unsigned, "u": Unsigned, "s": Signed} {
			all[prefix+width] = Type{Name: prefix + width, Kind: kind, Bits: bits}
		}
	}
	for _, name := range []string{"f16", "bf16", "e4m3", "e5m2", "u16", "s16"} {
		t := all[name]
		t.Name, t.Packed = name+"x2", true
		all[t.Name] = t
	}
	return all
}()

// TypeNamed returns the type of a suffix without its dot, or the zero Type.
func TypeNamed(name string) Type { return types[name] }

// Bytes is the size of a whole value.
func (t Type) Bytes() int { return int(t.Bits) / 8 << bit(t.Packed) }

func (t Type) mask() uint64 { return 1<<t.Bits - 1 }

// sign is the sign bit of a Signed type, and 0 for the others.
func (t Type) sign() uint64 { return bit(t.Kind == Signed) << (t.Bits - 1) }

// Extender widens integers of one type to 64 bits.
type Extender struct{ mask, sign uint64 }

// Extender returns the Extender of t; for a Float it clears the upper bits.
func (t Type) Extender() Extender { return Extender{t.mask(), t.sign()} }

// Extend widens x.
func (e Extender) Extend(x uint64) uint64 { return (x&e.mask ^ e.sign) - e.sign }

// order maps x so that unsigned comparison orders it as its type does.
func (e Extender) order(x uint64) uint64 { return x&e.mask ^ e.sign }

// clamp limits x to the range of a type of fewer than 64 bits.
func (e Extender) clamp(x int64) uint64 {
	return uint64(min(max(x, -int64(e.sign)), int64(e.mask-e.sign)))
}

// Decode returns the value of one element of a Float.
func (t *Type) Decode(bits uint64) float64 {
	switch {
	case t.Bits == 64:
		return math.Float64frombits(bits)
	case t.Format == minifloat.F32:
		return float64(f32(bits))
	case t.Format == minifloat.TF32:
		bits >>= tf32Padding
	}
	return t.Format.Decode(uint32(bits))
}

const tf32Padding = 13

// Round returns the bits of x as one element of a Float.
func (t *Type) Round(x float64, mode minifloat.Rounding) uint64 {
	switch {
	case t.Bits == 64:
		return math.Float64bits(x)
	case t.Format == minifloat.F32 && mode == minifloat.NearestEven:
		return canonical(float32(x))
	case t.Format == minifloat.TF32:
		return uint64(t.Format.Round(x, mode)) << tf32Padding
	}
	return uint64(t.Format.Round(x, mode))
}

// Modifiers holds the suffixes of an instruction that have not been consumed yet.
// An instruction with one left over is refused, so none is ever ignored by accident.
type Modifiers struct {
	rest    []string
	missing bool
}

// NewModifiers copies suffixes.
func NewModifiers(suffixes []string) *Modifiers { return &Modifiers{rest: slices.Clone(suffixes)} }

// AllConsumed reports whether every suffix was consumed and every required one was there.
func (m *Modifiers) AllConsumed() bool { return len(m.rest) == 0 && !m.missing }

// Take consumes the first suffix that is among the space-separated choices, and
// returns it or "".
func (m *Modifiers) Take(choices string) string {
	for i, suffix := range m.rest {
		for choice := range strings.FieldsSeq(choices) {
			if suffix == choice {
				m.rest = slices.Delete(m.rest, i, i+1)
				return suffix
			}
		}
	}
	return ""
}

// Has is Take for a flag.
func (m *Modifiers) Has(choices string) bool { return m.Take(choices) != "" }

// Need is Take for a suffix that must be there. Without it, it returns the
// first choice, so that the caller can go on, and AllConsumed is false from then on.
func (m *Modifiers) Need(choices string) string {
	suffix := m.Take(choices)
	if suffix == "" {
		m.missing = true
		suffix, _, _ = strings.Cut(choices, " ")
	}
	return suffix
}

// Type is Need for a type.
func (m *Modifiers) Type(choices string) Type { return types[m.Need(choices)] }

// last is the last type among the suffixes.
func (m *Modifiers) last() Type {
	for _, suffix := range slices.Backward(m.rest) {
		if t, ok := types[suffix]; ok {
			return t
		}
	}
	return Type{}
}

// Lists of types for Modifiers.Type.
const (
	numeric    = "u16 u32 u64 s16 s32 s64"
	untyped    = "b16 b32 b64"
	packedInts = " u16x2 s16x2"
	halfTypes  = "f16 f16x2 bf16 bf16x2"
	floatTypes = "f32 f64 " + halfTypes
	// Scalars are the types of a plain register.
	Scalars = untyped + " " + numeric + " f32 f64"
)
