package tune

import (
	"context"
	"slices"

	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial/job"
)

const (
	mostFinalists = 6
	// withinReach of the leader's time, a configuration may be the faster one after all.
	withinReach = 1.03
	// cardsDiffer is how far apart two cards of one model may time the same kernel.
	cardsDiffer = 1.10
	// leastRounds end a final in which more could not tell any two times apart.
	leastRounds = 3
)

// decide times the fastest few again until the fastest of all is one that was.
func (t *tuning) decide(ctx context.Context, results []*result.Result) error {
	for {
		ranked := result.Ranked(results)
		if len(ranked) == 0 || ranked[0].Finalist {
			return nil
		}
		if err := t.final(ctx, finalists(ranked)); err != nil {
			return err
		}
	}
}

// finalists picks the leader, the runner-up, those within reach, and the best of each card that may only be a slower card.
func finalists(ranked []*result.Result) []*result.Result {
	leader, picked := ranked[0], ranked[:1:1]
	for i, r := range ranked[1:] {
		inReach := r.Within(withinReach, leader) || result.Tied(leader, r)
		bestOfItsCard := r.Within(cardsDiffer, leader) && !slices.ContainsFunc(picked, func(p *result.Result) bool { return p.Card == r.Card })
		if !r.Dropped && (bestOfItsCard || len(picked) < mostFinalists && (i == 0 || inReach)) {
			picked = append(picked, r)
		}
	}
	return picked
}

// final times the finalists in turns, and updates their results in place.
func (t *tuning) final(ctx context.Context, finalists []*result.Result) error {
	contenders, jobs := make([]*experiment.Contender, len(finalists)), make([]*job.Pending, len(finalists))
	for i, r := range finalists {
		var err error
		if jobs[i], err = t.NewJob(r.Problem, r.Params); err != nil {
			return err
		}
		contenders[i] = &experiment.Contender{Job: jobs[i], Before: r}
	}
	t.Submit(jobs...)
	// This takes longer than the rest of a final, so a kernel that only moves bytes is spared it.
	if plan := jobs[0].Plan; plan.Bytes == 0 || plan.Flops > 0 {
		if err := t.FindSustained(ctx, contenders[0]); err != nil {
			return err
		}
	}
	pace := *finalists[0].Time
	for round := range experiment.FixedRounds {
		if round >= leastRounds && jobs[0].Plan.Timing.Runs == spec.Adaptive && !slices.ContainsFunc(contenders, isUnsettled) {
			break
		}
		if err := t.TakeRound(ctx, contenders, pace, round); err != nil {
			return err
		}
	}
	for _, c := range contenders {
		if c.Latest.Status.Passed() {
			c.Latest.Finalist, c.Latest.Notes = true, c.Notes()
			t.AddTime(c.Latest, c.Job.Plan, c.Total)
		}
		c.Latest.Output, c.Latest.SpaceSize, c.Latest.Energy = c.Before.Output, c.Before.SpaceSize, c.Before.Energy
		if c.Before.Card != "" {
			c.Latest.Card = t.Device.UUID
		}
		*c.Before = *c.Latest
		if err := t.Save(c.Before); err != nil {
			return err
		}
	}
	return nil
}

// isUnsettled reports whether a finalist's interval is wider than the difference at which times tie.
func isUnsettled(c *experiment.Contender) bool {
	if !c.Latest.Status.Passed() || len(c.Total.Times) == 0 {
		return false
	}
	time := c.Total.Summary().InOneProcess()
	return time.Samples < result.LeastForInterval || time.Spread() > result.SameSpeed
}
