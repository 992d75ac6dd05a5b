package timing

import (
	"fmt"
	"math"
	"time"

	"kerf/internal/result"
)

const (
	mostSamples = 4096
	// launchLatency is more than what a lone launch costs beyond one in a graph, in microseconds.
	launchLatency = 2
)

// stoppingRule says when there are samples enough.
type stoppingRule struct {
	least     int           // samples, warm-up included
	tolerance float64       // of the median's interval and of its drift, as a share of it
	budget    time.Duration // for getting within the tolerance
	patience  time.Duration // for getting even the least samples
}

var (
	toRank   = stoppingRule{least: 7, tolerance: 0.02, budget: 20 * time.Millisecond, patience: 250 * time.Millisecond}
	toReport = stoppingRule{least: 40, tolerance: 0.001, budget: 250 * time.Millisecond, patience: 3 * time.Second}
)

// afterWarmup drops the first quarter, so the warm-up grows for as long as the times drift.
func afterWarmup(times []float64) []float64 { return times[len(times)/4:] }

// drift is how far the later half's center lies from the earlier half's.
func (s *series) drift(times []float64) float64 {
	if len(times) < 2 {
		return 0
	}
	half := len(times) / 2
	return math.Abs(s.summary(times[half:]).Median - s.summary(times[:half]).Median)
}

func (s *series) settled(times []float64, rule stoppingRule) bool {
	t := s.summary(times)
	allowed := rule.tolerance * t.Median
	return max(t.High-t.Median, t.Median-t.Low) <= allowed && s.drift(times) <= allowed
}

// doubts says why a reported time deserves less trust than usual.
func (s *series) doubts(times []float64) []string {
	const noticeable, leastNoticeable = 0.02, 2 * result.FineStep
	t := s.summary(times)
	width := t.Spread() * t.Median
	switch allowed := max(noticeable*t.Median, leastNoticeable); {
	case t.Samples < result.LeastForInterval:
		return []string{fmt.Sprintf("there was time for only %d of the %d samples that an interval needs", t.Samples, result.LeastForInterval)}
	case s.drift(times) > allowed+4*t.Step/math.Sqrt(float64(t.Samples)): // the rounding alone may part the halves by the second term
		return []string{"the time was still drifting by over 2% when sampling ended"}
	case width > allowed:
		return []string{"the time is noisy: its interval is wider than 2%"}
	}
	return nil
}

// hopeless reports whether a lone launch's time shows that it cannot come near the best.
func (s *series) hopeless(lone, best float64) bool {
	return best > 0 && lone > 1.5*best+launchLatency+s.overhead.clock.Step
}

// repeatsFor picks the runs in a graph, so that the clock's steps and the start of
// a sample are a small part of it. The choices are few, so that separate runs choose alike.
func repeatsFor(lone float64, careful bool, clock result.Clock) int {
	repeats, most := 1, 64
	if !careful && clock.Step <= coarseFrom {
		most = 16 // building a longer graph takes more time than its samples
	}
	for limit := 48.0; lone < limit && repeats < most; limit /= 4 {
		repeats *= 4
	}
	if careful && lone < 400 {
		repeats *= 4
	}
	return repeats
}
