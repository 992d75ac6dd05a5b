package tune

import (
	"context"
	"errors"

	"kerf/internal/result"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Subject is a configuration, compiled or on its way.
type Subject struct {
	*job.Draft
	loop *loop
}

// Try runs a trial of the Subject's job, as adjust leaves it. The Outcome is nil if there was no job.
func (s Subject) Try(ctx context.Context, adjust func(*trial.Job)) (*result.Result, *trial.Outcome, error) {
	return s.loop.try(ctx, s.Draft, adjust)
}

// Method is what a command does with one configuration of each problem.
type Method struct {
	Command string
	// Inspect gives each Subject its Listings.
	Inspect bool
	// Examine may return a result along with an error.
	Examine func(context.Context, Subject) (*result.Result, error)
}

// Plain checks a configuration, and times it with care.
var Plain = Method{Command: "run", Examine: func(ctx context.Context, s Subject) (*result.Result, error) {
	r, _, err := s.Try(ctx, func(j *trial.Job) { j.Timing.Careful = true })
	return r, err
}}

// Run examines the first valid configuration of each problem. After an error the
// report holds what was found until then.
func Run(ctx context.Context, lab Lab, request Request, method Method, observer Observer) (*result.Report, error) {
	l := newLoop(lab, request, observer)
	l.builder.Inspect = method.Inspect
	return l.finish(l.runEach(ctx, method))
}

func (l *loop) runEach(ctx context.Context, method Method) error {
	items, trials, err := l.agenda(ctx)
	if err != nil {
		return err
	}
	drafts, err := l.begin(ctx, method.Command, items, func() {})
	if err != nil {
		return err
	}
	l.observer.Planned(len(items), trials, 0)
	for _, draft := range drafts {
		r, err := method.Examine(ctx, Subject{draft, l})
		if r != nil {
			l.report.Results = append(l.report.Results, r)
			err = errors.Join(err, l.record(r))
			l.observer.Tried(r)
			l.observer.Solved([]*result.Result{r}, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
