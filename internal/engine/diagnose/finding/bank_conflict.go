package finding

import (
	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

func bankConflict(s *Subject) []suspect {
	accesses := s.wastefulAccesses(probe.Shared, func(probe.Access) bool { return true })
	if accesses == nil {
		return nil
	}
	evidence, step := wasteOf(accesses, "wavefronts")
	if step == 0 {
		evidence += ": lanes reach different words of one bank"
	} else {
		evidence += ": neighbouring lanes are " + human.Count(step) + " bytes apart, and the banks repeat every 128"
	}
	improved := s.change(accesses, makeIdeal)
	spread := s.editOf(improved, "a bank for each lane", func(e *alter.Editor) {
		hasBarriers := s.Code.Module.AnyReachable(s.Code.Kernel.Body, func(in *ptx.Instruction) bool { return in.Is("mbarrier") })
		mayStray := func(a probe.Access) bool { return a.Verb == probe.Load || !hasBarriers } // a store into an mbarrier could hang the block
		e.SpreadOverBanks(filter(accesses, mayStray))
		for _, a := range accesses {
			if !mayStray(a) {
				e.Redirect(a, func(s *alter.Snippet, offset string) string {
					return s.Compute("b32", "or.b32", s.Compute("b32", "and.b32", offset, -probe.WavefrontBytes), s.OwnBank(a.Bytes))
				})
			}
		}
	})
	const fix = "pad each row of the shared array by one element, swizzle the index with an xor, or give neighbouring lanes neighbouring elements"
	return []suspect{{result.BankConflict, s.linesOf(accesses, excess), evidence, fix, s.withoutWaste(improved), []experiment{spread}}}
}
