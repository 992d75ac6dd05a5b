package result

import "math"

// Counted is a fixed number of runs, timed as they came, in microseconds.
type Counted struct {
	Runs int `json:"runs"`
	// Total is from the start of the first to the end of the last, with any flushes.
	Total float64   `json:"total_us"`
	Each  []float64 `json:"each_us"` // nil unless the runs were timed apart
}

// Time gives the plain mean, and of runs that were timed apart the median too.
func (c *Counted) Time() Time {
	overall := tidy(c.Total / float64(c.Runs))
	if c.Each == nil {
		return Time{Median: overall, Low: overall, High: overall, Samples: 1, Repeats: c.Runs, Mean: overall}
	}
	clock := Clock{FineStep} // a few like readings have any number of common divisors
	if nearMultiples(c.Each, CoarseStep) {
		clock.Step = CoarseStep
	}
	t, sum := clock.Summarize(c.Each, 1), 0.0
	for _, run := range c.Each {
		sum += run
	}
	t.Mean, t.MeanWithGaps = tidy(sum/float64(c.Runs)), overall
	return t
}

// Perf is a rate in a unit that the user chose.
type Perf struct {
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
	Share float64 `json:"share,omitempty"` // of the user's own limit
}

// Meter turns a time into a rate, as QuickRunCUDA does.
type Meter struct {
	PerRun    float32 `json:"per_run"`
	PerThread float32 `json:"per_thread"` // if above 0, it takes the place of PerRun
	Unit      string  `json:"unit"`
	Limit     float32 `json:"limit"` // the rate that counts as 100%
}

// Perf returns the rate at a mean time, or nil if none was asked for. Like
// QuickRunCUDA it works in float32, which shows in the digits that are printed.
func (m Meter) Perf(meanMicroseconds float64, threads, blocks int64) *Perf {
	amount := m.PerRun
	if m.PerThread > 0 {
		amount = m.PerThread * float32(threads) * float32(blocks)
	}
	rate := amount / (float32(meanMicroseconds/1000) / 1000)
	if !(amount > 0) || math.IsInf(float64(rate), 0) {
		return nil
	}
	perf := &Perf{Value: float64(rate), Unit: m.Unit}
	if m.Limit > 0 {
		perf.Share = perf.Value / float64(m.Limit)
	}
	return perf
}
