package starter

import (
	"context"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/tomlspec"
	"kerf/internal/trial"
)

// emulator runs the text of a spec. It keeps the first error that is not the text's fault, and does nothing after one.
type emulator struct {
	ctx      context.Context
	backend  experiment.Backend
	request  Request
	deadline time.Time
	err      error
}

const (
	observeTimeout = 5 * time.Second
	runTimeout     = 15 * time.Second
)

func (e *emulator) late() bool { return e.err != nil || time.Now().After(e.deadline) }

// run does what kerf run would.
func (e *emulator) run(text string, timeout time.Duration) *result.Result {
	r, _ := e.try(text, timeout, func(*trial.Job) {})
	return r
}

// observe returns nil if the launch fails.
func (e *emulator) observe(text string, mostAccesses int64) (*device.Observation, result.Status) {
	r, outcome := e.try(text, observeTimeout, func(j *trial.Job) { j.Exercise = trial.Observed{MostAccesses: mostAccesses} })
	if !r.Status.Passed() {
		return nil, r.Status
	}
	return outcome.Observation, r.Status
}

func (e *emulator) try(text string, timeout time.Duration, adjust func(*trial.Job)) (r *result.Result, outcome *trial.Outcome) {
	err := e.err
	if err == nil {
		r, outcome, err = e.runFirstJob(text, timeout, adjust)
	}
	if err == nil {
		return r, outcome
	}
	if isTooLarge := outcome != nil && outcome.OutOfMemory; e.ctx.Err() != nil || blame.Of(err) != blame.Input && !isTooLarge {
		e.err = err
	}
	return &result.Result{Status: result.LaunchError, Message: err.Error()}, nil
}

func (e *emulator) runFirstJob(text string, timeout time.Duration, adjust func(*trial.Job)) (*result.Result, *trial.Outcome, error) {
	parsed, err := tomlspec.Parse(e.request.Workspace, e.request.Spec, text)
	if err != nil {
		return nil, nil, err
	}
	x := experiment.New(e.backend, experiment.Request{Spec: parsed, Timeout: timeout}, event.Ignore)
	jobs, err := x.BeginWithFirsts(e.ctx, "run")
	if err != nil {
		return nil, nil, err
	}
	return x.Try(e.ctx, jobs[0], adjust)
}
