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
	"kerf/internal/trial/job"
)

// failedPreparation is the latest trial that died while it made its data or its right answers.
type failedPreparation struct {
	key     string
	outcome *trial.Outcome
}

// Try runs one configuration, after adjust has had its Job. The Outcome is nil if there was no Job to run.
// An error ends the command.
func (x *Experiment) Try(ctx context.Context, pending *job.Pending, adjust func(*trial.Job)) (*result.Result, *trial.Outcome, error) {
	plan, waited := pending.Plan, time.Now()
	j, notes, err := pending.Wait(ctx)
	x.Totals.AddCompiling(time.Since(waited))
	if err != nil {
		r, err := Unbuilt(plan, err)
		return r, nil, err
	}
	adjust(j)
	o, err := x.execute(ctx, j)
	if err != nil {
		return nil, nil, err
	} else if o.Refusal != nil {
		return nil, o, InProblem(plan.Problem, o.Refusal)
	}
	r := &result.Result{
		Problem: plan.Problem, Variant: plan.Spec.VariantName(), Params: plan.Params, Status: o.Status, Message: x.shortenPaths(o), Output: o.Output, Notes: append(notes, o.Notes...),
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

// TryOneOfMany is Try for a tuning, which goes on if one configuration's own sizes do not fit in the device's memory.
func (x *Experiment) TryOneOfMany(ctx context.Context, pending *job.Pending, adjust func(*trial.Job)) (*result.Result, error) {
	plan := pending.Plan
	r, o, err := x.Try(ctx, pending, adjust)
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
func (x *Experiment) execute(ctx context.Context, j *trial.Job) (*trial.Outcome, error) {
	if x.failed.outcome != nil && x.failed.key == j.Preparation() {
		return new(*x.failed.outcome), nil
	}
	o, err := x.Executor.Try(ctx, *j, x.Timeout)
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
