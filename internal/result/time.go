package result

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

const (
	confidence = 0.95
	// LeastForInterval is the fewest samples that give such an interval.
	LeastForInterval = 6
)

// Time is the center of the samples in microseconds, with its 95% interval.
// With too few samples for one, Low and High span them all.
type Time struct {
	Median  float64 `json:"median"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Samples int     `json:"samples"`
	// Repeats is how many runs of the launches each sample is the mean of.
	Repeats int `json:"repeats"`
	// Mean is set for Counted runs, and MeanWithGaps if they were timed apart.
	Mean         float64 `json:"mean,omitempty"`
	MeanWithGaps float64 `json:"mean_with_gaps,omitempty"`
	// Step is that of the card's clock, divided by Repeats. It is 0 for the host's clock.
	Step float64 `json:"step,omitempty"`
}

// Summarize gives the median of at least one sample, by a clock whose step is too small to matter. It assumes no distribution.
func Summarize(samples []float64, repeats int) Time {
	sample := benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
	summary := benchmath.AssumeNothing.Summary(sample, confidence)
	low, high := max(summary.Lo, slices.Min(samples)), min(summary.Hi, slices.Max(samples))
	return Time{Median: tidy(summary.Center), Low: tidy(low), High: tidy(high), Samples: len(samples), Repeats: repeats}
}

// tidy drops the digits that float32 milliseconds leave far below the timer's resolution.
func tidy(microseconds float64) float64 { return math.Round(microseconds*1e5) / 1e5 }

// Headline is the mean of Counted runs, and otherwise the median.
func (t Time) Headline() float64 { return cmp.Or(t.Mean, t.Median) }

// Spread is the interval's longer half, as a share of the median.
func (t Time) Spread() float64 {
	if t.Median == 0 {
		return 0
	}
	return max(t.High-t.Median, t.Median-t.Low) / t.Median
}

// SamplesToAverage is how many samples it takes for the clock's rounding to leave a standard error of about 1%.
func (t Time) SamplesToAverage() int {
	const share, most = 0.01, 256
	return int(min(math.Pow(t.Step/2/share/max(t.Median, leastTime), 2), most))
}

// OfSingleRuns is the Time as samples of one run each would give it.
func (t Time) OfSingleRuns() Time {
	t.Step, t.Repeats = t.Step*float64(max(t.Repeats, 1)), 1
	return t
}
