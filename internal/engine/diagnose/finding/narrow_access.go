package finding

import (
	"fmt"
	"slices"

	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

const (
	widestBytes = 16
	wordBytes   = 4
)

func narrowAccess(s *Subject) []suspect {
	loaded := s.loaded()
	isNarrow := func(a probe.Access) bool {
		return a.Bytes <= wordBytes && alter.IsPlain(a) && !loaded.Has(*probe.ReferenceOf(a.In).Address)
	}
	// In shared memory a narrow access costs more only if it leaves a wavefront half empty.
	series := filter(s.Code.SeriesOf(func(a probe.Access) bool {
		return isNarrow(a) && (a.Space == probe.Global || a.Space == probe.Shared && a.Verb == probe.Load && 2*a.Sparse > a.Requests)
	}), func(series alter.Series) bool {
		// A wide access mends lanes that are far apart only if each lane's own elements are neighbours.
		first := series.Accesses[0]
		return stepsInOne(series) > 1 && (first.Space == probe.Shared || !wastes(first) || series.Stride == int32(first.Bytes))
	})
	isNarrowElement := func(a probe.Access) bool { return isNarrow(a) && !wastes(a) }
	var accesses []probe.Access
	factors := map[int]float64{} // by offset in the PTX
	for _, one := range series {
		for _, a := range one.Accesses {
			accesses, factors[a.In.Offset] = append(accesses, a), float64(stepsInOne(one))
		}
	}
	single := s.accesses(func(a probe.Access) bool {
		// What a whole warp shares stays as it is.
		return a.Space == probe.Global && isNarrowElement(a) && a.Requests < 1.5*s.Profile.Warps && a.High-a.Low > uint64(s.Profile.Warps)*uint64(a.Bytes)
	})
	others := s.accesses(func(a probe.Access) bool {
		return a.Space == probe.Global && (a.Requests >= 1.5*s.Profile.Warps || a.Units > a.Requests && !isNarrowElement(a))
	})
	if sum(single, requests) > 4*sum(others, requests) {
		return s.narrowElements(single)
	} else if accesses == nil {
		return nil
	}
	improved := s.change(accesses, func(a *probe.Access) { widen(a, factors[a.In.Offset]) })
	improved.Stalls /= min(sum(s.Profile.Accesses, requests)/sum(improved.Accesses, requests), wordBytes)
	return s.narrow(accesses, improved, func(e *alter.Editor) {
		for _, one := range series {
			e.Widen(one, stepsInOne(one))
		}
	})
}

// stepsInOne is how many of a series' steps one wide access can take.
func stepsInOne(series alter.Series) int {
	bytes := series.Accesses[0].Bytes
	if steps := series.Batch(widestBytes / bytes); steps*bytes >= wordBytes {
		return steps
	}
	return 1
}

func widen(a *probe.Access, factor float64) {
	a.Requests /= factor
	if a.Space == probe.Shared {
		a.Units, a.Excess = a.Units/2, a.Excess/2
	} else if wastes(*a) {
		a.Units, a.Excess, a.Misses = a.Units/factor, a.Excess/factor, min(a.Misses, a.Units/factor)
	}
}

// narrowElements is for a kernel in which each thread takes one element.
func (s *Subject) narrowElements(accesses []probe.Access) []suspect {
	isLoad := func(in *ptx.Instruction) bool {
		return in.Is("ld") && isAmong(in, accesses)
	}
	// An element with a path or an address of its own stays narrow. The model misjudges threads that work together, so those need a time.
	together := slices.ContainsFunc(s.Profile.Accesses, func(a probe.Access) bool { return a.Space == probe.Shared || a.Verb == probe.Atomic })
	if s.Code.FlowFrom(isLoad).Steers() || together && s.Time == nil {
		return nil
	}
	factor := widestBytes / slices.MaxFunc(accesses, func(a, b probe.Access) int { return a.Bytes - b.Bytes }).Bytes
	improved := s.change(accesses, func(a *probe.Access) { widen(a, float64(factor)) })
	improved.Warps, improved.Stalls = improved.Warps/float64(factor), improved.Stalls/float64(factor)
	return s.narrow(accesses, improved, func(e *alter.Editor) { e.Coarsen(accesses, factor) })
}

func (s *Subject) narrow(accesses []probe.Access, improved *probe.Profile, apply func(*alter.Editor)) []suspect {
	bytes := sum(accesses, func(a probe.Access) float64 { return a.Requests * float64(a.Bytes) }) / sum(accesses, requests)
	// Whole words are narrow only in so far as too few are under way, which has a finding of its own.
	generality := 0.2
	if bytes > wordBytes-1 {
		generality = 0.45
	}
	evidence := fmt.Sprintf("%s move %s of a possible 16 bytes in each lane, and each thread makes %s of them", verbsOf(accesses), brief(bytes), s.timesEach(accesses))
	const fix = "let each thread move neighbouring elements as one aligned vector, such as float4 or uint4"
	return []suspect{{result.NarrowAccess, s.linesOf(accesses, requests), evidence, fix, s.restructured(s.filled(), improved, generality),
		[]experiment{s.editOf(improved, "wide accesses", apply)}}}
}
