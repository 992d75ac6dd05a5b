// Package tune holds the loops around a trial: one configuration of each problem, or all of them.
package tune

import (
	"context"
	"errors"
	"slices"
	"time"

	"kerf/internal/compile"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Rig runs trials. The Outcome has a Status, or else a Refusal.
type Rig interface {
	Try(ctx context.Context, j trial.Job, timeout time.Duration) (*trial.Outcome, error)
}

// Lab is a device, with a compiler for it.
type Lab struct {
	Device   device.Info
	Rig      Rig
	Compiler *compile.Compiler
	Toolbox  job.Toolbox
}

// Request is what the command line asks of a spec.
type Request struct {
	Spec *spec.Spec
	Pins space.Point
	// Best, if set, holds winners whose parameters are pinned too.
	Best     *result.File
	BestPath string
	Out      string // a result file, or ""
	Fresh    bool   // Out may be overwritten
	Timeout  time.Duration
	// Search and Shard narrow a Sweep.
	Search Search
	Shard  Shard
	// Bundle is the path of the bundle that Spec came out of, or "".
	Bundle string

	// Reads, if set, learns of the files that the results rest on.
	Reads func(paths ...string)
	// Compiled, if set, gets a Bare spec's machine code before it runs.
	Compiled func(cubin []byte)
}

// Observer follows a loop. All calls come from the loop's goroutine.
type Observer interface {
	// Planned comes first. Of the trials, some may be done already. They are 0 where only time limits them.
	Planned(problems, trials, done int)
	Tried(r *result.Result)
	// Solved gives a problem's final results, with the winner if there is one.
	Solved(results []*result.Result, winner *result.Winner)
	Note(text string)
}

// loop is one command's work on one spec.
type loop struct {
	Lab
	Request
	observer Observer
	builder  *job.Builder
	journal  *result.Journal // nil without Out
	inputs   *inputs
	report   *result.Report
	sweeps   bool // it tries more than one configuration of a problem
	cards    []*card

	doom   *trial.Outcome // of the latest trial that died in its preparation
	doomed string         // that preparation
}

func newLoop(lab Lab, request Request, observer Observer) *loop {
	return &loop{Lab: lab, Request: request, observer: observer, builder: job.NewBuilder(lab.Compiler, lab.Toolbox), report: result.NewReport(&lab.Device)}
}

func (l *loop) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(l.report.Notes, note) {
			l.report.Notes = append(l.report.Notes, note)
			l.observer.Note(note)
		}
	}
}

func (l *loop) record(r *result.Result) error {
	if l.journal == nil {
		return nil
	}
	return l.journal.Add(r)
}

// finish returns the report, with what was found before any error.
func (l *loop) finish(err error) (*result.Report, error) {
	if l.journal != nil {
		if closeErr := l.journal.Close(); err == nil {
			err = closeErr
		}
	}
	return l.report, err
}

// try runs one configuration. An error ends the loop.
func (l *loop) try(ctx context.Context, draft *job.Draft, adjust func(*trial.Job)) (*result.Result, *trial.Outcome, error) {
	plan := draft.Plan
	r := &result.Result{Problem: plan.Problem, Params: plan.Params}
	j, notes, err := draft.Job(ctx)
	if failure, ok := errors.AsType[*compile.Error](err); ok {
		r.Status, r.Message, r.Log = result.CompileError, failure.Message, failure.Log
		return r, nil, nil
	} else if _, ok := errors.AsType[*job.Mismatch](err); ok {
		r.Status, r.Message = result.LaunchError, err.Error()
		return r, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	adjust(j)
	o, err := l.attempt(ctx, j)
	switch {
	case err != nil:
		return nil, nil, err
	case o.OutOfMemory && slices.ContainsFunc(plan.Buffers, func(b spec.BufferPlan) bool { return b.Varies }) && l.sweeps:
		o.Status, o.Message = result.LaunchError, o.Refusal.Message
	case o.Refusal != nil:
		return nil, nil, at(plan.Problem, o.Refusal)
	}
	r.Status, r.Message, r.Output, r.Dropped = o.Status, o.Message, o.Output, o.Dropped
	r.Restored, r.Thorough = o.Restored, o.Thorough
	r.Notes, r.Difference, r.Counted = append(notes, o.Notes...), o.Difference, o.Counted
	if o.Checked {
		r.MaxError = &o.MaxError
	}
	if o.Resources != (result.Resources{}) {
		r.Resources = &o.Resources
	}
	if o.Status == result.Timeout {
		r.TimeoutSeconds = l.Timeout.Seconds()
	}
	l.rate(r, plan, o)
	return r, o, nil
}

// attempt spares a sweep from waiting out the same hung reference in each of its trials.
func (l *loop) attempt(ctx context.Context, j *trial.Job) (*trial.Outcome, error) {
	if l.doom != nil && l.doomed == j.Preparation() {
		return new(*l.doom), nil
	}
	o, err := l.Rig.Try(ctx, *j, l.Timeout)
	if err == nil && o.Unprepared && (o.Status == result.Timeout || o.Status == result.Fault) {
		l.doom, l.doomed = new(*o), j.Preparation()
	}
	return o, err
}

func (l *loop) rate(r *result.Result, plan *spec.Plan, o *trial.Outcome) {
	if o.Counted != nil && o.Status.Passed() {
		r.Time, r.Each = new(o.Counted.Time()), o.Listed
	}
	if len(o.Times) == 0 {
		return
	}
	r.Time = new(result.Summarize(o.Times, o.Repeats))
	r.Rate(result.Work{Bytes: plan.Bytes, Flops: plan.Flops, Math: plan.Spec.Work.Math, Footprint: o.Footprint, Warm: plan.Timing.Warm}, l.Device)
}
