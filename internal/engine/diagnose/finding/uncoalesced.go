package finding

import (
	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

// lanePatterns are the causes of uncoalesced accesses, which have different fixes.
var lanePatterns = []struct {
	has func(probe.Access) bool
	fix string
}{
	{func(a probe.Access) bool { return a.Step >= model.LineBytes },
		"give neighbouring lanes neighbouring elements: let threadIdx.x run along the contiguous dimension, or go through a tile in shared memory"},
	{func(a probe.Access) bool { return a.Step > 0 && a.Step < model.LineBytes },
		"keep each field in an array of its own, or move a lane's elements as one vector such as float4"},
	{func(a probe.Access) bool { return a.Step == 0 },
		"sort or group the work so that a warp's lanes reach neighbouring elements, or have each lane move 32 bytes that belong together"},
}

func uncoalesced(s *Subject) (suspects []suspect) {
	// One line mostly has one cause, so a line goes with the pattern of its worst access.
	worst := map[result.Place]probe.Access{}
	for _, a := range s.accesses(func(a probe.Access) bool { return a.Space == probe.Global && a.Verb != probe.Atomic }) {
		if a.Excess > worst[s.Places[a.In]].Excess {
			worst[s.Places[a.In]] = a
		}
	}
	for _, pattern := range lanePatterns {
		accesses := s.wastefulAccesses(probe.Global, func(a probe.Access) bool { return pattern.has(worst[s.Places[a.In]]) })
		if accesses == nil {
			continue
		}
		evidence, step := wasteOf(accesses, "sectors")
		if step == 0 {
			evidence += ": the lanes' addresses are scattered"
		} else {
			evidence += ": neighbouring lanes are " + human.Count(step) + " bytes apart"
		}
		improved := s.change(accesses, makeIdeal)
		suspects = append(suspects, suspect{result.Uncoalesced, s.linesOf(accesses, excess), evidence, pattern.fix, s.withoutWaste(improved),
			[]experiment{s.editOf(improved, "the addresses coalesced", func(e *alter.Editor) {
				for _, a := range accesses {
					e.Stretch(a, probe.WarpSize, func(s *alter.Snippet, offset string) string { return coalesce(s, a, offset) })
				}
			})}})
	}
	return suspects
}

// coalesce gives neighbouring lanes neighbouring offsets. Where they step evenly it transposes each
// stretch of 32 steps, so that the accesses together reach as many bytes as before.
func coalesce(s *alter.Snippet, a probe.Access, offset string) string {
	compute := func(opcode string, operands ...any) string { return s.Compute("b32", opcode, operands...) }
	row := probe.WarpSize * a.Bytes
	if a.Step == 0 || a.Step >= 1<<26 {
		active := compute("activemask.b32")
		first := compute("shfl.sync.idx.b32", offset, compute("bfind.u32", active), 31, active)
		return compute("mad.lo.u32", compute("mov.u32", "%laneid"), a.Bytes, compute("and.b32", first, -row))
	}
	steps := s.Quotient(offset, uint32(a.Step))
	field := compute("mad.lo.s32", steps, -a.Step, offset)
	stretch := compute("mul.lo.u32", compute("and.b32", steps, -probe.WarpSize), a.Step)
	lane := compute("and.b32", steps, probe.WarpSize-1)
	return compute("mad.lo.u32", lane, a.Bytes, compute("mad.lo.u32", field, probe.WarpSize, stretch))
}
