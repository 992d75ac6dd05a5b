package timing

import (
	"math"
	"slices"
	"time"
)

const (
	// A run cannot win if it takes over behindShare and behindMicroseconds more than the best. Finalists are within 3%.
	behindShare, behindMicroseconds = 0.05, 5
	// Two runs that differ by less than this share were not disturbed, and did the same work.
	agreement = 0.02
)

// Screening times the runs that a trial makes anyway, for its checks. They may show that it needs no other samples.
type Screening struct {
	sampler *Sampler
	best    float64
	times   []float64
}

// Screen starts a Screening against the best time so far, in microseconds.
func (s *Sampler) Screen(best float64) *Screening { return &Screening{sampler: s, best: best} }

// Run makes one run. It may be the first of its kernel.
func (s *Screening) Run(work Work) error {
	samples := s.sampler.newSeries(work, time.Time{})
	samples.mostIdle, samples.sample.Untried = leastIdle, len(s.times) == 0
	s.times = append(s.times, samples.take(1)...)
	return samples.err
}

// Behind reports whether every run so far was too slow to win.
func (s *Screening) Behind() bool {
	return len(s.times) > 0 && slices.Min(s.times) > (1+behindShare)*s.best+behindMicroseconds
}

// Dropped returns the runs as a Measurement, if two of them agree that the work cannot win, on a card at its full clock.
func (s *Screening) Dropped() (m Measurement, dropped bool) {
	if len(s.times) != 2 || !s.Behind() || math.Abs(s.times[0]-s.times[1]) > agreement*s.times[1]+launchLatency {
		return m, false
	}
	boost := s.sampler.timer.Boost()
	m.Samples = Samples{Times: s.times, Repeats: 1, Clock: s.sampler.overhead.clock, ClockMHz: boost.HighestMHz, Dropped: true}
	m.Notes = s.sampler.Disturbances()
	return m, !boost.Slowed
}
