package alter

import (
	"math/bits"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// Series is accesses with which a thread steps evenly through an array: the copies in one basic block, run after run.
type Series struct {
	Accesses []probe.Access // in the order of the text
	Stride   int32          // bytes
	// Length is how many steps a warp takes, where each run goes on from the last. Otherwise it is the number of Accesses.
	Length int
}

// Alike is accesses of one basic block that reach one array in the same way.
type Alike []probe.Access

// GroupAlike groups the plain accesses of which such holds.
func (l *Launch) GroupAlike(such func(probe.Access) bool) (groups []Alike) {
	type key struct {
		block                *ptx.Block
		space                probe.Space
		verb                 probe.Verb
		buffer, bytes, units int
		sparse               bool
	}
	indexes := map[key]int{}
	for _, a := range l.Profile.Accesses {
		if !IsPlain(a) || len(l.At(a.In).Accesses) > 1 || !such(a) {
			continue
		}
		// A misaligned neighbour takes one more sector.
		k := key{l.At(a.In).Block, a.Space, a.Verb, l.BufferOf(a), a.Bytes, bits.Len(uint(a.Units/a.Requests + 0.1)), 2*a.Sparse > a.Requests}
		if _, known := indexes[k]; !known {
			indexes[k], groups = len(groups), append(groups, nil)
		}
		groups[indexes[k]] = append(groups[indexes[k]], a)
	}
	return groups
}

// SeriesOf finds the Series among the accesses of which such holds. An access that is in none comes back as one of Length 1.
func (l *Launch) SeriesOf(such func(probe.Access) bool) (all []Series) {
	for _, group := range l.GroupAlike(func(a probe.Access) bool { return len(a.Parts) == 1 && such(a) }) {
		for len(group) > 0 {
			s := evenStart(group)
			group = group[len(s.Accesses):]
			count, runs := len(s.Accesses), int(s.Accesses[0].Requests/l.Profile.Warps+0.25)
			switch turn := strideOfRuns(s.Accesses[0]); {
			case turn != 0 && runs >= 2 && turn == int32(count)*s.Stride && count&(count-1) == 0:
				all = append(all, Series{s.Accesses, s.Stride, count * runs})
			case turn == 0 || runs < 2 || count >= 4:
				all = append(all, s)

			default:
				for i, a := range s.Accesses {
					all = append(all, Series{s.Accesses[i : i+1], strideOfRuns(a), runs})
				}
			}
		}
	}
	return all
}

func strideOfRuns(a probe.Access) int32 {
	if len(a.Trace) < 2 {
		return 0
	}
	return int32(a.Trace[1] - a.Trace[0])
}

// evenStart returns as many of the first accesses as lie evenly apart.
func evenStart(group Alike) Series {
	s := Series{Accesses: group[:1], Length: 1}
	for i := 1; i < len(group) && group[i-1].Trace != nil && group[i].Trace != nil; i++ {
		stride := int32(group[i].Trace[0] - group[i-1].Trace[0])
		if stride == 0 || i > 1 && stride != s.Stride {
			break
		}
		s = Series{group[:i+1], stride, i + 1}
	}
	return s
}

// Batch is how many steps, up to most, can be taken at once. It is a power of two.
func (s Series) Batch(most int) int {
	if s.Stride == 0 {
		return 1
	}
	return 1 << (bits.Len(uint(min(most, s.Length))) - 1)
}

// batches cuts the Accesses into groups that each take steps in one run, or in period runs.
func (s Series) batches(steps int) (groups [][]probe.Access, period int) {
	size := min(steps, len(s.Accesses))
	for rest := s.Accesses; len(rest) >= size; rest = rest[size:] {
		groups = append(groups, rest[:size])
	}
	return groups, steps / size
}

// LoadAhead has one of every so many steps of a Series start the loads of all of them.
func (e *Editor) LoadAhead(series Series, steps int) {
	array := e.ArrayOf(series.Accesses...)
	groups, period := series.batches(steps)
	for _, group := range groups {
		first := group[0].In
		s, values := e.For(first), Values(first)
		queues := make([][]string, len(values)) // of each element of a vector
		for i, value := range values {
			if !value.IsRegister() {
				e.Refuse("a load drops a part of its vector")
				return
			}
			for range steps {
				queues[i] = append(queues[i], s.State(TypeOf(value)))
			}
			s.rotate(TypeOf(value), queues[i], len(group))
		}
		span := int64(steps-1) * int64(series.Stride)
		lowest := s.Compute("b32", "add.s32", s.Offset(array, first), min(span, 0))
		guard, base := s.Every(period, 0), s.addressWithRoom(array, lowest, group[0].Bytes, uint64(max(span, -span))+uint64(group[0].Bytes))
		for step := range steps {
			load := WithAddress(first, base, uint64(int64(step)*int64(series.Stride)-min(span, 0)))
			load.Operands[0] = ptx.Operand{Kind: ptx.Vector}
			for _, queue := range queues {
				load.Operands[0].Elements = append(load.Operands[0].Elements, Named(queue[step]))
			}
			if len(queues) == 1 {
				load.Operands[0] = Named(queues[0][step])
			}
			s.AddGuarded(guard, load)
		}
		s.Before(first)
		for step, a := range group {
			s := e.For(a.In)
			for i, value := range Values(a.In) {
				if i >= len(values) || !value.IsRegister() || TypeOf(value) != TypeOf(values[i]) {
					e.Refuse("neighbouring loads differ in their types")
					return
				}
				s.Emit("mov.%s %s, %s", TypeOf(value), value, queues[i][step])
			}
			s.Replace(a.In)
			e.reorder(a)
		}
	}
}
