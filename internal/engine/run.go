package engine

import (
	"context"

	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/program"
	"kerf/internal/engine/run"
	"kerf/internal/result"
	"kerf/internal/trial/executor"
)

// RunRequest asks for one configuration of each problem, or for a bare kernel.
type RunRequest struct {
	workspace.Workspace
	TrialOptions
	Target
	// Meter turns a bare kernel's time into a rate of the user's own.
	Meter result.Meter `json:"meter,omitzero"`
	// ClockMHz locks the card's clock first, and 1 unlocks it.
	ClockMHz int `json:"clock_mhz,omitempty"`
	// ReportReads asks for Read events, for a caller that watches the files.
	ReportReads bool `json:"report_reads,omitempty"`
}

// Run checks and times.
func (e *Engine) Run(ctx context.Context, r RunRequest, listen event.Listener) (*Reply, error) {
	return performAndJudge(ctx, e, r.Workspace, listen, everyResult, func(c *command) (*result.Report, error) {
		var reads func(...string)
		if r.ReportReads {
			reads = func(paths ...string) { c.listen(event.Read{Paths: paths}) }
		}
		if err := c.checkClock(r.ClockMHz); err != nil {
			return nil, err
		}
		if r.Program != nil {
			s, err := c.startProgram(r.Target, r.TrialOptions, reads)
			if err != nil {
				return nil, err
			}
			return program.Run(c.ctx, r.Program, s)
		}
		in, err := c.readTarget(r.Target, r.TrialOptions, reads)
		if err != nil {
			return nil, err
		}
		backend, err := c.backendFor(in, r.TrialOptions, executor.Options{})
		if err == nil {
			err = c.setClock(backend.Device, r.ClockMHz)
		}
		if err != nil {
			return nil, err
		}
		c.start(in, backend)
		if r.Kernel != nil {
			return run.Bare(c.ctx, backend, in.Request, *r.Kernel, r.Meter, c.listen)
		}
		return run.Spec(c.ctx, experiment.New(backend, in.Request, c.listen))
	})
}
