package alu

var movement = family{
	"cvt":  convert,
	"mov":  func(m *Modifiers) Op { return warp(Move, m.Type(Scalars)) },
	"selp": selectByPredicate,
	"slct": selectBySign,
}

// Move is the Warp of mov.
func Move(d, a, _, _ *Vec) { *d = *a }

func selectByPredicate(m *Modifiers) Op {
	t := m.Type(Scalars)
	return warp(func(d, a, b, c *Vec) {
		lanes := c[0]
		for i := range d {
			d[i] = b[i] ^ (a[i]^b[i])&-(lanes&1)
			lanes >>= 1
		}
	}, t, t, Pred)
}

func selectBySign(m *Modifiers) Op {
	t, by := m.Type(Scalars), m.Type("s32 f32")
	f := &floats{Type: by, flush: by.Kind == Float && m.Has("ftz")}
	return Op{Args: []Type{t, t, by}, Lane: func(a, b, c, _ uint64) uint64 {
		if by.Kind == Float {
			return choose(f.read(c) >= 0, a, b)
		}
		return choose(s32(c) >= 0, a, b)
	}}
}
