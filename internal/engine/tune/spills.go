package tune

import (
	"cmp"

	"kerf/internal/result"
)

const (
	// A thread with heavySpill bytes of local memory has more there than all its registers could hold.
	heavySpill = 1 << 10
	// spillsCost is the multiple of the best time from which such kernels are not worth a search's budget.
	spillsCost = 4
)

// spills learns, for one variant, whether kernels with much local memory are slow. They can take a hundred times as long as the rest.
type spills struct {
	best, bestHeavy float64 // times, or 0
	leastHeavy      int     // the local bytes of the lightest heavy kernel that has been timed
}

func (s *spills) learn(r *result.Result) {
	if !r.CanWin() || r.Time == nil || r.Resources == nil {
		return
	}
	time, bytes := r.Time.Median, r.Resources.LocalBytes
	s.best = min(cmp.Or(s.best, time), time)
	if bytes >= heavySpill {
		s.bestHeavy, s.leastHeavy = min(cmp.Or(s.bestHeavy, time), time), min(cmp.Or(s.leastHeavy, bytes), bytes)
	}
}

// ruleOut reports whether every kernel with about so much local memory has been far too slow, and there has been one.
func (s *spills) ruleOut(localBytes int) bool {
	return localBytes >= max(heavySpill, s.leastHeavy/2) && s.bestHeavy > spillsCost*s.best
}
