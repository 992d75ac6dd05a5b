package finding

import (
	"context"
	"errors"

	"kerf/internal/device"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx/cubin"
	"kerf/internal/result"
)

// Lab runs other code in the place of one launch's. Nothing that such a run computes is checked or kept.
type Lab interface {
	// Original is the code that was diagnosed.
	Original() Program
	// Assemble starts assembling the PTX of the launch's module.
	Assemble(text string) Program
	// Recompile starts compiling the launch's source with one more option. It is nil if there is no source.
	Recompile(option string) Program
	// Probe starts assembling PTX with probes in it. The function that it returns counts the same blocks as the diagnosis did.
	Probe(text string) func(context.Context, Setting) (*probe.Profile, error)
}

// Program is code for a launch.
type Program interface {
	// Machine waits for its machine code.
	Machine(context.Context) (*cubin.File, error)
	// Time runs it.
	Time(context.Context, Setting) (Timing, error)
}

// Setting is how a Program is launched.
type Setting struct {
	Grids   []device.Dim3
	Shared  int      // dynamic bytes
	Buffers []string // as in an alter.Change
}

// Timing is how a Program ran.
type Timing struct {
	Microseconds float64
	BlocksPerSM  int
}

// experiment is a way to run a launch without a suspect.
type experiment interface {
	// start does not wait for the compiler.
	start(*bench) run
}

// run carries out an experiment. Its error says why it could not.
type run func(context.Context) (outcome, error)

func failed(err error) run { return func(context.Context) (outcome, error) { return outcome{}, err } }

// outcome is what an experiment showed.
type outcome struct {
	*result.Experiment
	speedup      float64 // 0 if it leaves that to the model
	ratio        float64 // of the run's speed to the original's, for equal work
	whyEstimated string  // set unless the speed-up is that of a run
	fix          string  // if not "", it is more exact than the suspect's
	needed       float64 // if not 0, the speed-up from which the suspect is a finding
}

func (o outcome) isMeasured() bool { return o.Experiment != nil && o.whyEstimated == "" }

func measured(change string, before, after Timing) outcome {
	ratio := before.Microseconds / after.Microseconds
	return outcome{Experiment: &result.Experiment{Change: change, Before: before.Microseconds, After: after.Microseconds}, speedup: ratio, ratio: ratio}
}

// best prefers an outcome that was measured.
func best(ctx context.Context, runs []run) (chosen outcome) {
	for i, r := range runs {
		o, err := r(ctx)
		if err != nil {
			o = outcome{whyEstimated: err.Error()}
		}
		if i == 0 || o.isMeasured() && !chosen.isMeasured() || o.isMeasured() == chosen.isMeasured() && o.speedup > chosen.speedup {
			chosen = o
		}
	}
	return chosen
}

// bench holds what a launch's experiments share.
type bench struct {
	*Subject
	control  Program
	original Timing // zero until it has run
}

// setting is that of the launch itself.
func (s *Subject) setting() Setting {
	return Setting{Grids: []device.Dim3{s.Grid}, Shared: s.Shape.Shared}
}

// compare times a Program, and the launch's own code in the same way.
func (b *bench) compare(ctx context.Context, p Program, setting Setting) (before, after Timing, err error) {
	if b.original == (Timing{}) {
		if b.original, err = b.Lab.Original().Time(ctx, b.setting()); err != nil {
			return before, after, err
		}
	}
	before = b.original
	if after, err = p.Time(ctx, setting); err == nil && min(before.Microseconds, after.Microseconds) <= 0 {
		err = errors.New("the launch is too short for the card's clock")
	}
	return before, after, err
}
