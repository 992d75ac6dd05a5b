package probe

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/ptx"
)

// SharedUse says how much of a variable in shared memory the sampled blocks needed.
type SharedUse struct {
	*ptx.Variable
	Used int // bytes from its start
}

// recordSharedVariables returns PTX that records where the kernel's variables lie in shared memory.
func (p *Program) recordSharedVariables(kernel *ptx.Function) (text string) {
	for _, v := range p.module.SharedVariables(kernel) {
		if v.Line > kernel.Body[0].Line {
			continue // it has no name yet
		} else if p.variables[v] == 0 {
			p.variables[v] = p.allocate(1)
		}
		text += fmt.Sprintf("mov.u64 %%kerf_address, %s;\n\tadd.u64 %%kerf_address, %%kerf_address, 1;\n\t", v.Name) + call("%kerf_on", "most", p.variables[v], "%kerf_address")
	}
	return text
}

// hidesSharedUse reports whether the instruction can depend on shared memory that the probes do not see it touch.
func hidesSharedUse(in *ptx.Instruction) bool {
	return in.Is("cp", "wgmma", "wmma", "mbarrier", "tcgen05", "mapa") ||
		slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool { return strings.HasSuffix(o.Name, "_smem_size") })
}

// readSharedUse must follow the accesses.
func (r *reader) readSharedUse(kernel *ptx.Function) {
	if r.module.AnyReachable(kernel.Body, hidesSharedUse) {
		r.DynamicShared = -1
		return
	}
	for _, v := range r.module.SharedVariables(kernel) {
		if r.variables[v] == 0 || r.words[r.variables[v]] == 0 {
			if v.Extern {
				r.DynamicShared = -1
			}
			continue
		}
		start, used := r.words[r.variables[v]]-1, 0
		for _, a := range r.Accesses {
			if a.Space == Shared && a.High > start && (v.Extern || a.Low < start+uint64(v.Size)) {
				used = max(used, int(a.High-start))
			}
		}
		if !v.Extern {
			r.StaticShared = append(r.StaticShared, SharedUse{v, min(used, int(v.Size))})
		} else if r.DynamicShared >= 0 {
			r.DynamicShared = max(r.DynamicShared, used)
		}
	}
}
