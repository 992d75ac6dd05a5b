package tune

import (
	"cmp"
	"context"
	"slices"

	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

const (
	mostFinalists = 6
	// withinReach of the leader's time, a configuration may be the faster one after all.
	withinReach = 1.03
	// cardsDiffer is how far apart two cards of one model may time the same kernel.
	cardsDiffer = 1.10
	rounds      = 5
)

// decide times the fastest few again until the fastest of all is one that was.
func (l *loop) decide(ctx context.Context, results []*result.Result) error {
	for {
		ranked := result.Ranked(results)
		if len(ranked) == 0 || ranked[0].Finalist {
			return nil
		}
		if err := l.final(ctx, finalists(ranked)); err != nil {
			return err
		}
	}
}

// finalists picks the leader, the runner-up, those within reach, and the best of each card that may only be a slower card.
func finalists(ranked []*result.Result) []*result.Result {
	leader, picked := ranked[0], ranked[:1:1]
	for i, r := range ranked[1:] {
		inReach := r.Time.Median <= withinReach*leader.Time.Median || result.Tied(leader, r)
		champion := r.Time.Median <= cardsDiffer*leader.Time.Median && !slices.ContainsFunc(picked, func(p *result.Result) bool { return p.Card == r.Card })
		if !r.Dropped && (champion || len(picked) < mostFinalists && (i == 0 || inReach)) {
			picked = append(picked, r)
		}
	}
	return picked
}

// runner is a finalist in the course of a final.
type runner struct {
	standing *result.Result // in the report
	draft    *job.Draft
	latest   *result.Result
	total    *trial.Outcome // with the samples of all turns
}

// final times its runners in turns, so that a drifting clock or a passing
// disturbance falls on all alike, and updates their results in place.
func (l *loop) final(ctx context.Context, standings []*result.Result) error {
	runners, drafts := make([]*runner, len(standings)), make([]*job.Draft, len(standings))
	for i, r := range standings {
		var err error
		if drafts[i], err = l.draft(r.Problem, r.Params); err != nil {
			return err
		}
		runners[i] = &runner{standing: r, draft: drafts[i]}
	}
	l.builder.Submit(drafts)
	leader := *standings[0].Time
	for round := range rounds {
		for i := range runners {
			if err := l.turn(ctx, runners[(i+round)%len(runners)], leader, round); err != nil {
				return err
			}
		}
	}
	for _, r := range runners {
		if r.latest.Status.Passed() {
			r.latest.Finalist = true
			l.rate(r.latest, r.draft.Plan, r.total)
			r.latest.Notes = union(r.standing.Notes, r.latest.Notes)
		}
		r.latest.Output = r.standing.Output
		if r.standing.Card != "" {
			r.latest.Card = l.Device.UUID
		}
		*r.standing = *r.latest
		if err := l.record(r.standing); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) turn(ctx context.Context, r *runner, leader result.Time, round int) error {
	plan := turnPlan(r.draft.Plan.Timing, leader, round)
	if plan.Runs == 0 || r.latest != nil && !r.latest.Status.Passed() {
		return nil
	}
	known := cmp.Or(r.latest, r.standing)
	latest, o, err := l.try(ctx, r.draft, func(j *trial.Job) {
		j.Timing.Proven, j.Timing.Restored = known.Thorough, known.Restored
		j.Timing.TimingPlan, j.Timing.Repeats = plan, leader.Repeats
	})
	if err != nil {
		return err
	}
	if r.latest != nil {
		latest.Notes = union(r.latest.Notes, latest.Notes)
	}
	r.latest = latest
	if r.total == nil {
		r.total = o
	} else if o != nil {
		r.total.Times = append(r.total.Times, o.Times...)
	}
	return nil
}

// turnPlan shares out the spec's fixed runs, or else gives a turn about a millisecond.
func turnPlan(plan spec.TimingPlan, leader result.Time, round int) spec.TimingPlan {
	const turnMicroseconds, slowMicroseconds, flushMicroseconds = 800, 20_000, 50
	sample := leader.Median * float64(max(leader.Repeats, 1))
	warmup, runs := 1, min(max(int(turnMicroseconds/(sample+flushMicroseconds)), 4), 16)
	if sample > slowMicroseconds {
		warmup, runs = 0, 2
	}
	if plan.Warmup == spec.Adaptive {
		plan.Warmup = warmup
	}
	if plan.Runs == spec.Adaptive {
		plan.Runs = runs
	} else {
		plan.Runs = (plan.Runs + rounds - 1 - round) / rounds
	}
	return plan
}

func union(a, b []string) []string {
	both := slices.Clone(a)
	for _, item := range b {
		if !slices.Contains(both, item) {
			both = append(both, item)
		}
	}
	return both
}
