// Package run checks and times one configuration of each problem.
package run

import (
	"context"

	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
	"kerf/internal/trial/timing"
)

// Spec runs the first valid configuration of each problem. After an error the report holds what was found until then.
func Spec(ctx context.Context, x *experiment.Experiment) (*result.Report, error) {
	return x.Finish(x.EachProblem(ctx, "run", func(ctx context.Context, pending *job.Pending) (*result.Result, error) {
		return timeWithCare(ctx, x, pending)
	}))
}

func timeWithCare(ctx context.Context, x *experiment.Experiment, pending *job.Pending) (*result.Result, error) {
	// An edit should have its time soon, so only a spec that counts its arithmetic waits longer for the power limit.
	sustain := timing.QuickSustain
	if pending.Plan.Flops > 0 {
		sustain = timing.FullSustain
	}
	r, _, err := x.Try(ctx, pending, func(j *trial.Job) { j.Timing.Careful, j.Timing.Sustain = true, sustain })
	return r, err
}
