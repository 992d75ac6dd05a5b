package finding

import (
	"fmt"
	"math"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

// crowd is how many lanes must share an address.
const crowd = 4

func turns(a probe.Access) float64 { return a.Turns }

func atomicContention(s *Subject) []suspect {
	crowded := func(line []probe.Access) bool { return lanesTogether(line) >= crowd }
	return slices.Concat(
		s.crowdedLanes(s.contended(probe.Shared, crowded)),
		s.crowdedLanes(s.contended(probe.Global, func(line []probe.Access) bool { return crowded(line) && !s.queuesUp(line) })),
		s.longQueues(s.contended(probe.Global, s.queuesUp)),
	)
}

// contended lists a space's atomics on the lines where such holds of them.
func (s *Subject) contended(space probe.Space, such func([]probe.Access) bool) (found []probe.Access) {
	all := s.accesses(func(a probe.Access) bool { return a.Verb == probe.Atomic && a.Space == space })
	for _, place := range s.linesOf(all, turns) {
		if line := filter(all, func(a probe.Access) bool { return s.Places[a.In] == place }); such(line) {
			found = append(found, line...)
		}
	}
	return found
}

func lanesTogether(atomics []probe.Access) float64 {
	return sum(atomics, turns) / sum(atomics, requests)
}

// crowdedLanes takes atomics of one space.
func (s *Subject) crowdedLanes(atomics []probe.Access) []suspect {
	if atomics == nil {
		return nil
	}
	improved := s.change(atomics, func(a *probe.Access) { a.Busiest, a.Turns = a.Busiest*a.Requests/a.Turns, a.Requests })
	lanes := lanesTogether(atomics)
	evidence := brief(lanes) + " lanes of a warp update one address in " + string(atomics[0].Space) + " memory, each in its turn"
	apart := 1 << int(math.Round(math.Log2(lanes)))
	const fix = "add up within the warp by shuffles first, and let one lane do the atomic"
	return []suspect{{result.AtomicContention, s.linesOf(atomics, turns), evidence, fix, s.withoutWaste(improved),
		[]experiment{s.editOf(improved, fmt.Sprintf("one lane in %d doing the atomic", apart), func(e *alter.Editor) {
			for _, a := range atomics {
				s := e.For(a.In)
				thinAtomic(e, s, a, a.In, s.Compute("pred", "setp.eq.u32", s.Remainder(s.Compute("b32", "mov.u32", "%laneid"), uint32(apart)), 0))
			}
		})}}}
}

func queued(a probe.Access) float64 { return a.Busiest }

// queuesUp reports whether the whole grid's updates on a line meet at a few addresses.
func (s *Subject) queuesUp(line []probe.Access) bool {
	const leastQueue = 64
	// One update from each warp is the usual cure, and a suspect only where the time says so.
	queue := sum(line, queued)
	slows := s.Time != nil && sum(line, model.Busiest)/s.Rates.Atomics >= model.Busy*s.Microseconds() && queue > 2*float64(s.Blocks()) && s.repeatsInBlock(line)
	return queue >= leastQueue && (queue >= wasteful*s.Profile.Warps || slows)
}

func (s *Subject) longQueues(atomics []probe.Access) []suspect {
	if atomics == nil {
		return nil
	}
	evidence := human.Count(int64(sum(atomics, queued)+0.5)) + " updates queue up at the busiest 128 bytes"
	if lanes := lanesTogether(atomics); lanes >= crowd {
		evidence += ", and " + brief(lanes) + " lanes of a warp share one address"
	}
	improved := s.change(atomics, func(a *probe.Access) {
		left := min(float64(s.Blocks())/sum(atomics, queued), 1)
		a.Turns = a.Requests
		a.Busiest, a.Units, a.Excess, a.Misses = left*a.Busiest, left*a.Units, left*a.Excess, left*a.Misses
	})
	const fix = "add up in registers, within the warp and then in shared memory, and let each block do one atomic"
	return []suspect{{result.AtomicContention, s.linesOf(atomics, queued), evidence, fix, s.withoutWaste(improved),
		[]experiment{s.editOf(improved, "each block updating each address once", func(e *alter.Editor) { updateOnce(e, atomics) })}}}
}

// repeatsInBlock reports whether a block makes more updates than there are addresses, so that it could combine some.
func (s *Subject) repeatsInBlock(atomics []probe.Access) bool {
	var lanes float64
	for _, step := range s.Profile.Steps {
		if isAmong(step.In, atomics) {
			lanes += step.Lanes
		}
	}
	return lanes/float64(s.Blocks()) >= wasteful*min(model.DistinctBytes(atomics)/float64(atomics[0].Bytes), float64(s.Threads()))
}

// updateOnce leaves the first update of as many threads as there are addresses, each to its own.
func updateOnce(e *alter.Editor, atomics []probe.Access) {
	type site struct {
		function *ptx.Function
		low      uint64
	}
	done := map[site]string{}
	for _, a := range atomics {
		s, at, kept := e.For(a.In), site{e.At(a.In).Function, a.Low}, a.In
		if done[at] == "" {
			done[at] = s.State("b32")
		}
		thread, addresses := s.ThreadNumber(), min((a.High-a.Low)/uint64(a.Bytes), 1<<20)
		if buffer := e.BufferOf(a); addresses > 1 && buffer >= 0 {
			offset := s.Compute("b32", "mad.lo.u32", thread, a.Bytes, a.Low-e.Buffers[buffer].Start)
			kept = alter.WithAddress(a.In, s.Address(e.ArrayOf(a), offset, a.Bytes), 0)
		}
		due := s.Compute("pred", "setp.lt.u32", s.Compute("b32", "or.b32", thread, done[at]), addresses)
		s.Emit("mov.b32 %s, -1", done[at])
		thinAtomic(e, s, a, kept, due)
	}
}

// thinAtomic makes an atomic only where a predicate holds. The other lanes still work out their value and their address, and compare them with a rare number.
func thinAtomic(e *alter.Editor, s *alter.Snippet, a probe.Access, kept *ptx.Instruction, due string) {
	result := e.FlowFrom(func(in *ptx.Instruction) bool { return in == a.In })
	if a.In.Guard != nil || slices.ContainsFunc(e.Ran(), func(in *ptx.Instruction) bool { return in != a.In && result.Touches(in) }) {
		e.Refuse("the kernel uses what the atomic returns")
		return
	}
	mixed := s.Compute("b32", "xor.b32", s.Word(alter.Values(a.In)[0]), s.Word(*probe.ReferenceOf(a.In).Address))
	thinned := kept.Clone()
	thinned.Guard = new(alter.Named(s.Compute("pred", "setp.eq.or.u32", mixed, "0x9E3779B1", due)))
	s.Add(thinned)
	s.Replace(a.In)
	e.SpoilAccess(a)
}
