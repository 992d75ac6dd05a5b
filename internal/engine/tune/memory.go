package tune

import (
	"context"

	"kerf/internal/device/deny"
	"kerf/internal/device/transfer"
	"kerf/internal/result"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Trips is what kerf memory asks beyond a Request.
type Trips struct {
	Strategies []transfer.Strategy
	Runs       int
	// Sources holds, by path, those of the spec that are in no file.
	Sources map[string]string
}

// Memory tries each strategy with the first valid configuration of each problem.
// After an error the report holds what was found until then.
func Memory(ctx context.Context, lab Lab, request Request, trips Trips, observer Observer) (*result.Report, error) {
	l := newLoop(lab, request, observer)
	l.builder.Texts = trips.Sources
	return l.finish(l.travelEach(ctx, trips))
}

func (l *loop) travelEach(ctx context.Context, trips Trips) error {
	items, _, err := l.agenda(ctx)
	if err != nil {
		return err
	}
	drafts, err := l.begin(ctx, "memory", items, func() {})
	if err != nil {
		return err
	}
	l.observer.Planned(len(items), len(items)*len(trips.Strategies), 0)
	for _, draft := range drafts {
		if err := l.compareStrategies(ctx, draft, trips); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) compareStrategies(ctx context.Context, draft *job.Draft, trips Trips) error {
	// A kernel that fails in the device's own memory does so once, and not once for each strategy.
	plain, _, err := l.try(ctx, draft, func(j *trial.Job) { j.Timing.Warmup, j.Timing.Runs = 0, 1 })
	if err != nil {
		return err
	}
	start := len(l.report.Results)
	for _, strategy := range trips.Strategies {
		r, err := l.travel(ctx, draft, plain, trial.Transfer{Strategy: strategy, Runs: trips.Runs})
		if err != nil {
			return err
		}
		l.report.Results = append(l.report.Results, r)
		// That a strategy cannot run today is no reason to forget what it once took.
		if r.Status != result.Unavailable || l.earlier(r.Key()) == nil {
			if err := l.record(r); err != nil {
				return err
			}
		}
		l.observer.Tried(r)
	}
	results := l.report.Results[start:]
	winner := fastestStrategy(results)
	if winner != nil {
		l.report.Best = append(l.report.Best, *winner)
	}
	l.observer.Solved(results, winner)
	return nil
}

// travel tries one strategy, given the result of a plain trial.
func (l *loop) travel(ctx context.Context, draft *job.Draft, plain *result.Result, trip trial.Transfer) (*result.Result, error) {
	untried := &result.Transfer{Strategy: trip.Name}
	if denied := deny.Check(deny.Managed, "managed memory"); denied != nil && trip.Memory.IsManaged() {
		return &result.Result{Problem: plain.Problem, Params: plain.Params, Status: result.Unavailable, Message: denied.Error(), Transfer: untried}, nil
	}
	if !plain.Status.Passed() {
		r := *plain
		r.Transfer = untried
		return &r, nil
	}
	r, o, err := l.try(ctx, draft, func(j *trial.Job) { j.Exercise = trip })
	if err != nil {
		return nil, err
	}
	r.Transfer = o.Transfer
	if r.Transfer == nil {
		r.Transfer = untried
	}
	switch {
	case r.Status == result.Unsupported:
		r.Status, r.MaxError = result.Unavailable, nil
	case r.Phases != nil:
		r.Time = &r.Phases.Overall.Time
	}
	return r, nil
}

// fastestStrategy names ties by their strategy, since all have the same parameters.
func fastestStrategy(results []*result.Result) *result.Winner {
	ranked := result.Ranked(results)
	if len(ranked) == 0 {
		return nil
	}
	winner := &result.Winner{Result: ranked[0], Ties: []space.Point{}}
	for _, r := range ranked[1:] {
		if result.Tied(ranked[0], r) {
			winner.Ties = append(winner.Ties, space.Point{{Name: "strategy", Value: r.Strategy}})
		}
	}
	return winner
}
