package trial

import (
	"errors"

	"kerf/internal/device"
	"kerf/internal/trial/callable"
)

// Rival is Timed for a variant that is a Python function. The time is that of the function alone, without the copy of what it returns.
type Rival struct{}

func (Rival) run(r *Runner) {
	r.launchFirst()
	r.outcome.Output += r.python.printed
	call := r.job.Launches[0]
	switch f := r.loadPython(call.Python); {
	case r.err != nil:
		return
	case f.OnCard:
		r.withArrays(call.Python, f, func() { r.do(func() error { return r.timeRival(call.Name) }) })
	case r.sampler != nil:
		r.note(call.Name + " works on the host's memory, so it is checked but has no time")
	}
	const stage = "right on the first call, but not on later ones"
	r.outcome.Thorough = true
	if r.hasAnswer() {
		r.checkLaterLaunches(stage, !r.job.Timing.Proven, r.runLaunches)
	}
	r.within(stage, func() { r.checkSurroundings() })
}

func (r *Runner) timeRival(name string) error {
	timer := &r.python.timer
	err := timer.Open(r.python.process, r.job.Timing.Companions+1)
	var function *callable.Callable
	if err == nil {
		function, err = timer.Examine(0)
	}
	if err == nil {
		err = r.keepMeasurement(function.Measure(r.job.Timing.Warm, r.goal()))
	}
	if refusal, is := errors.AsType[*callable.Refusal](err); is {
		return device.Errorf(device.Refused, "%s %s", name, refusal.Reason)
	}
	return r.judgePython(err)
}
