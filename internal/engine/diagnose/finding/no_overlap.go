package finding

import (
	"fmt"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

// leastCover is the share of a loop's instructions that must run during a copy, for the two to overlap.
const leastCover = 0.3

// awaitedCopy is a copy into shared memory that its loop waits for before it computes.
type awaitedCopy struct {
	probe.Access
	loop []*ptx.Instruction
	// overlap changes the kernel so that the copy is awaited one turn later.
	overlap func(*alter.Editor)
}

func noOverlap(s *Subject) []suspect {
	work := map[*ptx.Instruction]float64{}
	for _, step := range s.Profile.Steps {
		work[step.In] = step.Slots
	}
	copies := slices.Concat(s.copiesThroughRegisters(work), s.asyncCopies(work), s.bulkCopies())
	if copies == nil {
		return nil
	}
	var accesses []probe.Access
	for _, c := range copies {
		accesses = append(accesses, c.Access)
	}
	filled := s.asLaunched()
	d, blocks := filled.Demand(s.Profile), float64(filled.Resident())
	turns := s.turnsOf(copies[0].loop)
	// While one block waits, the others on its SM can compute.
	computing, moving := d.InSMs(), max(d[model.DRAM], d[model.L2])
	latency := turns * float64(s.Blocks()) / blocks / float64(min(s.Blocks(), filled.Card.SMs)) * model.MemoryWait / s.Rates.Cycles
	then := max(computing, moving, latency)
	o := outlook{speedup: max((computing+moving)/blocks+latency, then) / then, unlikely: s.whyNoRoom(d), generality: 0.1}
	if s.Time != nil {
		o.speedup = s.speedupTo(s.Microseconds()/o.speedup, d)
	}
	evidence := fmt.Sprintf("in each of %s turns the block waits for its copy into shared memory before it computes, and an SM has %s to fill the gap",
		brief(turns), human.Of(int(blocks)-1, "other block"))
	const fix = "keep two or more tiles in shared memory, and start the next tile's copy (cp.async, TMA, or loads into registers) before computing on this one"
	return []suspect{{result.NoOverlap, s.linesOf(accesses, units), evidence, fix, o, []experiment{s.editOf(s.Profile, "each copy awaited one turn later", func(e *alter.Editor) {
		for _, c := range copies {
			c.overlap(e)
		}
	})}}}
}

func isBarrier(in *ptx.Instruction) bool { return in.Is("bar", "barrier") && !in.Has("warp") }

// turnsOf is how often a warp goes round a loop that has a barrier or a wait.
func (s *Subject) turnsOf(loop []*ptx.Instruction) float64 {
	return s.Code.At(loop[0]).Runs / s.Profile.Warps
}

// loopAround lists the instructions of the innermost loop around in that has such an instruction, if that has turns to overlap.
func (s *Subject) loopAround(in *ptx.Instruction, such func(*ptx.Instruction) bool) []*ptx.Instruction {
	at := s.Code.At(in)
	for loop := at.Loop; loop != nil; loop = loop.Outer {
		if code := alter.Code(at.Function, loop.Blocks); slices.ContainsFunc(code, such) {
			// It starts at its head, wherever the compiler has put that.
			head := slices.Index(code, &at.Function.Body[loop.Blocks[0].Start])
			if code = slices.Concat(code[head:], code[:head]); s.turnsOf(code) > 1.5 {
				return code
			}
			return nil
		}
	}
	return nil
}

// covered reports whether much of a loop runs between an instruction and the next one of which such holds.
func covered(loop []*ptx.Instruction, work map[*ptx.Instruction]float64, from *ptx.Instruction, such func(*ptx.Instruction) bool) bool {
	at := slices.Index(loop, from)
	after := slices.Concat(loop[at+1:], loop[:at])
	of := func(in *ptx.Instruction) float64 { return work[in] }
	end := slices.IndexFunc(after, such)
	return end < 0 || sum(after[:end], of) >= leastCover*sum(loop, of)
}

func (s *Subject) copiesThroughRegisters(work map[*ptx.Instruction]float64) (copies []awaitedCopy) {
	for _, a := range s.accesses(func(a probe.Access) bool { return a.Space == probe.Global && a.Verb == probe.Load && alter.IsPlain(a) }) {
		loop := s.loopAround(a.In, isBarrier)
		if loop == nil {
			continue
		}
		value := s.Code.FlowFrom(func(in *ptx.Instruction) bool { return in == a.In })
		keeps := func(in *ptx.Instruction) bool {
			reference := probe.ReferenceOf(in)
			return reference != nil && reference.Space == probe.Shared && in.Is("st") && value.Touches(in)
		}
		if !covered(loop, work, a.In, keeps) {
			copies = append(copies, awaitedCopy{a, loop, func(e *alter.Editor) { delayLoad(e, a) }})
		}
	}
	return copies
}

// delayLoad hands on the values of the load's previous run.
func delayLoad(e *alter.Editor, a probe.Access) {
	for _, in := range a.Parts {
		s := e.For(in)
		load, held := s.IntoState(in)
		for i, value := range alter.Values(in) {
			if value.IsRegister() {
				s.Emit("mov.%s %s, %s", alter.TypeOf(value), value, held[i])
			}
		}
		s.Add(load)
		s.Replace(in)
	}
	e.SpoilAccess(a)
}

func awaitsAllCopies(in *ptx.Instruction) bool {
	return in.Is("cp") && !in.Has("bulk") && (in.Has("wait_all") || in.Has("wait_group") && in.Operands[0].Value == 0)
}

func (s *Subject) asyncCopies(work map[*ptx.Instruction]float64) (copies []awaitedCopy) {
	for _, a := range s.accesses(func(a probe.Access) bool { return a.Space == probe.Global && a.In.Is("cp") }) {
		if loop := s.loopAround(a.In, awaitsAllCopies); loop != nil && !covered(loop, work, a.In, awaitsAllCopies) {
			copies = append(copies, awaitedCopy{a, loop, func(e *alter.Editor) {
				e.Spoil(a.In)
				for _, wait := range filter(loop, awaitsAllCopies) {
					leaveOneGroup(e, wait)
				}
			}})
		}
	}
	return copies
}

func leaveOneGroup(e *alter.Editor, wait *ptx.Instruction) {
	if e.Replaced(wait) {
		return
	}
	s := e.For(wait)
	if wait.Has("wait_all") {
		s.Emit("cp.async.commit_group")
	}
	s.Emit("cp.async.wait_group 1")
	s.Replace(wait)
	for _, exit := range exitsOf(e.At(wait).Function) {
		s := e.For(exit)
		s.Emit("cp.async.wait_all")
		s.Before(exit)
	}
}

func exitsOf(f *ptx.Function) (exits []*ptx.Instruction) {
	for i := range f.Body {
		if f.Body[i].Is("ret", "exit") {
			exits = append(exits, &f.Body[i])
		}
	}
	return exits
}

func awaitsPhase(in *ptx.Instruction) bool {
	return in.Is("mbarrier") && in.Has("try_wait", "test_wait")
}

// bulkCopies finds TMA's copies into a single tile, in a loop that also computes.
func (s *Subject) bulkCopies() (copies []awaitedCopy) {
	for _, a := range s.accesses(func(a probe.Access) bool { return a.Space == probe.Bulk && a.Verb == probe.Load && a.Tile != 0 }) {
		loop := s.loopAround(a.In, awaitsPhase)
		computes := slices.ContainsFunc(s.Profile.Steps, func(step probe.Step) bool { return step.AllFlops() > 0 && slices.Contains(loop, step.In) })
		// An unrolled loop over several tiles has a copy for each.
		others := s.accesses(func(b probe.Access) bool {
			return b.Space == probe.Bulk && b.Verb == probe.Load && s.Places[b.In] == s.Places[a.In] && slices.Contains(loop, b.In)
		})
		if computes && !slices.ContainsFunc(others, func(b probe.Access) bool { return b.Tile != a.Tile && b.Low == a.Low }) {
			copies = append(copies, awaitedCopy{a, loop, func(e *alter.Editor) {
				e.Spoil(a.In)
				e.DeferWaits(filter(loop, awaitsPhase), append(filter(loop, startsPhase), exitsOf(e.At(a.In).Function)...))
			}})
		}
	}
	return copies
}

func startsPhase(in *ptx.Instruction) bool {
	return in.Is("cp") && in.Has("bulk") || in.Is("mbarrier") && !awaitsPhase(in)
}
