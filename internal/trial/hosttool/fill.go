package hosttool

import (
	"encoding/binary"
	"math"
	"math/bits"

	"kerf/internal/device"
	"kerf/internal/spec"
)

// random is the k-th output of SplitMix64.
func random(seed, k uint64) uint64 {
	z := seed + (k+1)*0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// A conversion to float64 keeps the compiler from fusing a product into a sum, which would round otherwise than the card.

func unit(bits uint64) float64 { return float64(float64(int64(bits>>11)) * 0x1p-53) }

// The coefficients of the series for the logarithm and the sine, from the last to the first.
var logarithmTerms, sineTerms = func() (logarithm [11]float64, sine [10]float64) {
	for i := range logarithm {
		logarithm[i] = 2 / float64(21-2*i)
	}
	for i := range sine {
		sine[i] = -1 / float64((20-2*i)*(21-2*i))
	}
	return logarithm, sine
}()

func logarithm(x float64) float64 {
	e := exponentOf(x * math.Sqrt2)
	m := float64(x * powerOfTwo(-e))
	s := (m - 1) / (m + 1)
	square, sum := s*s, 0.0
	for _, term := range &logarithmTerms {
		sum = math.FMA(sum, square, term)
	}
	return math.FMA(sum, s, float64(e)*math.Ln2)
}

func sine(x float64) float64 {
	square, product := x*x, 1.0
	for _, term := range &sineTerms {
		product = math.FMA(product*square, term, 1)
	}
	return product * x
}

// normal is Box and Muller's method.
func normal(bits uint64) float64 {
	return math.Sqrt(-2*logarithm(1-unit(bits))) * sine(math.Pi*(unit(random(bits, 0))-0.5))
}

type fill struct {
	Data         device.Ptr
	N            int64
	Type         packedType
	Distribution int32
	A, B, Seed   uint64
}

func (f *fill) run(m *memory) {
	data, e := m.array(f.Data, f.N, f.Type.Size), f.Type.element()
	low, scale := math.Float64frombits(f.A), math.Float64frombits(f.B)
	m.inShares(f.N, leastShare, func(start, end int64) {
		for i := start; i < end; i++ {
			drawn := random(f.Seed, uint64(i))
			switch spec.Distribution(f.Distribution) {
			case spec.Uniform:
				drawn = e.encode(math.FMA(unit(drawn), scale, low))
			case spec.Normal:
				drawn = e.encode(math.FMA(normal(drawn), scale, low))
			default:
				if f.B != 0 { // 0 stands for 2^64
					drawn, _ = bits.Mul64(drawn, f.B)
				}
				drawn += f.A
				if e.isFloat() {
					drawn = e.encode(float64(int64(drawn)))
				}
			}
			data.set(i, drawn)
		}
	})
}

type paint struct {
	Data, Base device.Ptr
	Bytes      int64
	Pattern    uint64
}

func (p *paint) run(m *memory) {
	data, base := m.array(p.Data, p.Bytes, 1).data, m.array(p.Base, p.Bytes, 1).data
	m.inShares(p.Bytes/8, leastShare, func(start, end int64) {
		for at := 8 * start; at < 8*end; at += 8 {
			word := p.Pattern
			if base != nil {
				word ^= binary.LittleEndian.Uint64(base[at:])
			}
			binary.LittleEndian.PutUint64(data[at:], word)
		}
	})
	for at := p.Bytes &^ 7; at < p.Bytes && m.err == nil; at++ {
		last := byte(p.Pattern >> (at % 8 * 8))
		if base != nil {
			last ^= base[at]
		}
		data[at] = last
	}
}
