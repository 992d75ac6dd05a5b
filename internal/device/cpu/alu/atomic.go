package alu

import "math"

// Update is the operation of an atom or a red.
type Update struct {
	Type     Type
	Operands int // besides the old value
	// Global and Shared give the new value; they differ in how they treat subnormals and NaN.
	Global, Shared func(old, b, c uint64) uint64
}

// LookupUpdate consumes the modifiers for the operation and the type, and returns that Update.
func LookupUpdate(m *Modifiers) Update {
	operation := m.Need("add and or xor exch cas inc dec min max")
	if m.last().Kind == Float {
		return floatUpdate(m, operation)
	}
	t := m.Type("b32 b64 u32 u64 s32 s64 b16")
	e := t.Extender()
	f := map[string]func(old, b, c uint64) uint64{
		"add":  func(old, b, _ uint64) uint64 { return old + b },
		"and":  func(old, b, _ uint64) uint64 { return old & b },
		"or":   func(old, b, _ uint64) uint64 { return old | b },
		"xor":  func(old, b, _ uint64) uint64 { return old ^ b },
		"exch": func(_, b, _ uint64) uint64 { return b },
		"cas":  func(old, b, c uint64) uint64 { return choose(e.order(old) == e.order(b), c, old) },
		"inc":  func(old, b, _ uint64) uint64 { return choose(e.order(old) >= e.order(b), 0, old+1) },
		"dec":  func(old, b, _ uint64) uint64 { return choose(e.order(old)-1 >= e.order(b), b, old-1) },
		"min":  func(old, b, _ uint64) uint64 { return choose(e.order(b) < e.order(old), b, old) },
		"max":  func(old, b, _ uint64) uint64 { return choose(e.order(b) > e.order(old), b, old) },
	}[operation]
	return Update{Type: t, Operands: 1 + int(bit(operation == "cas")), Global: f, Shared: f}
}

func floatUpdate(m *Modifiers, operation string) Update {
	t := m.Type(floatTypes)
	u := Update{Type: t, Operands: 1}
	switch {
	case t.Bits == 16 && (operation == "add" || operation == "min" || operation == "max"):
		m.Need("noftz")
		op, _ := Lookup(operation, NewModifiers([]string{t.Name}))
		u.Global = func(old, b, _ uint64) uint64 { return op.Lane(old, b, 0, 0) }
		u.Shared = u.Global
	case operation != "add":
		m.missing = true
	case t.Bits == 64:
		u.Shared = func(old, b, _ uint64) uint64 {
			if x := f64(old) + f64(b); x == x {
				return math.Float64bits(x)
			}
			return propagate(old, b)
		}
		u.Global = func(old, b, _ uint64) uint64 {
			return choose(math.IsNaN(f64(b)), b, choose(math.IsNaN(f64(old)), old, u.Shared(old, b, 0)))
		}
	default:
		flush := func(bits uint64) uint64 { return choose(bits&0x7f800000 == 0, bits&(1<<31), bits) }
		u.Shared = func(old, b, _ uint64) uint64 { return canonical(f32(old) + f32(b)) }
		u.Global = func(old, b, _ uint64) uint64 { return flush(u.Shared(flush(old), flush(b), 0)) }
	}
	return u
}
