package timing

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"kerf/internal/result"
)

const (
	mostSamples = 4096
	// tick is the resolution of a card's event clock, in microseconds.
	tick = 0.032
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
	toRank   = stoppingRule{least: 8, tolerance: 0.02, budget: 20 * time.Millisecond, patience: time.Second}
	toReport = stoppingRule{least: 40, tolerance: 0.001, budget: 250 * time.Millisecond, patience: 3 * time.Second}
)

// SpreadOverTicks returns the times in order, with those of each tick spread evenly over it.
// Their median then moves with the share of each tick, and not by a whole tick, which is 1.6% of 2 µs.
func SpreadOverTicks(times []float64) []float64 {
	spread := slices.Sorted(slices.Values(times))
	for rest := spread; len(rest) > 0; {
		count := sort.SearchFloat64s(rest, rest[0]+tick/2)
		for i := range count {
			rest[i] = max(rest[i]+tick*((float64(i)+0.5)/float64(count)-0.5), 0)
		}
		rest = rest[count:]
	}
	return spread
}

// afterWarmup drops the first quarter, so the warm-up grows for as long as the times drift.
func afterWarmup(times []float64) []float64 { return times[len(times)/4:] }

// drift is how far the later half's median lies from the earlier half's.
func drift(times []float64) float64 {
	if len(times) < 2 {
		return 0
	}
	half := len(times) / 2
	return math.Abs(result.Summarize(times[half:], 1).Median - result.Summarize(times[:half], 1).Median)
}

func (rule stoppingRule) settled(times []float64) bool {
	t := result.Summarize(times, 1)
	allowed := rule.tolerance * t.Median
	return t.Spread()*t.Median <= allowed && drift(times) <= allowed
}

// doubts says why a reported time deserves less trust than usual.
func (rule stoppingRule) doubts(times []float64) []string {
	const noticeable = 0.02
	t := result.Summarize(times, 1)
	switch allowed := max(noticeable*t.Median, 2*tick); {
	case t.Samples < 6:
		return []string{fmt.Sprintf("there was time for only %d of the 6 samples that an interval needs", t.Samples)}
	case drift(times) > allowed:
		return []string{"the time was still drifting by over 2% when sampling ended"}
	case t.Spread()*t.Median > allowed:
		return []string{"the time is noisy: its interval is wider than 2%"}
	}
	return nil
}

// hopeless reports whether a lone launch's time shows that it cannot come near the best.
func hopeless(lone, best float64) bool { return best > 0 && lone > 1.5*best+launchLatency }

// repeatsFor picks the runs in a graph, so that the clock's ticks and the start of
// a sample are a small part of it. The steps are coarse, so that separate runs choose alike.
func repeatsFor(lone float64, careful bool) int {
	repeats := 1
	for limit := 48.0; lone < limit && repeats < 64; limit /= 4 {
		repeats *= 4
	}
	if careful && lone < 400 {
		repeats *= 4
	}
	return repeats
}
