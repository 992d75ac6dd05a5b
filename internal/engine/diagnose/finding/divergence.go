package finding

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

const (
	// leastIdle is the share of all instructions that must be wasted.
	leastIdle = 0.15
	// Under shortPath instructions ptxas guards each one rather than branching, and nothing is cheaper.
	shortPath = 8
)

func divergence(s *Subject) []suspect { return append(s.splitWarps(), s.partialWarps()...) }

// fullness is the share of its warps' lanes that a block starts with.
func (s *Subject) fullness() float64 { return float64(s.Threads()) / float64(s.Warps()*probe.WarpSize) }

func (s *Subject) splitWarps() []suspect {
	all := s.Profile.Work().Slots
	branches := filter(s.Profile.Branches, func(b probe.Branch) bool { return b.Within.Slots >= shortPath*b.Splits })
	idleAt := map[result.Place]float64{}
	for _, b := range branches {
		idleAt[s.Places[b.In]] += b.Idle.Slots
	}
	places := filter(model.Heaviest(idleAt), func(p result.Place) bool { return idleAt[p] >= noticeable*all })
	branches = filter(branches, func(b probe.Branch) bool { return slices.Contains(places, s.Places[b.In]) })
	var within, idle probe.Work
	for _, b := range branches {
		within.Add(b.Within, 1)
		idle.Add(b.Idle, 1)
	}
	if idle.Slots < leastIdle*all {
		return nil
	}
	improved := s.Profile.Clone()
	improved.Steps = append(improved.Steps, probe.Step{Work: scaled(idle, -1)})
	improved.Stalls *= 1 - idle.Slots/all
	evidence := fmt.Sprintf("the lanes of a warp part ways here: until they join, %s of 32 are active, in %s of the kernel's instructions",
		brief(s.fullness()*probe.WarpSize*(1-idle.Slots/within.Slots)), percent(within.Slots/all))
	const fix = "give a warp's lanes the same path: branch on the warp's index, sort the work, or select the values and share the code"
	return []suspect{{result.Divergence, places, evidence, fix, s.withoutWaste(improved),
		[]experiment{s.editOf(improved, "each warp following one of its lanes", func(e *alter.Editor) { followOneLane(e, branches) })}}}
}

// followOneLane sends all of a warp where one lane goes. That lane differs from warp to warp, so each path is taken by as many lanes as before.
func followOneLane(e *alter.Editor, branches []probe.Branch) {
	varying := e.FlowFrom(func(in *ptx.Instruction) bool {
		return in.Is("atom", "call") || slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool { return o.Name == "%tid" || strings.HasPrefix(o.Name, "%lane") })
	})
	var code []*ptx.Instruction
	seen := map[*ptx.Instruction]bool{}
	for _, b := range branches {
		for _, in := range append(e.Region(b.In), b.In) {
			if !seen[in] {
				seen[in], code = true, append(code, in)
			}
		}
	}
	leaders := map[*ptx.Function]string{}
	for _, in := range code {
		at := e.At(in)
		switch {
		case at.Runs == 0:
			continue
		case isBarrier(in) || in.Is("call", "brx", "mbarrier") || in.Is("atom") && in.Has("cas", "exch"):
			e.Refuse("a path has a barrier, a call or a lock, which the other lanes must not join")
		case in.Jumps() && in.Guard != nil && (varying.Has(*in.Guard) || at.Function != e.Kernel):
			if leaders[at.Function] == "" {
				leaders[at.Function] = chooseLeader(e.For(in))
			}
			followLeader(e.For(in), in, leaders[at.Function])
			e.Steer(in)
		case len(at.Accesses) > 0:
			keepInArray(e, at.Accesses[0], in, varying)
		}
		if in.Jumps() {
			e.Steer(in)
		} else if varying.Touches(in) {
			e.Spoil(in)
		}
	}
}

// chooseLeader returns a register with the bit of one lane.
func chooseLeader(s *alter.Snippet) string {
	warp := s.Compute("b32", "mad.lo.u32", s.BlockNumber(), 33, s.Compute("b32", "shr.u32", s.ThreadNumber(), 5))
	bit := s.Compute("b32", "shl.b32", 1, s.Compute("b32", "shr.u32", s.Compute("b32", "mul.lo.u32", warp, "0x9E3779B1"), 27))
	s.AtStart()
	return bit
}

// followLeader has a branch go the leader's way or, where the leader is gone, that of the lowest lane.
func followLeader(s *alter.Snippet, branch *ptx.Instruction, leader string) {
	compute := func(opcode string, operands ...any) string { return s.Compute("b32", opcode, operands...) }
	active := compute("activemask.b32")
	present, lowest := compute("and.b32", active, leader), compute("and.b32", active, compute("neg.s32", active))
	chosen := compute("selp.b32", present, lowest, s.Compute("pred", "setp.ne.u32", present, 0))
	taken := compute("and.b32", compute("vote.sync.ballot.b32", branch.Guard, active), chosen)
	uniform := branch.Clone()
	uniform.Guard = new(alter.Named(s.Compute("pred", "setp.ne.u32", taken, 0)))
	s.Add(uniform)
	s.Replace(branch)
}

// keepInArray guards an access against lanes that would not have made it.
func keepInArray(e *alter.Editor, a probe.Access, in *ptx.Instruction, varying *alter.Flow) {
	e.Steer(in)
	switch reference := probe.ReferenceOf(in); {
	case a.In != in || reference != nil && !varying.Has(*reference.Address):
	case a.Space != probe.Global && a.Space != probe.Shared:
		e.Refuse("a path indexes local or constant memory, or starts a bulk copy")
	default:
		e.Redirect(a, func(_ *alter.Snippet, offset string) string { return offset })
	}
}

func (s *Subject) partialWarps() []suspect {
	empty := 1 - s.fullness()
	if empty < leastIdle {
		return nil
	}
	improved := s.changeSteps(s.Profile.Steps, func(step probe.Step) probe.Work { return scaled(step.Work, s.fullness()) })
	improved.Warps, improved.Stalls = s.fullness()*improved.Warps, s.fullness()*improved.Stalls
	evidence := fmt.Sprintf("a block of %s leaves %s of its warps' lanes empty", human.Of(s.Threads(), "thread"), percent(empty))
	return []suspect{{result.Divergence, []result.Place{s.Head}, evidence, "make the block a multiple of 32 threads", s.withoutWaste(improved),
		[]experiment{refused("only the kernel's author can give it other blocks")}}}
}
