package timing

import (
	"cmp"
	"slices"
	"time"

	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
)

// The values of a Goal's Sustain. A rested H200 lowers its clock after 30 ms or more of a large matrix product, and NVML says so 0.1 s later.
const (
	QuickSustain = 60 * time.Millisecond
	FullSustain  = 150 * time.Millisecond
)

// Goal says how many samples to take.
type Goal struct {
	// Warmup and Runs are counts of samples, or spec.Adaptive.
	Warmup, Runs int
	// Careful asks for a figure to report rather than one to rank by.
	Careful bool
	// Repeats is the number of runs in each of a fixed number of samples.
	Repeats int
	// Beat is the best time so far in microseconds, or 0. Work that is far slower gets few samples.
	Beat     float64
	Deadline time.Time
	// Budget, unless it is 0, replaces the time that may be spent on narrowing the interval.
	Budget time.Duration
	// Sustain, unless it is 0, asks for Samples.Sustained. It is how long to keep the card busy at least, to see its power limit act.
	Sustain time.Duration
}

// Measurement is what Measure found.
type Measurement struct {
	Samples
	Notes []string
}

// Samples is those that count.
type Samples struct {
	Times   []float64 // microseconds for one run, warm-up left out
	Repeats int
	Clock   result.Clock
	// Sustained is the time of a run at the card's power limit, or 0 if that is hardly longer.
	Sustained float64
	// ClockMHz is the highest that the SMs have had, or 0 if that is not known.
	ClockMHz int
	// Dropped is set if sampling stopped early, because the work is far slower than the Goal's Beat.
	Dropped bool
}

// Summary needs at least one sample.
func (s Samples) Summary() result.Time { return s.Clock.Summarize(s.Times, s.Repeats) }

// Measure takes samples until they meet the goal.
func (s *Sampler) Measure(work Work, goal Goal) (Measurement, error) {
	samples := s.newSeries(work, goal.Deadline)
	samples.mostIdle = mostIdle
	if goal.Beat > 0 {
		samples.mostIdle = leastIdle
	}
	m := samples.measure(goal, work.Repeatable)
	if samples.err != nil {
		return Measurement{}, samples.err
	}
	m.Repeats, m.Notes = samples.repeats, append(m.Notes, s.Disturbances()...)
	if len(m.Times) > 0 {
		m.Clock, m.ClockMHz = s.overhead.clock, s.timer.Boost().HighestMHz
		if m.Sustained <= sustainedFrom*samples.summary(m.Times).Median {
			m.Sustained = 0
		}
	}
	return m, nil
}

func (s *series) measure(goal Goal, repeatable bool) (m Measurement) {
	rule := toRank
	if goal.Careful {
		rule = toReport
	}
	rule.budget = cmp.Or(goal.Budget, rule.budget)
	var first []float64 // single runs, which show how to take the rest
	if goal.Runs == spec.Adaptive || goal.Warmup == spec.Adaptive {
		first = s.take(1)
	}
	if s.err != nil {
		return m
	}
	repeats := goal.Repeats
	if goal.Runs == spec.Adaptive {
		// One sample may have been disturbed, and must neither drop a configuration nor shape a reported time.
		if goal.Careful || s.hopeless(first[0], goal.Beat) {
			first = append(first, s.take(min(2, s.affordable(rule.patience/4)))...)
		}
		if s.hopeless(slices.Min(first), goal.Beat) {
			return Measurement{Samples: Samples{Times: first, Dropped: true}}
		}
		repeats = repeatsFor(slices.Min(first), goal.Careful, s.overhead.clock)
	}
	if repeats > 1 && repeatable && s.err == nil {
		if graph := s.useGraph(repeats); graph != nil {
			defer graph.Destroy()
		} else {
			m.Notes = append(m.Notes, "this launch cannot be put in a graph, so each sample is one launch")
		}
	}
	if goal.Careful && goal.Runs == spec.Adaptive && s.err == nil {
		// A busy host may leave time for few samples, and a coarse clock needs many.
		const multiple = 6
		rule.least = max(rule.least, multiple*s.summary(first).SamplesToAverage())
	}
	s.take(max(goal.Warmup, 0))
	if goal.Runs != spec.Adaptive {
		if goal.Warmup == spec.Adaptive {
			s.untilSettled(toRank)
		}
		m.Times = s.inBursts(func() []float64 { return s.take(goal.Runs) })
		return m
	}
	if goal.Sustain > 0 {
		m.Times, m.Sustained = s.underLoad(rule, goal.Sustain)
	} else {
		var taken []float64
		if s.repeats == 1 && !goal.Careful && goal.Warmup == spec.Adaptive {
			taken = first
		}
		m.Times = s.inBursts(func() []float64 {
			defer func() { taken = nil }() // another call means that they were slowed
			return afterWarmup(s.untilSettled(rule, taken...))
		})
	}
	if len(m.Times) == 0 {
		s.repeats, m.Times = 1, first
	}
	if goal.Careful && s.err == nil {
		m.Notes = append(m.Notes, s.doubts(m.Times)...)
	}
	return m
}

// useGraph makes each sample a graph of several runs. It returns nil if the device refuses that, or fails.
func (s *series) useGraph(repeats int) device.Graph {
	graph, err := s.timer.Record(repeat(s.sample.Timed, repeats))
	if device.Is(err, device.Refused) {
		return nil // a launch that is refused outside a graph too fails in the next sample
	} else if err != nil {
		s.err = err
		return nil
	}
	s.sample.Timed, s.repeats, s.cost, s.length = graph.Replay, repeats, 0, s.length*time.Duration(repeats)
	// Its first replay may set things up, which must not happen behind the gate.
	s.err = graph.Replay()
	return graph
}

// repeat returns a function that calls run count times.
func repeat(run func() error, count int) func() error {
	return func() (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = run()
		}
		return err
	}
}

// untilSettled adds to the samples that were taken already, and returns all with their warm-up.
func (s *series) untilSettled(rule stoppingRule, taken ...float64) []float64 {
	const leastOfSlowWork = 3
	started := time.Now()
	count := min(rule.least-len(taken), max(s.affordable(rule.patience), min(leastOfSlowWork-len(taken), s.affordable(time.Hour))))
	times := slices.Concat(taken, s.take(count))
	for s.err == nil && len(times) > 0 && !s.settled(afterWarmup(times), rule) {
		more := min(max(len(times)/2, 4), s.affordable(rule.budget-time.Since(started)), mostSamples-len(times))
		if more == 0 {
			break
		}
		times = append(times, s.take(more)...)
	}
	return times
}
