package program

import (
	"context"

	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Run times each distinct launch on a card. On the emulator the program's own run, under every detector, is the whole result.
func Run(ctx context.Context, p *Program, s Setting) (*result.Report, error) {
	return perform(ctx, p, s, timer{})
}

type timer struct{}

func (timer) dataDir(r *run) string {
	if r.backend.Device.Emulated() {
		return ""
	}
	return r.dir
}

func (timer) examine(ctx context.Context, r *run, l *replay) (*result.Result, error) {
	return r.reproduce(ctx, l, timeWithCare(ctx))
}

func timeWithCare(ctx context.Context) trialOf {
	return func(x *experiment.Experiment, pending *job.Pending) (*result.Result, error) {
		found, _, err := x.Try(ctx, pending, func(j *trial.Job) { j.Timing.Careful = true })
		return found, err
	}
}
