package tune

import (
	"context"

	"kerf/internal/result"
	"kerf/internal/trial"
)

// Run tries the first valid configuration of each problem. After an error the
// report holds what was found until then.
func Run(ctx context.Context, lab Lab, request Request, observer Observer) (*result.Report, error) {
	l := newLoop(lab, request, observer)
	return l.finish(l.runEach(ctx))
}

func (l *loop) runEach(ctx context.Context) error {
	items, trials, err := l.agenda(ctx)
	if err != nil {
		return err
	}
	drafts, err := l.begin(ctx, "run", items, func() {})
	if err != nil {
		return err
	}
	l.observer.Planned(len(items), trials, 0)
	for _, draft := range drafts {
		r, _, err := l.try(ctx, draft, func(j *trial.Job) { j.Timing.Careful = true })
		if err != nil {
			return err
		}
		l.report.Results = append(l.report.Results, r)
		if err := l.record(r); err != nil {
			return err
		}
		l.observer.Tried(r)
		l.observer.Solved([]*result.Result{r}, nil)
	}
	return nil
}
