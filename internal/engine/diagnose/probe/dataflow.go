package probe

import (
	"slices"

	"kerf/internal/ptx"
)

// stalls is the longest chain of global loads in a basic block, in which each must wait for the one before. Independent loads overlap.
func stalls(code []ptx.Instruction) (longest int) {
	depths, stored := map[ptx.Register]int{}, 0
	for i := range code {
		in, s := &code[i], accessOf(&code[i])
		global, own, depth := s != nil && (s.Space == Global || s.Space == generic), 0, 0
		if global && in.Is("ld", "ldu", "atom") {
			own, depth = 1, 1
			if !in.Has("nc") { // it may read what an earlier store wrote
				depth += stored
			}
		}
		in.EachRegister(func(o *ptx.Operand, written bool) {
			if written {
				depths[o.Register()] = depth
			} else {
				depth = max(depth, own+depths[o.Register()])
			}
		})
		if global && s.Verb == Store {
			stored = max(stored, depth)
		}
		longest = max(longest, depth)
	}
	return longest
}

// indexedAddresses returns a function that reports whether an address is computed at run time, and is not just a variable's plus a constant.
func indexedAddresses(f *ptx.Function) func(*ptx.Operand) bool {
	computed, written := map[ptx.Register]bool{}, map[ptx.Register]bool{}
	for i := range f.Body {
		in := &f.Body[i]
		varies := !slices.Contains([]string{"mov", "cvta", "cvt", "add", "or"}, in.Opcode)
		in.EachName(func(o *ptx.Operand, writes bool) {
			switch name := o.Register(); {
			case writes:
				computed[name], written[name] = varies || written[name], true
			case o.IsRegister():
				varies = varies || computed[name] || !written[name]
			default:
				varies = varies || o.Name[0] == '%'
			}
		})
	}
	return func(o *ptx.Operand) bool { return o.IsRegister() && computed[o.Register()] }
}

// BlocksMayWait reports whether the kernel's blocks may wait for one another, so that all must run.
func BlocksMayWait(module *ptx.Module, kernel *ptx.Function) bool {
	return module.AnyReachable(kernel.Body, waits)
}
