package probe

import (
	"slices"
	"strings"

	"kerf/internal/ptx"
)

type register struct {
	variable *ptx.Variable
	index    int
}

// stalls is the longest chain of global loads in a basic block, in which each depends on the one before. Independent loads overlap.
func stalls(code []ptx.Instruction) (longest int) {
	depths := map[register]int{}
	for i := range code {
		depth := 0
		if s := accessOf(&code[i]); s != nil && s.space != Shared && s.space != Local && slices.Contains([]string{"ld", "ldu", "atom"}, code[i].Opcode) {
			depth = 1
		}
		own := depth
		code[i].EachRegister(func(o *ptx.Operand, written bool) {
			if written {
				depths[register{o.Var, o.Index}] = depth
			} else {
				depth = max(depth, own+depths[register{o.Var, o.Index}])
			}
		})
		longest = max(longest, depth)
	}
	return longest
}

// indexedAddresses returns a function that reports whether an address is computed at run time, and is not just a variable's plus a constant.
func indexedAddresses(f *ptx.Function) func(*ptx.Operand) bool {
	computed, written := map[register]bool{}, map[register]bool{}
	for i := range f.Body {
		in := &f.Body[i]
		varies := !slices.Contains([]string{"mov", "cvta", "cvt", "add", "or"}, in.Opcode)
		in.EachName(func(o *ptx.Operand, writes bool) {
			switch name := (register{o.Var, o.Index}); {
			case writes:
				computed[name], written[name] = varies || written[name], true
			case o.IsRegister():
				varies = varies || computed[name] || !written[name]
			default:
				varies = varies || o.Name[0] == '%'
			}
		})
	}
	return func(o *ptx.Operand) bool { return o.IsRegister() && computed[register{o.Var, o.Index}] }
}

// BlocksMayWait reports whether the kernel's blocks may wait for one another, so that all must run.
func BlocksMayWait(module *ptx.Module, kernel *ptx.Function) bool {
	return module.AnyReachable(kernel.Body, waits)
}

// hidesSharedUse reports whether a kernel can depend on more of its dynamic shared memory than the probes see it touch.
func hidesSharedUse(module *ptx.Module, kernel *ptx.Function) bool {
	asksSize := func(in *ptx.Instruction) bool {
		return slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool { return strings.HasSuffix(o.Name, "_smem_size") })
	}
	unseen := func(in *ptx.Instruction) bool {
		return slices.Contains([]string{"cp", "wgmma", "wmma", "mbarrier", "tcgen05", "mapa"}, in.Opcode)
	}
	return module.AnyReachable(kernel.Body, asksSize) || module.DynamicShared(kernel) != nil && module.AnyReachable(kernel.Body, unseen)
}
