package tune

import (
	"context"
	"slices"

	"kerf/internal/engine/event"
	"kerf/internal/result"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
)

// leadersOfEach is how many of each problem's best configurations are tried on the other problems.
const leadersOfEach = 3

// tryLeadersEverywhere makes each problem's leaders candidates for the best overall, which needs a figure for every problem.
// A search may not have tried them elsewhere, and a tuning for energy may not have measured them.
func (t *tuning) tryLeadersEverywhere(ctx context.Context) error {
	problems := result.ByProblem(t.Report.Results)
	var leaders []*result.Result
	for _, results := range problems {
		ranked, _ := result.Standings(results)
		leaders = append(leaders, ranked[:min(len(ranked), leadersOfEach)]...)
	}
	t.Listen(event.Working{Text: "trying each problem's best on the others"})
	for i := range problems {
		for _, leader := range leaders {
			var err error
			if problems[i], err = t.complete(ctx, problems[i], leader); err != nil {
				return err
			}
		}
		// One of them may be the new winner.
		if err := t.decide(ctx, problems[i]); err != nil {
			return err
		}
	}
	t.Report.Results, t.Report.Best = slices.Concat(problems...), t.Report.Best[:0]
	for _, results := range problems {
		if winner, found := result.Best(results); found {
			t.Report.Best = append(t.Report.Best, winner)
		}
	}
	return nil
}

// complete makes sure that a problem's results have a figure for the leader's configuration, if that is valid there.
func (t *tuning) complete(ctx context.Context, results []*result.Result, leader *result.Result) ([]*result.Result, error) {
	key := leader.Params.Key()
	at := slices.IndexFunc(results, func(r *result.Result) bool { return r.Params.Key() == key })
	if at < 0 {
		r, err := t.tryIfValid(ctx, results[0].Problem, leader)
		if r == nil {
			return results, err
		}
		r.SpaceSize = results[0].SpaceSize
		at, results = len(results), append(results, r)
		if err := t.Save(r); err != nil {
			return results, err
		}
	}
	if r := results[at]; t.Objective == Energy && r.CanWin() && r.Energy == nil {
		return results, t.meter(ctx, r)
	}
	return results, nil
}

func (t *tuning) tryIfValid(ctx context.Context, problem space.Point, leader *result.Result) (*result.Result, error) {
	spaces, err := t.SpacesOf(t.Device, problem)
	if err != nil {
		return nil, err
	}
	for _, s := range spaces {
		if _, valid := s.Index().Find(leader.Params); !valid || s.Variant != leader.Variant {
			continue
		}
		pending, err := t.NewJob(problem, leader.Params)
		if err == nil {
			t.Submit(pending)
			err = t.AddInputs(pending)
		}
		if err != nil {
			return nil, err
		}
		r, err := t.Queue(ctx, pending, func(*trial.Job) {}).FinishOneOfMany(ctx)
		if err == nil {
			err = t.RecordReads()
		}
		return r, err
	}
	return nil, nil
}
