package trial

import (
	"time"

	"kerf/internal/trial/timing"
)

// sampled is the launches that a sample times, with those that run around them.
type sampled struct {
	earlier, timed, later []*readyLaunch
}

// asFunction turns steps into a function that returns their error, and so leaves that error to its caller.
func (r *Runner) asFunction(steps func()) func() error {
	return func() error {
		steps()
		err := r.err
		r.err = nil
		return err
	}
}

// sample gives take the launches as Work, in which prepare readies each of the leftovers.
func (r *Runner) sample(launches sampled, leftovers []leftover, prepare func(leftover), take func(timing.Work) error) {
	cold := !r.job.Timing.Warm
	begin := func() {
		for _, l := range leftovers {
			prepare(l)
		}
		if cold {
			r.flush()
		}
		r.queue(launches.earlier...)
	}
	work := timing.Work{
		Prepare: r.asFunction(func() {
			r.queue(launches.later...) // they end the run of the last sample
			begin()
		}),
		Run:        r.asFunction(func() { r.queue(launches.timed...) }),
		Operations: 1 + 2*len(leftovers),
		Repeatable: !cold && len(leftovers) == 0 && len(launches.timed) == len(r.launches),
	}
	for _, l := range r.launches {
		work.Operations += 1 + len(l.zero) + len(l.moves)
	}
	// Nothing may allocate or load once the samples are being queued.
	r.kernel(r.job.Toolbox["kerf_paint"], "kerf_paint")
	r.kernel(r.job.Toolbox["kerf_idle"], "kerf_idle")
	if len(launches.later) > 0 {
		begin()
		r.queue(launches.timed...)
	} else if cold {
		r.flush()
	}
	started := time.Now()
	r.do(func() error { return take(work) })
	r.outcome.Spent.Timing += time.Since(started)
	r.queue(launches.later...)
}

// measure times the launches as the job's Timing asks, with these leftovers restored before each sample.
func (r *Runner) measure(launches sampled, restored []leftover) {
	r.sample(launches, restored, leftover.restore, func(work timing.Work) error { return r.keepMeasurement(r.sampler.Measure(work, r.goal())) })
}

func (r *Runner) goal() timing.Goal {
	t := r.job.Timing
	return timing.Goal{Warmup: t.Warmup, Runs: t.Runs, Careful: t.Careful, Sustain: t.Sustain, Budget: t.Budget, Repeats: t.Repeats, Beat: t.Beat, Deadline: r.deadline}
}

func (r *Runner) keepMeasurement(m timing.Measurement, err error) error {
	r.outcome.Samples = m.Samples
	r.note(m.Notes...)
	return err
}

// flushBytes is twice an L2's worth, since one pass does not evict every line.
func (r *Runner) flushBytes() int64 { return 2 * r.info.L2Bytes }

func (r *Runner) flush() {
	bytes := r.flushBytes()
	if r.flushBuffer == 0 {
		r.flushBuffer = r.alloc(bytes)
		r.zero(r.flushBuffer, bytes)
		if r.err != nil {
			r.free(&r.flushBuffer) // the flush of a zone that is not zero would write
		}
	}
	r.tool("kerf_flush", bytes/16, r.flushBuffer, bytes/16)
}
