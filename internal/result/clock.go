package result

import (
	"math"
	"slices"
)

// The steps of cards' event clocks, in microseconds.
const (
	FineStep   = 0.032 // Hopper's
	CoarseStep = 1.024 // an A100's, and a GeForce's
)

// Clock is a card's event clock.
type Clock struct {
	// Step is what every reading is a multiple of, in microseconds.
	Step float64
}

// Separate processes on an H200 differ by these, which are twice their standard deviation. No number of samples lessens them.
const (
	overheadDoubt = 0.1   // in what a sample itself costs, in microseconds
	speedDoubt    = 0.001 // in the card's speed, as a share of the time
)

// StepOf finds the step of the clock that gave these sets of readings.
// One set of like readings may lie on a step by chance, so each set must.
func StepOf(sets ...[]float64) float64 {
	const mostNanoseconds, exactBelow = 8192, 2000 // a float32 of milliseconds loses nanoseconds above 2 ms
	common := int64(0)
	for _, reading := range slices.Concat(sets...) {
		for rest := int64(math.Round(1000 * reading)); rest > 0 && reading < exactBelow; {
			common, rest = rest, common%rest
		}
	}
	step := FineStep
	if common <= mostNanoseconds {
		step = max(step, float64(common)/1000)
	}
	// A GeForce reads about one sample in six a little off its steps.
	if common > 0 && step < CoarseStep && !slices.ContainsFunc(sets, func(set []float64) bool { return !nearMultiples(set, CoarseStep) }) {
		return CoarseStep
	}
	return step
}

func nearMultiples(readings []float64, step float64) bool {
	const least = 0.8 // it is 1 for exact multiples, and 0 for readings at random
	var sum float64
	for _, reading := range readings {
		sum += math.Cos(2 * math.Pi * reading / step)
	}
	return sum >= least*float64(len(readings))
}

// Summarize takes at least one sample, in the order that they were taken. Each is the mean of so many runs.
func (c Clock) Summarize(samples []float64, repeats int) Time {
	runs := float64(max(repeats, 1))
	e := estimate{samples, c.Step / runs, max(c.Step, CoarseStep) / runs}
	center := max(e.center(), 0)
	low, high := e.interval(center)
	t := Time{Median: tidy(center), Samples: len(samples), Repeats: repeats, Step: tidy(e.step)}
	t.Low, t.High = tidy(max(center-math.Hypot(center-low, t.doubt()), 0)), tidy(center+math.Hypot(high-center, t.doubt()))
	return t
}

func (t Time) doubt() float64 {
	if t.Step == 0 {
		return 0
	}
	return math.Hypot(overheadDoubt/float64(max(t.Repeats, 1)), speedDoubt*t.Median)
}

// InOneProcess narrows the interval by the doubt that all times of one process share, for comparing those.
func (t Time) InOneProcess() Time {
	if doubt := t.doubt(); doubt > 0 {
		without := func(half float64) float64 { return math.Sqrt(max(half*half-doubt*doubt, 0)) }
		t.Low, t.High = t.Median-without(t.Median-t.Low), t.Median+without(t.High-t.Median)
	}
	return t
}

// estimate is Huber's estimate of the center of samples that are rounded to a step.
//
// The rounding goes up or down by chance, so it leaves the mean where it was, but not the median. Here a sample
// within reach counts by its distance, as in a mean, and one further away only by its side, as in a median.
type estimate struct {
	samples     []float64
	step, reach float64
}

// pull is the sum of the samples' limited distances from a value, and the variance of that sum.
func (e estimate) pull(value float64) (sum, variance float64) {
	// Neighbouring samples may be alike, in their rounding too. The sums of a few long stretches show that.
	const stretches = 16
	var sums [stretches]float64
	for i, sample := range e.samples {
		distance := min(max(sample-value, -e.reach), e.reach)
		sum, variance = sum+distance, variance+distance*distance
		sums[i*stretches/len(e.samples)] += distance
	}
	var ofStretches float64
	for _, part := range sums {
		ofStretches += part * part
	}
	// The last term keeps equal readings from claiming more than their number shows.
	return sum, max(variance, ofStretches) + 2*e.step*e.step
}

func (e estimate) center() float64 {
	least, most := slices.Min(e.samples), slices.Max(e.samples)
	// Between two far groups of one size, all values balance.
	balanced := 1e-9 * e.reach
	pulledOver := func(limit float64) float64 {
		return boundary(least, most, func(value float64) bool {
			sum, _ := e.pull(value)
			return sum > limit
		})
	}
	return (pulledOver(balanced) + pulledOver(-balanced)) / 2
}

// interval has the values from which the samples do not pull significantly. Under six samples, that is all of their range.
func (e estimate) interval(center float64) (low, high float64) {
	const z = 1.96
	least, most := slices.Min(e.samples)-e.step, slices.Max(e.samples)+e.step
	plausible := func(value float64) bool {
		sum, variance := e.pull(value)
		return len(e.samples) < LeastForInterval || sum*sum <= z*z*variance
	}
	return boundary(center, least, plausible), boundary(center, most, plausible)
}

// boundary finds where a condition stops holding, on the way from one value to another.
func boundary(from, to float64, holds func(float64) bool) float64 {
	const precision = 1e-7
	for math.Abs(to-from) > precision {
		if middle := (from + to) / 2; holds(middle) {
			from = middle
		} else {
			to = middle
		}
	}
	return from
}
