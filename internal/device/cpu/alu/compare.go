package alu

import (
	"math"

	"kerf/internal/device/cpu/simd"
)

// Comparison is the test of a setp, a set or a testp.
type Comparison struct {
	Args []Type
	// Test returns the mask of lanes for which it holds. For a packed type it
	// looks at the lower halves, and Upper at the others.
	Test, Upper func(a, b *Vec) uint32
}

// The outcomes of comparing two values. A relation is a set of them.
const (
	less = 1 << iota
	equal
	greater
	unordered
)

var relations = map[string]uint32{
	"eq": equal, "ne": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
	"lo": less, "ls": less | equal, "hi": greater, "hs": greater | equal,
	"equ": unordered | equal, "neu": unordered | less | greater,
	"ltu": unordered | less, "leu": unordered | less | equal,
	"gtu": unordered | greater, "geu": unordered | greater | equal,
	"num": less | equal | greater, "nan": unordered,
}

// LookupComparison consumes the modifiers for the relation and the operands' type, and returns that Comparison.
func LookupComparison(m *Modifiers) Comparison {
	t := m.Type(Scalars + " " + halfTypes)
	c := Comparison{Args: []Type{t, t}}
	if t.Kind != Float {
		choices := "eq ne lt le gt ge"
		if t.Kind == Unsigned {
			choices += " lo ls hi hs"
		}
		c.Test = compareIntegers(t.Extender(), relations[m.Need(choices)])
		return c
	}
	relation := relations[m.Need("eq ne lt le gt ge equ neu ltu leu gtu geu num nan")]
	f := &floats{Type: t, flush: t.Bits < 64 && m.Has("ftz")}
	c.Test = compareFloats(f, relation, 0)
	if t.Packed {
		c.Upper = compareFloats(f, relation, 16)
	}
	return c
}

func compareIntegers(e Extender, relation uint32) func(a, b *Vec) uint32 {
	var invert uint32
	if relation&equal != 0 {
		relation, invert = relation^(less|equal|greater), math.MaxUint32
	}
	flip := e.sign ^ 1<<63
	return func(a, b *Vec) (lanes uint32) {
		if relation != greater {
			lanes = simd.Less(a, b, e.mask, flip)
		}
		if relation != less {
			lanes |= simd.Less(b, a, e.mask, flip)
		}
		return lanes ^ invert
	}
}

// compareFloats works on the bits, which order as sign and magnitude.
func compareFloats(f *floats, relation uint32, shift uint) func(a, b *Vec) uint32 {
	top, infinity := f.Bits-1, f.Round(math.Inf(1), 0)
	var normal uint64
	if f.flush {
		normal = infinity & -infinity
	}
	key := func(bits uint64) (magnitude uint64, ordered int64) {
		bits >>= shift & 63
		magnitude = bits & (1<<(top&63) - 1)
		negative := -(bits >> (top & 63) & 1)
		return magnitude, int64(magnitude&-bit(magnitude >= normal) ^ negative - negative)
	}
	return func(a, b *Vec) (lanes uint32) {
		for i := Lanes - 1; i >= 0; i-- {
			magnitudeA, x := key(a[i])
			magnitudeB, y := key(b[i])
			outcome := bit(x >= y) + bit(x > y) | 3*bit(max(magnitudeA, magnitudeB) > infinity)
			lanes = lanes<<1 | relation>>(outcome&3)&1
		}
		return lanes
	}
}

// LookupClass is LookupComparison for testp.
func LookupClass(m *Modifiers) Comparison {
	class, t := m.Need("finite infinite number notanumber normal subnormal"), m.Type("f32 f64")
	mask, infinity := t.mask()>>1, t.Round(math.Inf(1), 0)
	subnormal := func(x uint64) bool { return x != 0 && x&infinity == 0 }
	holds := map[string]func(magnitude uint64) bool{
		"finite":     func(x uint64) bool { return x < infinity },
		"infinite":   func(x uint64) bool { return x == infinity },
		"number":     func(x uint64) bool { return x <= infinity },
		"notanumber": func(x uint64) bool { return x > infinity },
		"normal":     func(x uint64) bool { return x < infinity && !subnormal(x) }, // PTX counts zero as normal
		"subnormal":  subnormal,
	}[class]
	return Comparison{Args: []Type{t}, Test: func(a, _ *Vec) (lanes uint32) {
		for i, x := range a {
			lanes |= uint32(bit(holds(x&mask))) << i
		}
		return lanes
	}}
}

// Connectives are the operations on predicates, by opcode or modifier.
var Connectives = map[string]func(a, b uint32) uint32{
	"and": func(a, b uint32) uint32 { return a & b },
	"or":  func(a, b uint32) uint32 { return a | b },
	"xor": func(a, b uint32) uint32 { return a ^ b },
	"not": func(a, _ uint32) uint32 { return ^a },
	"mov": func(a, _ uint32) uint32 { return a },
}
