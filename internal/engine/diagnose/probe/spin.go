package probe

import (
	"slices"

	"kerf/internal/ptx"
)

// polls reports whether the instruction can be how a thread sees what another has done.
func polls(in *ptx.Instruction) bool {
	if in.Opcode == "mbarrier" {
		return in.Has("try_wait", "test_wait")
	}
	s := accessOf(in)
	switch {
	case s == nil || s.Verb == Store:
		return false
	case s.Verb == Load:
		return in.Has("volatile", "acquire", "relaxed")
	}
	return in.Has("cas", "exch")
}

// works reports whether the instruction has no place in a loop that only waits.
func works(in *ptx.Instruction) bool {
	return in.Is("st", "red", "cp", "bar", "barrier", "call") || in.Is("mbarrier", "atom") && !polls(in) || workOf(in).AllFlops() > 0
}

// SpinLoops marks the blocks of the loops that only wait: they poll, end by what they see, and do no work.
func SpinLoops(f *ptx.Function, blocks []*ptx.Block) map[*ptx.Block]bool {
	spinning, loops := map[*ptx.Block]bool{}, ptx.InnermostLoops(blocks)
	for _, b := range blocks {
		for i := b.Start; i < b.End && loops[b] != nil && !spinning[b]; i++ {
			if polls(&f.Body[i]) && onlyWaits(f, loops[b]) {
				for _, member := range loops[b].Blocks {
					spinning[member] = true
				}
			}
		}
	}
	return spinning
}

func onlyWaits(f *ptx.Function, loop *ptx.Loop) bool {
	seen := map[ptx.Register]bool{}
	for range 2 { // a value may reach the exit in the next turn
		for _, b := range loop.Blocks {
			for i := b.Start; i < b.End; i++ {
				in := &f.Body[i]
				// A loop that builds another atomic from compare-and-swap stores what comes of the value that it saw.
				stores := in.Is("atom") && len(in.Operands) > 2 && slices.ContainsFunc(in.Operands[2:], func(o ptx.Operand) bool { return o.IsRegister() && seen[o.Register()] })
				if works(in) || stores {
					return false
				}
				depends := polls(in)
				in.EachRegister(func(o *ptx.Operand, written bool) {
					if written {
						seen[o.Register()] = seen[o.Register()] || depends
					} else {
						depends = depends || seen[o.Register()]
					}
				})
			}
		}
	}
	return slices.ContainsFunc(loop.Blocks, func(b *ptx.Block) bool {
		guard := f.Body[b.End-1].Guard
		return loop.MayLeave(f, b) && guard != nil && seen[guard.Register()]
	})
}
