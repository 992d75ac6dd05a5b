package finding

import (
	"fmt"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

func fewLoadsInFlight(s *Subject) []suspect {
	const leastSteps = 4
	loaded := s.loaded()
	series := filter(s.Code.SeriesOf(func(a probe.Access) bool {
		// A load that L1 serves has no latency to speak of.
		return a.Space == probe.Global && a.Verb == probe.Load && a.Misses >= a.Units/4 && !loaded.Has(*probe.ReferenceOf(a.In).Address)
	}), func(series alter.Series) bool { return series.Batch(leastSteps) == leastSteps })
	var loads []probe.Access
	for _, one := range series {
		loads = append(loads, one.Accesses...)
	}
	all := s.accesses(func(a probe.Access) bool { return a.Space == probe.Global && a.Verb == probe.Load })
	if loads == nil || 2*sum(loads, requests) < sum(all, requests) || s.Profile.Stalls == 0 {
		return nil
	}
	// A thread has registers for some 64 to 128 bytes.
	widest := slices.MaxFunc(loads, func(a, b probe.Access) int { return a.Bytes - b.Bytes }).Bytes
	steps := min(max(64/widest, leastSteps), 2*leastSteps)
	together := sum(loads, requests) / s.Profile.Stalls
	improved := s.Profile.Clone()
	improved.Stalls *= min(together/float64(2*steps), 1)
	var experiments []experiment
	for _, most := range []int{steps, 2 * steps} {
		if longest := slices.MaxFunc(series, func(a, b alter.Series) int { return a.Length - b.Length }); most > steps && longest.Length < most {
			break
		}
		experiments = append(experiments, s.editOf(improved, fmt.Sprintf("up to %d steps loaded at once", most), func(e *alter.Editor) {
			s.boundLaunch(e, s.Resident()) // or ptxas would save registers by starting the loads late
			for _, one := range series {
				e.LoadAhead(one, one.Batch(most))
			}
		}))
	}
	filled := s.asLaunched()
	warps := filled.Resident() * s.Warps()
	inFlight := probe.SectorBytes * sum(all, units) / s.Profile.Stalls * float64(warps)
	evidence := fmt.Sprintf("a warp starts %s loads before it waits, so an SM's %s have about %s under way", brief(together), human.Of(warps, "warp"), human.Bytes(int64(inFlight)))
	if s.Time != nil {
		evidence += ", where DRAM's latency needs " + human.Bytes(int64(s.Rates.DRAM*model.MemoryWait/s.Rates.Cycles)/int64(s.Card.SMs))
	}
	const fix = "unroll the loop and start several loads before the first is used; __restrict__ lets them pass a store"
	return []suspect{{result.FewLoadsInFlight, s.linesOf(loads, units), evidence, fix, s.restructured(filled, improved, 0.35), experiments}}
}
