package cpu

import (
	"slices"

	"kerf/internal/ptx"
)

// pollsVolatile reports whether a kernel has a loop that may end because of what a volatile load gives.
// Only then can its volatile accesses stand in for a barrier.
func pollsVolatile(m *ptx.Module, entry *ptx.Function) bool {
	isVolatileLoad := func(in *ptx.Instruction) bool { return in.Is("ld") && in.Has("volatile", "cv") }
	if !m.AnyReachable(entry.Body, isVolatileLoad) {
		return false
	}
	return slices.ContainsFunc(m.WithCallees(entry), func(f *ptx.Function) bool {
		seen := map[*ptx.Loop]bool{}
		for _, loop := range ptx.InnermostLoops(f.Blocks(func(*ptx.Instruction) bool { return false })) {
			for ; loop != nil && !seen[loop]; loop = loop.Outer {
				seen[loop] = true
				if endsBecauseOf(f, loop, func(index int) bool { return m.AnyReachable(f.Body[index:index+1], isVolatileLoad) }) {
					return true
				}
			}
		}
		return false
	})
}

// isPolled reports whether the innermost loop around the current instruction may end because of its result.
func (l *lowerer) isPolled() bool {
	if l.loops == nil {
		l.loops = ptx.InnermostLoops(l.function.blocks)
	}
	loop := l.loops[l.block]
	return loop != nil && endsBecauseOf(l.function.source, loop, func(index int) bool { return index == l.index })
}

// endsBecauseOf follows the results of some of a loop's instructions to its exits: through registers,
// through memory of any address, and through barriers' reductions.
func endsBecauseOf(f *ptx.Function, loop *ptx.Loop, isSource func(index int) bool) bool {
	derived, inMemory := map[ptx.Register]bool{}, false
	for grew := true; grew; {
		grew = false
		for _, b := range loop.Blocks {
			for index := b.Start; index < b.End; index++ {
				in := &f.Body[index]
				depends := isSource(index) || inMemory && in.Is("ld") && !in.Has("global", "const")
				in.EachRegister(func(o *ptx.Operand, written bool) { depends = depends || !written && derived[o.Register()] })
				if !depends {
					continue
				}
				if index == b.End-1 && in.Jumps() && loop.MayLeave(f, b) {
					return true
				}
				if in.Is("st", "call") && !in.Has("global") && !inMemory {
					inMemory, grew = true, true
				}
				in.EachRegister(func(o *ptx.Operand, written bool) {
					if (written || in.Is("bar", "barrier")) && !derived[o.Register()] {
						derived[o.Register()], grew = true, true
					}
				})
			}
		}
	}
	return false
}
