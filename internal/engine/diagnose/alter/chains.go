package alter

import "kerf/internal/ptx"

// ShortenChains has each sum in a basic block that adds one register again and again add a multiple of it instead.
// Unrolled loops step their addresses so, and the steps to a load that is gone can then go too. The values stay the same.
func (e *Editor) ShortenChains(at *Position) {
	type chain struct {
		root  string // a copy, since the register may be written again
		step  ptx.Operand
		times int
	}
	chains := map[ptx.Register]chain{}
	for _, in := range Code(at.Function, []*ptx.Block{at.Block}) {
		var next chain
		if name := in.Name(); (name == "add.s64" || name == "add.s32") && in.Guard == nil && in.Operands[1].IsRegister() && in.Operands[2].IsRegister() && !e.replaced[in] {
			s, typ, from, step := e.For(in), in.Modifiers[0], in.Operands[1], in.Operands[2]
			if next = chains[from.Register()]; next.times > 0 && next.step.Register() == step.Register() {
				next.times++
				s.Emit("mad.lo.%s %s, %s, %d, %s", typ, in.Operands[0], step, next.times, next.root)
				s.Replace(in)
			} else {
				next = chain{s.Compute(typ, "mov."+typ, from), step, 1}
				s.Before(in)
			}
		}
		in.EachRegister(func(o *ptx.Operand, written bool) {
			if !written {
				return
			}
			chains[o.Register()] = next
			for register, c := range chains {
				if c.times > 0 && c.step.Register() == o.Register() {
					delete(chains, register)
				}
			}
		})
	}
}
