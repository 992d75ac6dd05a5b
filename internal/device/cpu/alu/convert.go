package alu

import (
	"math"
	"math/bits"

	"kerf/internal/base/minifloat"
)

const convertible = "u8 s8 " + numeric + " " + floatTypes + " tf32 e4m3x2 e5m2x2"

func convert(m *Modifiers) Op {
	if m.Has("pack") {
		return packSaturated(m)
	}
	to, from := m.Type(convertible), m.Type(convertible)
	if to.Kind != Float && from.Kind != Float {
		return integerToInteger(to, from, m.Has("sat"))
	}
	flush := m.Has("ftz")
	source := &floats{Type: from, flush: flush && from.Name == "f32" && to.Name != "f16"}
	result := &floats{Type: to, flush: flush && to.Name == "f32", saturate: m.Has("sat")}
	switch {
	case from.Kind == Float && to.Kind == Float:
		return floatToFloat(m, result, source)
	case to.Packed || from.Packed:
		return Op{}
	case to.Kind == Float:
		result.mode = roundings[m.Need("rn rz rm rp")]
		return integerToFloat(result, from)
	}
	return floatToInteger(to, source, wholeNumbers[m.Need("rni rzi rmi rpi")])
}

var wholeNumbers = map[string]func(float64) float64{
	"rni": math.RoundToEven, "rzi": math.Trunc, "rmi": math.Floor, "rpi": math.Ceil,
}

func integerToInteger(to, from Type, saturate bool) Op {
	source, result := from.Extender(), to.Extender()
	if saturate {
		largest := result.mask - result.sign
		return lane1(from, func(a uint64) uint64 {
			if a&source.sign != 0 {
				return uint64(max(int64(source.Extend(a)), -int64(result.sign)))
			}
			return min(a&source.mask, largest)
		})
	}
	return warp(func(d, a, _, _ *Vec) {
		for i := range d {
			d[i] = result.Extend(source.Extend(a[i]))
		}
	}, from)
}

func integerToFloat(result *floats, from Type) Op {
	e := from.Extender()
	return lane1(from, func(a uint64) uint64 {
		if x := e.Extend(a); x>>53 == 0 {
			return result.write(float64(int64(x)))
		}
		negative := a&e.sign != 0
		magnitude := choose(negative, -e.Extend(a), a&e.mask)
		// Split it into what an f64 holds exactly and the rest.
		rest := magnitude & (1<<max(bits.Len64(magnitude)-53, 0) - 1)
		high, low := float64(magnitude-rest), float64(rest)
		if negative {
			high, low = -high, -low
		}
		switch {
		case rest == 0:
			return result.write(high)
		case result.Bits == 64:
			return result.write(sum.round64(high, low, 0, result.mode))
		}
		return result.write(odd(high, low))
	})
}

func floatToInteger(to Type, source *floats, whole func(float64) float64) Op {
	e := to.Extender()
	lowest, limit := -float64(e.sign), float64(e.mask-e.sign)
	var ofNaN uint64
	if source.Bits == 64 || to.Bits == 64 {
		ofNaN = e.Extend(1 << (to.Bits - 1))
	}
	return lane1(source.Type, func(a uint64) uint64 {
		switch x := whole(source.read(a)); {
		case x != x:
			return ofNaN
		case x >= limit:
			return e.mask - e.sign
		case x <= lowest:
			return -e.sign
		case x < 0:
			return uint64(int64(x))
		default:
			return uint64(x)
		}
	})
}

func floatToFloat(m *Modifiers, result, source *floats) Op {
	whole := func(x float64) float64 { return x }
	if f := wholeNumbers[m.Take("rni rzi rmi rpi")]; f != nil {
		whole = f
	} else {
		result.mode = roundings[m.Take("rn rna rz rm rp")]
	}
	if result.Bits < 32 || result.Format == minifloat.TF32 {
		result.relu, result.finite = m.Has("relu"), m.Has("satfinite")
	}
	element := func(a uint64) uint64 {
		x := source.read(a)
		if x != x && !result.saturate {
			return convertNaN(result, source, a)
		}
		return result.write(whole(x))
	}
	switch {
	case result.Packed && source.Packed:
		return lane1(source.Type, func(a uint64) uint64 { return element(a>>source.Bits)<<result.Bits | element(a) })
	case result.Packed:
		return lane2(source.Type, func(a, b uint64) uint64 { return element(a)<<result.Bits | element(b) })
	case source.Packed:
		return Op{}
	}
	return lane1(source.Type, element)
}

// convertNaN keeps the sign and the payload to and from f64, and where ptxas
// does the conversion with integer instructions.
func convertNaN(result, source *floats, a uint64) uint64 {
	switch {
	case source.Name == "bf16" && result.Name == "f32" && !result.flush:
		return a << 16
	case result.mode == minifloat.NearestAway:
		return (a>>tf32Padding - bit(result.finite)) << tf32Padding
	case result.Bits < 64 && source.Bits < 64:
		return result.Round(math.NaN(), 0)
	case source.flush:
		a = nan32
	}
	from, to := source.Round(math.Inf(1), 0), result.Round(math.Inf(1), 0)
	payload := a<<(64-bits.TrailingZeros64(from)) | 1<<63
	return a>>(source.Bits-1)&1<<(result.Bits-1) | to | payload>>(64-bits.TrailingZeros64(to))
}

func packSaturated(m *Modifiers) Op {
	m.Need("sat")
	to, from := m.Type("u16 s16 u8 s8 u4 s4 u2 s2"), m.Type("s32")
	e, width := to.Extender(), to.Bits
	op := lane3(from, func(a, b, c uint64) uint64 {
		return (c<<width|e.clamp(s32(a))&e.mask)<<width | e.clamp(s32(b))&e.mask
	})
	if width == 16 {
		op.Args = op.Args[:2]
	} else {
		m.Need("b32")
	}
	return op
}
