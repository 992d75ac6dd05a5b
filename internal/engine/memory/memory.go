// Package memory compares the ways in which data can travel to a kernel and back.
package memory

import (
	"cmp"
	"context"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/device/deny"
	"kerf/internal/device/transfer"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

const (
	// DefaultRuns is how often each strategy is timed on a card.
	DefaultRuns = 20
	// EmulatedRuns is enough to check, beside a trial's uncounted runs.
	EmulatedRuns = 1
)

// Compare tries each strategy with the first valid configuration of each problem, runs times or, if that is 0, the usual number.
// After an error the report holds what was found until then.
func Compare(ctx context.Context, x *experiment.Experiment, strategies []transfer.Strategy, runs int) (*result.Report, error) {
	if x.Device.Emulated() {
		runs = cmp.Or(runs, EmulatedRuns)
	}
	c := comparison{x, strategies, cmp.Or(runs, DefaultRuns)}
	err := c.eachProblem(ctx)
	x.Report.Advice = report.Advice(x.Report.Results)
	return x.Finish(err)
}

// Passed lets a strategy be unavailable. It is an error if every strategy is, on some problem.
func Passed(results []*result.Result) (bool, error) {
	if slices.ContainsFunc(results, func(r *result.Result) bool { return !r.Status.Passed() && r.Status != result.Unavailable }) {
		return false, nil
	}
	for _, results := range result.ByProblem(results) {
		if !slices.ContainsFunc(results, func(r *result.Result) bool { return r.Status.Passed() }) {
			last := results[len(results)-1]
			return false, blame.Environment.Errorf("no strategy that was asked for can run here: %s: %s", last.Strategy, last.Message)
		}
	}
	return true, nil
}

type comparison struct {
	*experiment.Experiment
	strategies []transfer.Strategy
	runs       int
}

func (c comparison) eachProblem(ctx context.Context) error {
	jobs, err := c.BeginWithFirsts(ctx, "memory")
	if err != nil {
		return err
	}
	c.Listen(event.Planned{Problems: len(jobs), Trials: len(jobs) * len(c.strategies)})
	for _, pending := range jobs {
		if err := c.eachStrategy(ctx, pending); err != nil {
			return err
		}
	}
	return nil
}

func (c comparison) eachStrategy(ctx context.Context, pending *job.Pending) error {
	// A kernel that fails in the device's own memory does so once, and not once for each strategy.
	plain, _, err := c.Try(ctx, pending, func(j *trial.Job) { j.Timing.Warmup, j.Timing.Runs = 0, 1 })
	if err != nil {
		return err
	}
	start := len(c.Report.Results)
	for _, strategy := range c.strategies {
		r, err := c.tryStrategy(ctx, pending, plain, trial.Transfer{Strategy: strategy, Runs: c.runs})
		if err != nil {
			return err
		}
		c.Report.Results = append(c.Report.Results, r)
		// That a strategy cannot run today is no reason to forget what it once took.
		if r.Status != result.Unavailable || c.Earlier(r.Key()) == nil {
			if err := c.Save(r); err != nil {
				return err
			}
		}
		c.Listen(event.Tried{Result: r})
	}
	results := c.Report.Results[start:]
	c.Solved(results, fastestStrategy(results))
	return nil
}

// tryStrategy tries one strategy, given the result of a plain trial.
func (c comparison) tryStrategy(ctx context.Context, pending *job.Pending, plain *result.Result, exercise trial.Transfer) (*result.Result, error) {
	untried := &result.Transfer{Strategy: exercise.Name}
	if denied := deny.Check(c.Spec.Workspace, deny.Managed, "managed memory"); denied != nil && exercise.Memory.IsManaged() {
		return &result.Result{Problem: plain.Problem, Variant: plain.Variant, Params: plain.Params, Status: result.Unavailable, Message: denied.Error(), Transfer: untried}, nil
	}
	if !plain.Status.Passed() {
		r := *plain
		r.Transfer = untried
		return &r, nil
	}
	r, o, err := c.Try(ctx, pending, func(j *trial.Job) { j.Exercise = exercise })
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
