package experiment

import (
	"cmp"
	"context"
	"slices"

	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
	"kerf/internal/trial/timing"
)

// FixedRounds is how many turns share out the runs that a spec fixes.
const FixedRounds = 5

// Contender is a configuration that is timed in turns with others, so that a drifting clock or a passing disturbance falls on all alike.
type Contender struct {
	Job *job.Pending
	// Before is its result from before the turns, and Latest that of its latest turn, with the notes of them all.
	Before, Latest *result.Result
	// Total holds the samples of all its turns.
	Total     *trial.Outcome
	sustained float64
}

// FindSustained keeps the card busy with a Contender, before its turns. If it reaches the power limit, the turns are then paced.
func (x *Experiment) FindSustained(ctx context.Context, c *Contender) error {
	if c.Before.Time.Median < timing.LeastHungry || c.Job.Plan.Timing.Runs != spec.Adaptive {
		return nil
	}
	r, _, err := x.Try(ctx, c.Job, func(j *trial.Job) {
		j.Timing.Proven, j.Timing.Restored, j.Timing.Sustain = c.Before.Thorough, c.Before.Restored, timing.FullSustain
	})
	if err != nil {
		return err
	}
	c.Latest, c.sustained = r, r.Sustained
	return nil
}

// TakeTurn times a Contender for about a millisecond, in samples like those of pace. It returns the turn's time, if it has one.
func (x *Experiment) TakeTurn(ctx context.Context, c *Contender, pace result.Time, round int) (*result.Time, error) {
	return c.finishTurn(ctx, x.queueTurn(ctx, c, pace, round))
}

// TakeRound gives each Contender a turn. Each round starts with another one.
func (x *Experiment) TakeRound(ctx context.Context, contenders []*Contender, pace result.Time, round int) error {
	for _, c := range contenders {
		if c.Job.HasHostCode() {
			_, _, _ = c.Job.Wait(ctx) // before any turn is on the card; its own meets any error again
		}
	}
	start := round % len(contenders)
	inOrder := slices.Concat(contenders[start:], contenders[:start])
	next := x.queueTurn(ctx, inOrder[0], pace, round)
	for i, c := range inOrder {
		turn := next
		next = nil
		if i+1 < len(inOrder) {
			next = x.queueTurn(ctx, inOrder[i+1], pace, round)
		}
		if _, err := c.finishTurn(ctx, turn); err != nil {
			if next != nil {
				next.Cancel()
			}
			return err
		}
	}
	return nil
}

// queueTurn returns nil if the Contender has no turn in this round.
func (x *Experiment) queueTurn(ctx context.Context, c *Contender, pace result.Time, round int) *Attempt {
	plan := TurnPlan(c.Job.Plan.Timing, pace, round)
	if plan.Runs == 0 || c.Latest != nil && !c.Latest.Status.Passed() {
		return nil
	}
	known := cmp.Or(c.Latest, c.Before)
	return x.Queue(ctx, c.Job, func(j *trial.Job) {
		j.Timing.Proven, j.Timing.Restored = known.Thorough, known.Restored
		j.Timing.TimingPlan, j.Timing.Repeats = plan, pace.Repeats
	})
}

func (c *Contender) finishTurn(ctx context.Context, turn *Attempt) (*result.Time, error) {
	if turn == nil {
		return nil, nil
	}
	latest, o, err := turn.Finish(ctx)
	if err != nil {
		return nil, err
	}
	if c.Latest != nil {
		latest.Notes = union(c.Latest.Notes, latest.Notes)
	}
	c.Latest = latest
	switch {
	case o == nil:
		return nil, nil
	case c.Total == nil:
		c.Total = new(*o)
		c.Total.Sustained = c.sustained
	default:
		c.Total.Times = append(c.Total.Times, o.Times...)
	}
	return latest.Time, nil
}

// Notes lists those from before the turns and from all of them.
func (c *Contender) Notes() []string { return union(c.Before.Notes, c.Latest.Notes) }

// TurnPlan shares out the spec's fixed runs, or else gives a turn about a millisecond.
func TurnPlan(plan spec.TimingPlan, pace result.Time, round int) spec.TimingPlan {
	const turnMicroseconds, slowMicroseconds, flushMicroseconds = 800, 2000, 50
	sample := pace.Median * float64(max(pace.Repeats, 1))
	warmup, runs := 1, min(max(int(turnMicroseconds/(sample+flushMicroseconds)), 4), 16)
	if pace.Step > result.FineStep {
		runs = max(runs, pace.SamplesToAverage())
	}
	if sample > slowMicroseconds {
		warmup, runs = 0, 2
	}
	if plan.Warmup == spec.Adaptive {
		plan.Warmup = warmup
	}
	if plan.Runs == spec.Adaptive {
		plan.Runs = runs
	} else {
		plan.Runs = (plan.Runs + FixedRounds - 1 - round) / FixedRounds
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
