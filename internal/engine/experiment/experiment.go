// Package experiment is what the commands that run kernels share: it lists a spec's configurations,
// turns each into a job and then a result, and keeps the result file.
package experiment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Executor runs trials. The Outcome has a Status, or else a Refusal.
type Executor interface {
	Try(ctx context.Context, j trial.Job, timeout time.Duration) (*trial.Outcome, error)
}

// Backend is a device, with the code for it.
type Backend struct {
	Device   device.Info
	Executor Executor // nil if nothing is to run
	Code     job.Code
}

// Request is a spec, with what a command asks of it.
type Request struct {
	Spec *spec.Spec
	// Convention is job.Declared if it is nil.
	Convention job.Convention
	Pins       space.Point
	// Best, if set, holds winners whose parameters are pinned too.
	Best     *result.File
	BestPath string
	Out      string // a result file, or ""
	Fresh    bool   // Out may be overwritten
	Timeout  time.Duration
	// Bundle is the path of the bundle that Spec came out of, or "".
	Bundle string
	// Function is set if Spec was made of one. No digest covers its arrays, so earlier results are kept but never resumed.
	Function json.RawMessage
	// Reads, if set, learns of the files that the results rest on.
	Reads func(paths ...string)
}

// Experiment is one command's work on one spec.
type Experiment struct {
	Backend
	Request
	*Record
	Totals   *Totals
	builder  *job.Builder
	inputs   *inputs
	preview  result.Preview // of Out, after AllConfigurations
	failed   failedPreparation
	measured *result.Ceilings // shared with the copies that On makes
}

// New starts nothing yet.
func New(backend Backend, request Request, listen event.Listener) *Experiment {
	builder := &job.Builder{Code: backend.Code, Convention: request.Convention, Reads: request.Reads}
	if builder.Convention == nil {
		builder.Convention = job.Declared{}
	}
	return &Experiment{Backend: backend, Request: request, Record: NewRecord(&backend.Device, listen), Totals: newTotals(backend.Code), builder: builder, measured: &result.Ceilings{}}
}

// On returns the same Experiment with another Executor, which may run trials at the same time as this one.
func (x *Experiment) On(executor Executor) *Experiment {
	other := *x
	other.Executor = executor
	return &other
}

// NewJob plans one configuration, and finds its code.
func (x *Experiment) NewJob(problem, params space.Point) (*job.Pending, error) {
	plan, err := x.Spec.Plan(x.Device, problem, params)
	if err != nil {
		return nil, err
	}
	return x.NewJobOf(plan)
}

// NewJobOf is NewJob for a Plan that is at hand.
func (x *Experiment) NewJobOf(plan *spec.Plan) (*job.Pending, error) { return x.builder.NewJob(plan) }

// Submit starts compiling. Jobs that are submitted together can share programs.
func (x *Experiment) Submit(jobs ...*job.Pending) { x.builder.Submit(jobs) }

// Begin finds the spec's errors before anything runs, and then opens the result file. It calls meanwhile
// while the first configuration of each problem and variant compiles, and returns those.
func (x *Experiment) Begin(ctx context.Context, command string, problems []Problem, meanwhile func()) (firsts []*job.Pending, err error) {
	for _, p := range problems {
		for k, params := range p.Configurations {
			if !p.StartsVariant(x.Spec, k) {
				continue
			}
			first, err := x.NewJob(p.Point, params)
			if err != nil {
				return nil, err
			}
			firsts = append(firsts, first)
		}
	}
	x.Submit(firsts...)
	x.inputs = newInputs(x.Spec, x.Code)
	unseen, vary, progress := firsts, x.Spec.FilesVary(), x.newTicker("planning")
	for _, p := range problems {
		for k, params := range p.Configurations {
			var pending *job.Pending
			if p.StartsVariant(x.Spec, k) {
				pending, unseen = unseen[0], unseen[1:]
			} else if !vary && x.preview.FindConfiguration(p.Point, params) != nil {
				continue // it was planned when it ran, and would add no file
			} else {
				progress.tick()
				pending, err = x.NewJob(p.Point, params)
			}
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			x.Note(pending.Notes...)
			x.inputs.add(pending)
		}
	}
	if err := x.openJournal(command); err != nil {
		return nil, err
	}
	waited := time.Now()
	for _, first := range firsts {
		if x.Code.MayFindHeaders(first) {
			_, _, _ = first.Wait(ctx) // the other configurations then get their macros right at once; an error comes again below
		}
	}
	meanwhile()
	for _, first := range firsts {
		if _, _, err := first.Wait(ctx); first.IsSpecError(err) {
			return nil, err
		}
	}
	x.Totals.AddCompiling(time.Since(waited))
	if err := x.measureCeilings(ctx, firsts); err != nil {
		return nil, err
	}
	return firsts, x.RecordReads()
}

// BeginWithFirsts is Begin for a command that runs only the first valid configuration of each problem.
func (x *Experiment) BeginWithFirsts(ctx context.Context, command string) ([]*job.Pending, error) {
	problems, err := x.FirstConfigurations(ctx)
	if err != nil {
		return nil, err
	}
	return x.Begin(ctx, command, problems, func() {})
}

// EachProblem gives examine the first valid configuration of each problem and variant, and records the result.
// examine may return a result along with an error.
func (x *Experiment) EachProblem(ctx context.Context, command string, examine func(context.Context, *job.Pending) (*result.Result, error)) error {
	problems, _, err := x.configurations(ctx, 1)
	if err != nil {
		return err
	}
	jobs, err := x.Begin(ctx, command, problems, func() {})
	if err != nil {
		return err
	}
	x.Listen(event.Planned{Problems: len(problems), Trials: len(jobs)})
	for _, pending := range jobs {
		r, err := examine(ctx, pending)
		if r != nil {
			x.Report.Results = append(x.Report.Results, r)
			err = errors.Join(err, x.Save(r))
			x.Listen(event.Tried{Result: r})
			x.Solved([]*result.Result{r}, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
