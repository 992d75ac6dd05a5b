package result

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

const confidence = 0.95

// Time is the median of the samples in microseconds, with its 95% interval.
// Under six samples there is no such interval, and Low and High are the extremes.
type Time struct {
	Median  float64 `json:"median"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Samples int     `json:"samples"`
	// Repeats is how many runs of the launches each sample is the mean of.
	Repeats int `json:"repeats"`
}

// Summarize takes at least one sample. It assumes no distribution.
func Summarize(samples []float64, repeats int) Time {
	sample := benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
	summary := benchmath.AssumeNothing.Summary(sample, confidence)
	low, high := max(summary.Lo, slices.Min(samples)), min(summary.Hi, slices.Max(samples))
	return Time{tidy(summary.Center), tidy(low), tidy(high), len(samples), repeats}
}

// tidy drops the digits that float32 milliseconds leave far below the timer's resolution.
func tidy(microseconds float64) float64 { return math.Round(microseconds*1e5) / 1e5 }

// Spread is the interval's longer half, as a share of the median.
func (t Time) Spread() float64 {
	if t.Median == 0 {
		return 0
	}
	return max(t.High-t.Median, t.Median-t.Low) / t.Median
}
