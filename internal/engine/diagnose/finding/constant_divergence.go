package finding

import (
	"fmt"
	"slices"

	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

func constantDivergence(s *Subject) []suspect {
	loads := s.accesses(func(a probe.Access) bool { return a.Space == probe.Constant && wastes(a) })
	if loads == nil {
		return nil
	}
	improved := s.change(loads, func(a *probe.Access) { a.Space, a.Units, a.Excess = probe.Shared, a.Requests, 0 })
	evidence := fmt.Sprintf("the lanes of a warp read %s different addresses of constant memory, which serves one at a time", brief(sum(loads, units)/sum(loads, requests)))
	const fix = "keep the table in shared memory, or read it from global memory through a const __restrict__ pointer"
	return []suspect{{result.ConstantDivergence, s.linesOf(loads, excess), evidence, fix, s.withoutWaste(improved),
		[]experiment{s.editOf(improved, "the table read through L1", func(e *alter.Editor) {
			for _, a := range loads {
				readThroughL1(e, a)
			}
		})}}}
}

// readThroughL1 loads the same values, since constant memory is a window on global memory.
func readThroughL1(e *alter.Editor, a probe.Access) {
	s, address := e.For(a.In), *probe.ReferenceOf(a.In).Address
	base := address.Base()
	if alter.TypeOf(address) != "b64" {
		base = s.Compute("b64", "cvt.u64.u32", base)
	}
	load := alter.WithAddress(a.In, s.Compute("b64", "cvta.const.u64", base), address.Value)
	at := slices.Index(load.Modifiers, "const")
	load.Modifiers = slices.Replace(load.Modifiers, at, at+1, "global", "nc")
	s.Add(load)
	s.Replace(a.In)
}
