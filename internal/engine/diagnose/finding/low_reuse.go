package finding

import (
	"context"
	"fmt"
	"slices"

	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

// leastRepeats is how often each byte must be loaded.
const leastRepeats = 4

const largerTiles = "give each block a larger tile, so that what it copies serves more results"

func lowReuse(s *Subject) (suspects []suspect) {
	// No tile or register can hold what is looked up by a loaded index.
	loaded := s.loaded()
	loads := s.accesses(func(a probe.Access) bool {
		return a.Verb == probe.Load && alter.IsPlain(a) && !loaded.Has(*probe.ReferenceOf(a.In).Address)
	})
	// Loads that are not coalesced have that for their cause.
	global, distinct := s.repeatedIn(filter(loads, func(a probe.Access) bool { return a.Space == probe.Global && !wastes(a) }))
	if global != nil {
		fix := "load a tile into shared memory once and let the block use it, or let each thread make several results from values that it keeps in registers"
		if 2*s.bytesIntoShared() > s.bytesToLanes(global) {
			fix = largerTiles
		}
		suspects = append(suspects, s.repeatedLoads(global, distinct, "global memory", fix))
	}
	if copies, distinct := s.repeatedIn(s.accesses(func(a probe.Access) bool { return a.Space == probe.Bulk && a.Verb == probe.Load })); copies != nil {
		suspects = append(suspects, s.repeatedLoads(copies, distinct, "global memory", largerTiles))
	}
	shared := filter(loads, func(a probe.Access) bool { return a.Space == probe.Shared })
	if stored := s.bytesIntoShared(); stored > 0 && s.bytesToLanes(shared) >= leastRepeats*stored {
		suspects = append(suspects, s.repeatedLoads(shared, stored, "shared memory",
			"let each thread make a small tile of results, so that a value that it loads into a register serves a whole row or column of them"))
	}
	return suspects
}

// repeatedIn keeps the loads from each buffer whose bytes they load again and again, and adds up those bytes.
func (s *Subject) repeatedIn(loads []probe.Access) (repeated []probe.Access, distinct float64) {
	for buffer := range s.Code.Buffers {
		own := filter(loads, func(a probe.Access) bool { return s.Code.BufferOf(a) == buffer })
		bytes := model.DistinctBytes(own)
		isOwn := func(in *ptx.Instruction) bool { return isAmong(in, own) }
		// Lanes that share a row's start or its length are no such case.
		if own != nil && s.bytesToLanes(own) >= leastRepeats*bytes && (!s.isBroadcastOnly(own, bytes) || !s.Code.FlowFrom(isOwn).Steers()) {
			repeated, distinct = append(repeated, own...), distinct+bytes
		}
	}
	return repeated, distinct
}

// isBroadcastOnly reports whether the loads repeat these bytes mostly within a request.
func (s *Subject) isBroadcastOnly(loads []probe.Access, bytes float64) bool {
	return sum(loads, func(a probe.Access) float64 { return a.Units * float64(a.Bytes) }) < leastRepeats*bytes
}

// bytesToLanes counts a broadcast once for each lane, since each could have kept the value.
func (s *Subject) bytesToLanes(accesses []probe.Access) (bytes float64) {
	lanes := map[*ptx.Instruction]float64{}
	for _, step := range s.Profile.Steps {
		lanes[step.In] = step.Lanes / step.Runs
	}
	return sum(accesses, func(a probe.Access) float64 {
		if a.Space == probe.Bulk {
			return a.Units * probe.SectorBytes
		}
		return a.Requests * lanes[a.In] * float64(a.Bytes)
	})
}

func (s *Subject) bytesIntoShared() float64 {
	return s.bytesToLanes(s.accesses(func(a probe.Access) bool {
		return a.Space == probe.Shared && a.Verb == probe.Store || a.In.Is("cp") && a.Verb == probe.Load
	}))
}

func (s *Subject) repeatedLoads(loads []probe.Access, distinct float64, space, fix string) suspect {
	repeats := s.bytesToLanes(loads) / distinct
	thinned := func(factor int) *probe.Profile {
		return s.change(loads, func(a *probe.Access) {
			for _, count := range []*float64{&a.Requests, &a.Units, &a.Excess, &a.Misses} {
				*count /= float64(factor)
			}
		})
	}
	// The experiment drops just enough for the loads to be the bound no more.
	factor := leastRepeats
	if d := s.Demand(thinned(factor)); repeats >= 2*leastRepeats && max(d[model.L1], d[model.L2]) == d.Most() {
		factor *= 2
	}
	improved := thinned(factor)
	if loads[0].Space == probe.Global {
		improved.Stalls /= 2 // fewer loads wait side by side
	}
	o := s.restructured(s.filled(), improved, 0.3)
	const leastBusy = 0.3
	d := s.filled().Demand(s.Profile)
	if max(d[model.L1], d[model.L2]) < max(model.Saturated*d.Least(), leastBusy*s.filled().Microseconds()) {
		o.unlikely = "the loads keep no unit busy"
	}
	evidence := fmt.Sprintf("each byte is loaded %s times from %s", brief(repeats), space)
	if flops := s.Profile.Work().AllFlops(); flops > 0 {
		evidence += fmt.Sprintf(", and the kernel does %s FLOP for each 4 bytes so loaded", brief(4*flops/s.bytesToLanes(loads)))
	}
	return suspect{result.LowReuse, s.linesOf(loads, units), evidence, fix, o, []experiment{costlyFix{
		s.editOf(improved, fmt.Sprintf("one in %d of those loads", factor), func(e *alter.Editor) {
			for _, a := range loads {
				if a.Space == probe.Bulk {
					dropCopies(e, a, factor)
				}
			}
			shortened := map[*ptx.Block]bool{}
			for _, group := range e.GroupAlike(func(a probe.Access) bool { return isAmong(a.In, loads) }) {
				dropLoads(e, group, factor)
				if at := e.At(group[0].In); !shortened[at.Block] {
					shortened[at.Block] = true
					e.ShortenChains(at)
				}
			}
		})}}}
}

// costlyFix is an experiment that gets for nothing what the fix must pay for, in registers or in shared memory.
type costlyFix struct{ experiment }

func (c costlyFix) start(b *bench) run {
	const needed = 1.25
	timed := c.experiment.start(b)
	return func(ctx context.Context) (outcome, error) {
		o, err := timed(ctx)
		o.needed = needed
		return o, err
	}
}

// dropCopies makes one bulk copy in factor. In the other runs it only tells the barrier that the bytes have come.
func dropCopies(e *alter.Editor, a probe.Access, factor int) {
	at := slices.IndexFunc(a.In.Operands[2:], func(o ptx.Operand) bool { return o.Kind == ptx.Address })
	if at < 0 || a.In.Guard != nil || !a.In.Has("tensor") || a.In.Has("multicast::cluster") {
		e.Refuse("a bulk copy serves several blocks, or its size may vary")
		return
	}
	s := e.For(a.In)
	guard := s.Every(factor, 0)
	s.AddGuarded(guard, a.In)
	s.Emit("@!%smbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 %s, %.0f", guard[1:], a.In.Operands[2+at], probe.SectorBytes*a.Units/a.Requests)
	s.Replace(a.In)
	e.Spoil(a.In)
}

// dropLoads keeps one load in factor, and gives its values to the others. Where a loop has too few, it also skips turns of the loop.
func dropLoads(e *alter.Editor, group alter.Alike, factor int) {
	period := 1
	if at := e.At(group[0].In); at.Loop != nil {
		for 2*period*len(group) <= factor && float64(2*period) <= at.Runs/e.Profile.Warps {
			period *= 2
		}
	}
	for batch := range slices.Chunk(group, factor) {
		var held []string
		for _, in := range batch[0].Parts {
			held = append(held, holdValues(e, in, period)...)
		}
		e.SpoilAccess(batch[0])
		// Every part of the kept load must have run before its values serve.
		last := slices.MaxFunc(batch[0].Parts, func(a, b *ptx.Instruction) int { return a.Offset - b.Offset })
		next := 0
		for _, a := range batch[1:] {
			for _, in := range a.Parts {
				s := e.For(in)
				for _, value := range alter.Values(in) {
					next++
					if in.Offset > last.Offset {
						s.Set(value, held[next%len(held)])
					} else {
						s.Set(value, held[0])
					}
				}
				s.Replace(in)
			}
			e.SpoilAccess(a)
		}
	}
}

// holdValues has a load run once in each period, and returns registers that keep a word of each of its values.
func holdValues(e *alter.Editor, in *ptx.Instruction, period int) (words []string) {
	s := e.For(in)
	load, held := s.IntoState(in)
	s.AddGuarded(s.Every(period, 0), load)
	for i, value := range alter.Values(in) {
		if value.IsRegister() {
			s.Emit("mov.%s %s, %s", alter.TypeOf(value), value, held[i])
			words = append(words, s.State("b32"))
			s.Emit("mov.b32 %s, %s", words[len(words)-1], s.Word(value))
		}
	}
	s.Replace(in)
	return words
}
