package experiment

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial"
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
)

// failedPreparation is the latest trial that died while it made its data or its right answers.
type failedPreparation struct {
	key     string
	outcome *trial.Outcome
}

// queuer is an Executor whose device goes from one trial to the next with no wait for this process.
type queuer interface {
	Queue(j trial.Job, timeout time.Duration) *executor.Queued
}

// Attempt is a configuration on its way to the device. It needs one call of Finish, FinishOneOfMany or Cancel, in the order of the queue.
type Attempt struct {
	x      *Experiment
	plan   *spec.Plan
	job    *trial.Job // nil if there is an err
	notes  []string
	err    error
	queued *executor.Queued // nil unless the Executor is a queuer
}

// Try runs one configuration, after adjust has had its Job. The Outcome is nil if there was no Job to run.
// An error ends the command.
func (x *Experiment) Try(ctx context.Context, pending *job.Pending, adjust func(*trial.Job)) (*result.Result, *trial.Outcome, error) {
	return x.Queue(ctx, pending, adjust).Finish(ctx)
}

// Queue is the first half of Try. Up to executor.MostQueued Attempts may be unfinished.
func (x *Experiment) Queue(ctx context.Context, pending *job.Pending, adjust func(*trial.Job)) *Attempt {
	a, waited := &Attempt{x: x, plan: pending.Plan}, time.Now()
	a.job, a.notes, a.err = pending.Wait(ctx)
	x.Totals.AddCompiling(time.Since(waited))
	if a.err != nil {
		return a
	}
	adjust(a.job)
	if q, is := x.Executor.(queuer); is {
		a.queued = q.Queue(*a.job, x.Timeout)
	}
	return a
}

// HasTrial reports whether the configuration became a Job.
func (a *Attempt) HasTrial() bool { return a.err == nil }

// Cancel does nothing after Finish.
func (a *Attempt) Cancel() {
	if a.queued != nil {
		a.queued.Cancel()
	}
}

// Finish is the second half of Try.
func (a *Attempt) Finish(ctx context.Context) (*result.Result, *trial.Outcome, error) {
	x, plan := a.x, a.plan
	if a.err != nil {
		r, err := Unbuilt(plan, a.err)
		return r, nil, err
	}
	o, err := a.execute(ctx)
	if err != nil {
		return nil, nil, err
	} else if o.Refusal != nil {
		return nil, o, InProblem(plan.Problem, o.Refusal)
	}
	r := &result.Result{
		Problem: plan.Problem, Variant: plan.Spec.VariantName(), Params: plan.Params, Status: o.Status, Message: x.shortenPaths(o), Output: o.Output, Notes: append(a.notes, o.Notes...),
		Dropped: o.Dropped, Restored: o.Restored, Thorough: o.Thorough, Difference: o.Difference, Counted: o.Counted,
	}
	if o.Checked {
		r.MaxError = &o.MaxError
	}
	if o.Resources != (result.Resources{}) {
		r.Resources = &o.Resources
	}
	if o.Status == result.Timeout {
		r.TimeoutSeconds = x.Timeout.Seconds()
	}
	x.AddTime(r, plan, o)
	return r, o, nil
}

// FinishOneOfMany is Finish for a tuning, which goes on if one configuration's own sizes do not fit in the device's memory.
func (a *Attempt) FinishOneOfMany(ctx context.Context) (*result.Result, error) {
	plan := a.plan
	r, o, err := a.Finish(ctx)
	if err != nil && o != nil && o.OutOfMemory && slices.ContainsFunc(plan.Buffers, func(b spec.BufferPlan) bool { return b.Varies }) {
		return &result.Result{Problem: plan.Problem, Variant: plan.Spec.VariantName(), Params: plan.Params, Status: result.LaunchError, Message: o.Refusal.Message}, nil
	}
	return r, err
}

// Unbuilt is the result of a configuration that did not become a Job. It returns err if that is not the configuration's fault.
func Unbuilt(plan *spec.Plan, err error) (*result.Result, error) {
	r := &result.Result{Problem: plan.Problem, Variant: plan.Spec.VariantName(), Params: plan.Params}
	if failure, ok := errors.AsType[*compile.Error](err); ok {
		r.Status, r.Message, r.Log = result.CompileError, failure.Message, failure.Log
	} else if _, ok := errors.AsType[*job.Mismatch](err); ok {
		r.Status, r.Message = result.LaunchError, err.Error()
	} else if failure, ok := errors.AsType[*job.HostFailure](err); ok {
		r.Status, r.Message = failure.Status, failure.Message
	} else {
		return nil, err
	}
	return r, nil
}

// execute spares a sweep from waiting out the same hung reference in each of its trials.
func (a *Attempt) execute(ctx context.Context) (o *trial.Outcome, err error) {
	x, j := a.x, a.job
	switch {
	case x.failed.outcome != nil && x.failed.key == j.Preparation():
		a.Cancel()
		return new(*x.failed.outcome), nil
	case a.queued != nil:
		o, err = a.queued.Wait(ctx)
	default:
		o, err = x.Executor.Try(ctx, *j, x.Timeout)
	}
	if err == nil {
		x.Totals.addTrial(o.Spent)
	}
	if err == nil && o.Unprepared && (o.Status == result.Timeout || o.Status == result.Fault) {
		x.failed = failedPreparation{j.Preparation(), new(*o)}
	}
	return o, err
}

func (x *Experiment) shortenPaths(o *trial.Outcome) string {
	if o.Status.Passed() || !x.Device.Emulated() {
		return o.Message
	}
	return ShortenPaths(x.Spec.Workspace, o.Message)
}

// ShortenPaths names the files in an emulator's message from the request's folder, as the compiler's messages do.
func ShortenPaths(w workspace.Workspace, message string) string {
	folder := w.Abs(".")
	if folder == "/" || folder == "." {
		return message
	}
	return regexp.MustCompile(`(^|[ (])`+regexp.QuoteMeta(strings.ToValidUTF8(folder, "?"))+`/`).ReplaceAllString(message, "$1")
}

// AddTime gives a result the time of an Outcome's samples, and the rates that follow from it.
func (x *Experiment) AddTime(r *result.Result, plan *spec.Plan, o *trial.Outcome) {
	if o.Counted != nil && o.Status.Passed() {
		r.Time, r.Each = new(o.Counted.Time()), o.Listed
	}
	if len(o.Times) == 0 {
		return
	}
	r.Time, r.Sustained = new(o.Summary()), o.Sustained
	r.Rate(result.Work{Bytes: plan.Bytes, Flops: plan.Flops, Math: plan.Spec.Work.Math, Footprint: o.Footprint, Warm: plan.Timing.Warm},
		result.Limits{Card: x.Device, ClockMHz: o.ClockMHz, Measured: *x.measured})
}
