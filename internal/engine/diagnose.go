package engine

import (
	"context"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/diagnose"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/program"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/quickrun"
	"kerf/internal/trial"
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
)

// DiagnoseRequest names the configuration that a RunRequest would.
type DiagnoseRequest struct {
	workspace.Workspace
	TrialOptions
	Target
	// SASS asks for the machine code of each source line.
	SASS bool `json:"sass,omitempty"`
}

// Diagnose says why a kernel is slow, by source line.
func (e *Engine) Diagnose(ctx context.Context, r DiagnoseRequest, listen event.Listener) (*Reply, error) {
	return performAndJudge(ctx, e, r.Workspace, listen, everyResult, func(c *command) (*result.Report, error) {
		disassembler, err := r.disassembler(c.Workspace)
		if err != nil {
			return nil, err
		}
		if r.Program != nil {
			s, err := c.startProgram(r.Target, r.TrialOptions, nil)
			if err != nil {
				return nil, err
			}
			return program.Diagnose(c.ctx, r.Program, s, disassembler)
		}
		in, err := c.readTarget(r.Target, r.TrialOptions, nil)
		if err != nil {
			return nil, err
		} else if in.bundle != nil {
			return nil, blame.Input.Errorf("%s is a bundle, and probes need the source and a compiler: give kerf diagnose its spec", r.Spec)
		}
		if r.Kernel != nil {
			// A diagnosis needs kerf's own timing, whatever runs were asked for.
			in.Convention = job.QuickRun{Header: r.Kernel.Header, Exercise: trial.QuickRun{Routine: quickrun.Routine{Runs: spec.Adaptive}}}
		}
		backend, code, err := c.compilingBackend(r.TrialOptions, executor.Options{})
		if err != nil {
			return nil, err
		}
		c.start(in, backend)
		return diagnose.Run(c.ctx, experiment.New(backend, in.Request, c.listen), code, disassembler)
	})
}

// disassembler is nil unless the request needs one.
func (r DiagnoseRequest) disassembler(w workspace.Workspace) (*diagnose.Disassembler, error) {
	if !r.SASS {
		return nil, nil
	}
	return diagnose.FindDisassembler(w)
}
