package trial

import (
	"time"

	"kerf/internal/spec"
	"kerf/internal/trial/timing"
)

// canScreen reports whether a checked launch can also be a sample. A warm sample cannot follow the writing
// of poison, and several launches run one by one, so that a fault names its kernel.
func (r *Runner) canScreen() bool {
	t := r.job.Timing
	return r.sampler != nil && t.Beat > 0 && !t.Warm && t.Runs == spec.Adaptive && t.Warmup == spec.Adaptive && len(r.launches) == 1
}

// screen stands in for launchFirst in a sweep. If that launch cannot win, it makes the one later launch that every
// configuration gets. It reports whether the two are then all the timing that the trial needs.
func (r *Runner) screen() (dropped bool) {
	screening, launch := r.sampler.Screen(r.job.Timing.Beat), r.launches[0]
	work := timing.Work{Prepare: r.asFunction(r.flush), Run: r.asFunction(func() { r.queue(launch) })}
	runTimed := func() {
		defer func(started time.Time) { r.outcome.Spent.Timing += time.Since(started) }(time.Now())
		r.within(launch.name, func() { r.do(func() error { return screening.Run(work) }) })
	}
	r.launchFirstBy(runTimed)
	if r.err != nil || !screening.Behind() {
		return false
	}
	r.checkLaterLaunches(wrongLater, false, runTimed)
	measurement, dropped := screening.Dropped()
	if dropped {
		r.fail(r.keepMeasurement(measurement, nil))
	}
	return dropped
}
