package finding

import (
	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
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
	swizzled := s.editOf(improved, "the banks swizzled", func(e *alter.Editor) {
		for _, a := range accesses {
			if a.Verb == probe.Load {
				e.Swizzle(a, func(s *alter.Snippet, base, address string) string { return swizzle(s, a, base, address) })
			} else { // a store must not reach the array beside its own
				e.Redirect(a, func(s *alter.Snippet, offset string) string { return swizzle(s, a, offset, offset) })
			}
		}
	})
	const fix = "pad each row of the shared array by one element, swizzle the index with an xor, or give neighbouring lanes neighbouring elements"
	return []suspect{{result.BankConflict, s.linesOf(accesses, excess), evidence, fix, s.withoutWaste(improved), []experiment{swizzled}}}
}

// swizzle gives each lane its own bank, in the same 128 bytes. Lanes that step evenly and share an address still do.
func swizzle(s *alter.Snippet, a probe.Access, base, address string) string {
	compute := func(opcode string, operands ...any) string { return s.Compute("b32", opcode, operands...) }
	width := max(a.Bytes, 4)
	bank := func(lane string) string {
		return compute("and.b32", compute("mul.lo.u32", lane, width), probe.WavefrontBytes-1)
	}
	if a.Step == 0 {
		return compute("or.b32", compute("and.b32", address, -probe.WavefrontBytes|(width-1)), bank(compute("mov.u32", "%laneid")))
	}
	return compute("xor.b32", address, bank(s.Quotient(base, uint32(a.Step))))
}
