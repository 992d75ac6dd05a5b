package tensor

import (
	"math"

	"kerf/internal/base/minifloat"
	"kerf/internal/device/cpu/alu"
)

// Product is one form of D = A×B + C.
type Product struct {
	Shape
	A, B, C, D Fragment
	// Saturate clamps an integer result.
	Saturate bool
	// Step is how many terms the hardware adds before it rounds.
	Step int
}

// Scratch is room for a Product to work in.
type Scratch struct {
	a, b, c     matrix
	left, right [maxElements]term
}

// Run computes the product. The result may be in the registers of an operand.
func (p *Product) Run(s *Scratch, d, a, b, c []*alu.Vec) {
	p.A.unpack(&s.a, a)
	p.B.unpack(&s.b, b)
	p.C.unpack(&s.c, c)
	narrow := p.A.Type.Kind == alu.Float && p.A.Type.Bits < 64
	if narrow {
		decode(s.left[:p.M*p.K], &s.a, &p.A.Type)
		decode(s.right[:p.N*p.K], &s.b, &p.B.Type)
	}
	for row := range p.M {
		for column := range p.N {
			sum, i, j := &s.c[row*p.N+column], row*p.K, column*p.K
			switch {
			case narrow && p.A.Type.Bits == 8:
				*sum = p.fp8Dot(s.left[i:i+p.K], s.right[j:j+p.K], *sum)
			case narrow:
				*sum = p.narrowDot(s.left[i:i+p.K], s.right[j:j+p.K], *sum)
			case p.A.Type.Kind == alu.Float:
				*sum = doubleDot(s.a[i:i+p.K], s.b[j:j+p.K], *sum)
			default:
				*sum = integerDot(s.a[i:i+p.K], s.b[j:j+p.K], *sum, p.Saturate)
			}
		}
	}
	p.D.pack(d, &s.c)
}

func integerDot(a, b []uint64, sum uint64, saturate bool) uint64 {
	for k := range a {
		sum += a[k] * b[k]
	}
	if saturate {
		return uint64(min(max(int64(sum), math.MinInt32), math.MaxInt32))
	}
	return sum
}

var fused, _ = alu.Lookup("fma", alu.NewModifiers([]string{"rn", "f64"}))

func doubleDot(a, b []uint64, sum uint64) uint64 {
	for k := range a {
		sum = fused.Lane(a[k], b[k], sum, 0)
	}
	return sum
}

// term is a number with the exponent that is stored in its bits, which for a
// subnormal is more than its value's.
type term struct {
	value    float64
	exponent int
}

const (
	zeroExponent    = -1 << 20 // zeros take no part in alignment
	specialExponent = 1 << 24  // of infinity and NaN
)

func newTerm(value float64, format minifloat.Format) term {
	switch exponent := int(math.Float64bits(value)>>52&0x7ff) - 1023; {
	case value == 0:
		return term{value, zeroExponent}
	case exponent == 1024:
		return term{value, specialExponent}
	default:
		return term{value, max(exponent, format.MinExponent())}
	}
}

func decode(terms []term, m *matrix, t *alu.Type) {
	format := t.Format
	if t.Bits == 8 {
		format = minifloat.F16
	}
	for i := range terms {
		terms[i] = newTerm(t.Decode(m[i]), format)
	}
}

// fp8Dot follows the code that ptxas emits for an H100: a product in f16 of the lower
// half of each register, one of the upper half, and then an ordinary addition.
func (p *Product) fp8Dot(a, b []term, c uint64) uint64 {
	t := &p.D.Type
	var sum uint64
	for half := 0; half < 4; half += 2 {
		var left, right [16]term
		for k := range len(a) / 2 {
			left[k], right[k] = a[k/2*4+half+k%2], b[k/2*4+half+k%2]
		}
		sum = round(alignedSum(left[:len(a)/2], right[:], newTerm(t.Decode(sum), t.Format)), t)
	}
	return t.Round(t.Decode(sum)+p.C.Type.Decode(c), minifloat.NearestEven)
}

func (p *Product) narrowDot(a, b []term, c uint64) uint64 {
	t := &p.C.Type
	for k := 0; k < len(a); k += p.Step {
		sum := alignedSum(a[k:k+p.Step], b[k:k+p.Step], newTerm(t.Decode(c), t.Format))
		t = &p.D.Type
		c = round(sum, t)
	}
	return c
}

// alignedSum adds exact products as a tensor core does: it aligns them all to
// the largest exponent, and cuts each off 25 bits below that.
func alignedSum(a, b []term, c term) float64 { return alignedSumOf(25, a, b, c) }

func alignedSumOf(fractionBits int, a, b []term, c term) float64 {
	const lowest = -133
	b = b[:len(a)]
	exponent := max(c.exponent, lowest)
	for k := range a {
		exponent = max(exponent, a[k].exponent+b[k].exponent)
	}
	if exponent > specialExponent/2 {
		for k := range a {
			c.value += a[k].value * b[k].value
		}
		return c.value
	}
	scale := math.Float64frombits(uint64(1023+fractionBits-exponent) << 52)
	sum := int64(c.value * scale)
	for k := range a {
		sum += int64(a[k].value * b[k].value * scale)
	}
	return float64(sum) / scale
}

// round never gives a negative zero.
func round(sum float64, t *alu.Type) uint64 {
	mode := minifloat.TowardZero
	if t.Bits == 16 || math.Abs(sum) >= 0x1p128 {
		mode = minifloat.NearestEven
	}
	if bits := t.Round(sum, mode); bits != 1<<(t.Bits-1) {
		return bits
	}
	return 0
}
