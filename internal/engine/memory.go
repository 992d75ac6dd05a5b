package engine

import (
	"cmp"
	"context"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/workspace"
	"kerf/internal/device/transfer"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/memory"
	"kerf/internal/result"
	"kerf/internal/trial/executor"
)

// The runs of each strategy that a MemoryRequest gets by default, on a card and on the emulator, and the most that it may ask for.
const (
	DefaultMemoryRuns  = memory.DefaultRuns
	EmulatedMemoryRuns = memory.EmulatedRuns
	MostMemoryRuns     = 100_000
)

// MemoryRequest asks how data should travel to a kernel and back.
type MemoryRequest struct {
	workspace.Workspace
	TrialOptions
	// Spec is "" for the built-in matrix product.
	Spec string `json:"spec,omitempty"`
	// Strategies names those to try. None stands for all.
	Strategies []string `json:"strategies,omitempty"`
	Runs       int      `json:"runs,omitempty"`
}

// Strategies lists the ways in which data can travel.
func Strategies() []transfer.Strategy { return transfer.Strategies }

// Memory tries each strategy on each problem.
func (e *Engine) Memory(ctx context.Context, r MemoryRequest, listen event.Listener) (*Reply, error) {
	passes := func(found *result.Report) (bool, error) { return memory.Passed(found.Results) }
	return performAndJudge(ctx, e, r.Workspace, listen, passes, func(c *command) (*result.Report, error) {
		strategies, err := transfer.Select(r.Strategies)
		if err != nil {
			return nil, err
		} else if r.Runs < 0 || r.Runs > MostMemoryRuns {
			return nil, blame.Input.Errorf("runs is %d, and must be from 1 to %s", r.Runs, human.Count(MostMemoryRuns))
		}
		in, err := c.readMemorySpec(r)
		if err != nil {
			return nil, err
		}
		if version := in.Spec.PinnedVersions(in.Pins)[0]; version.Variant != nil && version.Variant.IsPython {
			return nil, version.Variant.Pos.Errorf("variant %s is a Python function, which moves its own data: pick another with --set %s=NAME", version.Variant.Name, version.Selector)
		}
		backend, err := c.backendFor(in, r.TrialOptions, executor.Options{UsualQueues: true})
		if err != nil {
			return nil, err
		}
		c.start(in, backend)
		return memory.Compare(c.ctx, experiment.New(backend, in.Request, c.listen), strategies, r.Runs)
	})
}

func (c *command) readMemorySpec(r MemoryRequest) (in *input, err error) {
	if r.Spec != "" {
		return c.readSpec(r.Spec, r.TrialOptions, Counts{}, nil)
	} else if r.Best != "" || r.Space != "" {
		return nil, blame.Input.Errorf("--best and --space are for a spec: the built-in product has no parameters")
	}
	in = c.newInput(r.TrialOptions, nil)
	in.Spec, err = memory.Product(c.Workspace)
	if err := cmp.Or(err, r.check()); err != nil {
		return nil, err
	}
	in.Spec.UseCompiler(r.Backend)
	return in, in.pin(r.Set)
}
