package alu

import "math/bits"

var bitwise = family{
	"and": logic(func(d, a, b, _ *Vec) {
		for i := range d {
			d[i] = a[i] & b[i]
		}
	}),
	"or": logic(func(d, a, b, _ *Vec) {
		for i := range d {
			d[i] = a[i] | b[i]
		}
	}),
	"xor": logic(func(d, a, b, _ *Vec) {
		for i := range d {
			d[i] = a[i] ^ b[i]
		}
	}),
	"not": func(m *Modifiers) Op { return lane1(m.Type(untyped), func(a uint64) uint64 { return ^a }) },
	"cnot": func(m *Modifiers) Op {
		t := m.Type(untyped)
		mask := t.mask()
		return lane1(t, func(a uint64) uint64 { return bit(a&mask == 0) })
	},
	"lop3":  lookupTable,
	"shl":   shiftLeft,
	"shr":   shiftRight,
	"shf":   funnelShift,
	"popc":  counting(func(a uint64, _ uint) int { return bits.OnesCount64(a) }),
	"clz":   counting(func(a uint64, width uint) int { return int(width) - bits.Len64(a) }),
	"brev":  counting(func(a uint64, width uint) int { return int(bits.Reverse64(a) >> (64 - width)) }),
	"bfind": findTopBit,
	"fns":   func(m *Modifiers) Op { return lane3(m.Type("b32"), findNthBit) },
	"bfe":   extractField,
	"bfi":   insertField,
	"szext": extendField,
	"bmsk":  fieldMask,
	"prmt":  permute,
}

func logic(f func(d, a, b, _ *Vec)) func(*Modifiers) Op {
	return func(m *Modifiers) Op {
		t := m.Type(untyped)
		return warp(f, t, t)
	}
}

func counting(f func(a uint64, width uint) int) func(*Modifiers) Op {
	return func(m *Modifiers) Op {
		t := m.Type("b32 b64")
		mask, width := t.mask(), t.Bits
		return lane1(t, func(a uint64) uint64 { return uint64(f(a&mask, width)) })
	}
}

func lookupTable(m *Modifiers) Op {
	t := m.Type("b32")
	return Op{Args: []Type{t, t, t, t}, Lane: func(a, b, c, table uint64) (d uint64) {
		for row := range uint64(8) {
			d |= -(table >> row & 1) & (a ^ (row>>2&1 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
		}
		return d
	}}
}

func shiftLeft(m *Modifiers) Op {
	return warp(func(d, a, b, _ *Vec) {
		for i := range d {
			d[i] = a[i] << uint32(b[i])
		}
	}, m.Type(untyped), U32)
}

func shiftRight(m *Modifiers) Op {
	t := m.Type(untyped + " " + numeric)
	e := t.Extender()
	if t.Kind == Signed {
		return warp(func(d, a, b, _ *Vec) {
			for i := range d {
				d[i] = uint64(int64(e.Extend(a[i])) >> uint32(b[i]))
			}
		}, t, U32)
	}
	return warp(func(d, a, b, _ *Vec) {
		for i := range d {
			d[i] = a[i] & e.mask >> uint32(b[i])
		}
	}, t, U32)
}

// bitCount returns the function that limits a count of bits, as .clamp or .wrap says.
func bitCount(m *Modifiers) func(uint64) uint32 {
	if m.Need("clamp wrap") == "clamp" {
		return func(n uint64) uint32 { return min(uint32(n), 32) }
	}
	return func(n uint64) uint32 { return uint32(n) & 31 }
}

func join32(low, high uint64) uint64 { return high<<32 | uint64(uint32(low)) }

func funnelShift(m *Modifiers) Op {
	left, count := m.Need("l r") == "l", bitCount(m)
	return lane3(m.Type("b32"), func(a, b, c uint64) uint64 {
		return choose(left, join32(a, b)<<count(c)>>32, join32(a, b)>>count(c))
	})
}

func findTopBit(m *Modifiers) Op {
	asShift, t := m.Has("shiftamt"), m.Type("u32 u64 s32 s64")
	e, width := t.Extender(), uint64(t.Bits)
	return lane1(t, func(a uint64) uint64 {
		length := uint64(bits.Len64(choose(a&e.sign != 0, ^a, a) & e.mask))
		return choose(asShift && length != 0, width-length, length-1)
	})
}

func findNthBit(mask, base, offset uint64) uint64 {
	position, count, step := s32(base), s32(offset), int64(1)
	switch {
	case count == 0:
		count, step = 1, 32
	case count < 0:
		count, step = -count, -1
	}
	for ; position >= 0 && position < 32; position += step {
		count -= int64(mask >> position & 1)
		if count == 0 {
			return uint64(position)
		}
	}
	return ^uint64(0)
}

func extractField(m *Modifiers) Op {
	t := m.Type("u32 u64 s32 s64")
	e := t.Extender()
	return Op{Args: []Type{t, U32, U32}, Lane: func(a, position, length, _ uint64) uint64 {
		above := 64 - min(length&0xff, 64)
		if e.sign == 0 || above == 64 {
			return a & e.mask >> (position & 0xff) << above >> above
		}
		return uint64(int64(e.Extend(a)) >> (position & 0xff) << above >> above)
	}}
}

func insertField(m *Modifiers) Op {
	t := m.Type("b32 b64")
	return Op{Args: []Type{t, t, U32, U32}, Lane: func(a, b, position, length uint64) uint64 {
		field := (uint64(1)<<(length&0xff) - 1) << (position & 0xff)
		return b&^field | a<<(position&0xff)&field
	}}
}

func extendField(m *Modifiers) Op {
	count, t := bitCount(m), m.Type("u32 s32")
	return lane2(t, func(a, b uint64) uint64 {
		return Type{Kind: t.Kind, Bits: uint(count(b))}.Extender().Extend(a)
	})
}

func fieldMask(m *Modifiers) Op {
	count := bitCount(m)
	return lane2(m.Type("b32"), func(a, b uint64) uint64 { return (1<<count(b) - 1) << count(a) })
}

// permutations has, for each mode of prmt, the selectors that its four cases stand for.
var permutations = map[string][4]uint64{
	"f4e":  {0x3210, 0x4321, 0x5432, 0x6543},
	"b4e":  {0x5670, 0x6701, 0x7012, 0x0123},
	"rc8":  {0x0000, 0x1111, 0x2222, 0x3333},
	"ecl":  {0x3210, 0x3211, 0x3222, 0x3333},
	"ecr":  {0x0000, 0x1110, 0x2210, 0x3210},
	"rc16": {0x1010, 0x3232, 0x1010, 0x3232},
}

func permute(m *Modifiers) Op {
	cases, special := permutations[m.Take("f4e b4e rc8 ecl ecr rc16")]
	return lane3(m.Type("b32"), func(a, b, selectors uint64) (d uint64) {
		if special {
			selectors = cases[selectors&3]
		}
		for i := range 4 {
			selector := selectors >> (4 * i)
			picked := join32(a, b) >> (selector & 7 * 8) & 0xff
			d |= choose(selector&8 != 0, picked>>7*0xff, picked) << (8 * i)
		}
		return d
	})
}
