package trial

import (
	"slices"
	"time"

	"kerf/internal/device"
	"kerf/internal/spec"
)

const (
	// opsPerBatch keeps the gated queue far shorter than the driver's, which would block when full.
	opsPerBatch = 256
	// usableShare of a trial's time limit may pass before sampling must end.
	usableShare = 0.6
)

// sampler takes the samples of one trial.
type sampler struct {
	*Runner
	timer  device.Timer
	sample device.Sample
	// prepare readies these leftovers for each sample, outside its time.
	prepare   func()
	leftovers []leftover
	repeats   int
	deadline  time.Time
	cost      time.Duration // of one sample in the latest batch, by the host's clock
}

func (r *Runner) newSampler(timer device.Timer, started time.Time, leftovers []leftover, prepare func(leftover)) *sampler {
	usable := time.Duration(usableShare * float64(min(r.job.Timing.Limit, 24*time.Hour)))
	s := &sampler{Runner: r, timer: timer, leftovers: leftovers, repeats: 1, deadline: started.Add(usable)}
	earlier, timed, later := r.focus()
	s.prepare = func() {
		for _, l := range leftovers {
			prepare(l)
		}
		if !r.job.Timing.Warm {
			r.flush()
		}
		r.queue(earlier...)
	}
	s.sample.Before = func() error {
		r.queue(later...) // they end the run of the last sample
		s.prepare()
		return r.err
	}
	s.sample.Timed = func() error {
		r.queue(timed...)
		return r.err
	}
	return s
}

// sampling calls take between the start and the end that a series of samples needs.
func (s *sampler) sampling(take func()) {
	_, timed, later := s.focus()
	if len(later) > 0 {
		s.prepare()
		s.queue(timed...)
	} else if !s.job.Timing.Warm {
		s.flush() // nothing may allocate or load behind the gate
	}
	if len(s.leftovers) > 0 {
		s.kernel(s.job.Toolbox["kerf_paint"], "kerf_paint")
	}
	take()
	s.queue(later...)
}

// time gives the Outcome its times.
func (s *sampler) time() {
	s.sampling(func() { s.outcome.Times = s.measure(s.job.Timing) })
	s.outcome.Repeats = s.repeats
	if s.err == nil {
		s.noteDisturbances(s.timer)
	}
}

// fastest returns the least time of up to count single runs, or 0 after an error.
func (s *sampler) fastest(count int) float64 {
	var times []float64
	s.sampling(func() {
		if len(s.outcome.Times) > 0 {
			s.cost = time.Duration(slices.Max(s.outcome.Times) * float64(time.Microsecond))
		}
		times = s.take(max(min(count, s.affordable(time.Second)), 1))
	})
	if s.err != nil {
		return 0
	}
	return slices.Min(times)
}

func (r *Runner) noteDisturbances(timer device.Timer) {
	r.note(timer.Disturbances()...)
	if !timer.Gated() {
		r.note("timed without the gate (a profiler, or CUDA_LAUNCH_BLOCKING?), so times include the host's jitter")
	}
}

func (s *sampler) measure(plan Timing) []float64 {
	rule := toRank
	if plan.Careful {
		rule = toReport
	}
	var probe []float64
	repeats := plan.Repeats
	if plan.Runs == spec.Adaptive || plan.Warmup == spec.Adaptive {
		if probe = s.take(1); s.err != nil {
			return nil
		}
	}
	if plan.Runs == spec.Adaptive {
		// One sample may have been disturbed, and must neither drop a configuration nor shape a reported time.
		if plan.Careful || hopeless(probe[0], plan.Beat) {
			probe = append(probe, s.take(min(2, s.affordable(rule.patience/4)))...)
		}
		if s.outcome.Dropped = hopeless(slices.Min(probe), plan.Beat); s.outcome.Dropped {
			return probe
		}
		repeats = repeatsFor(slices.Min(probe), plan.Careful)
	}
	if _, timed, _ := s.focus(); repeats > 1 && plan.Warm && len(timed) == len(s.launches) && len(s.leftovers) == 0 {
		defer s.useGraph(repeats)()
	}
	s.take(max(plan.Warmup, 0))
	if plan.Runs != spec.Adaptive {
		if plan.Warmup == spec.Adaptive {
			s.untilSettled(toRank)
		}
		return s.take(plan.Runs)
	}
	times := s.untilSettled(rule)
	if len(times) == 0 {
		s.repeats, times = 1, probe
	}
	if s.err == nil && plan.Careful {
		s.note(rule.doubts(times)...)
	}
	return times
}

// useGraph makes each sample a graph of several runs, and returns what ends that.
func (s *sampler) useGraph(repeats int) (done func()) {
	if s.err != nil {
		return func() {}
	}
	once := s.sample.Timed
	graph, err := s.timer.Record(func() (err error) {
		for i := 0; i < repeats && err == nil; i++ {
			err = once()
		}
		return err
	})
	if device.Is(err, device.Refused) {
		s.err = nil // a launch that is refused outside a graph too fails in the next sample
		s.note("this launch cannot be put in a graph, so each sample is one launch")
		return func() {}
	}
	if s.fail(err); err != nil {
		return func() {}
	}
	s.sample.Timed, s.repeats, s.cost = graph.Replay, repeats, 0
	// Its first replay may set things up, which must not happen behind the gate.
	s.do(graph.Replay)
	return graph.Destroy
}

// untilSettled returns the samples after the warm-up.
func (s *sampler) untilSettled(rule stoppingRule) []float64 {
	started := time.Now()
	times := s.take(min(rule.least, max(s.affordable(rule.patience), min(3, s.affordable(time.Hour)))))
	for s.err == nil && len(times) > 0 && !rule.settled(afterWarmup(times)) {
		more := min(max(len(times)/2, 4), s.affordable(rule.budget-time.Since(started)), mostSamples-len(times))
		if more == 0 {
			break
		}
		times = append(times, s.take(more)...)
	}
	return afterWarmup(times)
}

// affordable is how many samples fit in span, and before the deadline.
func (s *sampler) affordable(span time.Duration) int {
	if s.job.Timing.Limit > 0 {
		span = min(span, time.Until(s.deadline)-s.cost)
	}
	return int(max(span, 0) / max(s.cost, time.Microsecond))
}

// take returns the time of one run in each of count samples.
func (s *sampler) take(count int) (times []float64) {
	ops := 3 + 2*len(s.leftovers)
	for _, l := range s.launches {
		ops += 1 + len(l.zero)
	}
	for len(times) < count && s.err == nil {
		size := min(count-len(times), max(opsPerBatch/ops, 1))
		started := time.Now()
		batch, _, err := s.timer.Time(slices.Repeat([]device.Sample{s.sample}, size))
		s.fail(err)
		s.cost = time.Since(started) / time.Duration(size)
		if s.overhead == nil {
			s.overhead = s.calibrate(s.timer) // by now the card is awake, and the gate is known to work or not
		}
		if s.err != nil {
			return nil
		}
		for _, t := range batch {
			times = append(times, s.overhead.oneRun(t, s.repeats))
		}
	}
	return times
}

// flush reads twice an L2's worth, since one pass does not evict every line.
func (r *Runner) flush() {
	bytes := 2 * r.info.L2Bytes
	if r.flushZone == 0 {
		r.flushZone = r.alloc(bytes)
		r.zero(r.flushZone, bytes)
		if r.err != nil {
			r.free(&r.flushZone) // the flush of a zone that is not zero would write
		}
	}
	r.tool("kerf_flush", bytes/16, r.flushZone, bytes/16)
}
