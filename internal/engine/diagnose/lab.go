package diagnose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/finding"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// lab runs the experiments of one launch.
type lab struct {
	diagnosis *diagnosis
	launch    *launch
}

// program is a lab's finding.Program.
type program struct {
	lab
	compiled *compile.Pending // nil for the launch's own code
}

func (l lab) Original() finding.Program { return program{lab: l} }

func (l lab) Assemble(text string) finding.Program {
	return program{l, l.diagnosis.assemble("/kerf/changed.ptx", text, true)}
}

func (l lab) Recompile(option string) finding.Program {
	unit, compiled := l.diagnosis.Unit(l.launch.call.Image)
	if !compiled || unit.Source.Kind != source.CUDA {
		return nil
	}
	unit.Options = append(slices.Clone(unit.Options), option)
	return program{l, l.diagnosis.compiler.Submit([]compile.Unit{unit})[0]}
}

func (l lab) Probe(text string) func(context.Context, finding.Setting) (*probe.Profile, error) {
	parsed, err := ptx.Parse([]byte(text))
	if err != nil {
		return func(context.Context, finding.Setting) (*probe.Profile, error) { return nil, err }
	}
	kernel := l.launch.kernel
	kernel.Function, kernel.Code = parsed.Functions[kernel.Name], nil
	probes := probe.Insert(text, parsed, []probe.Kernel{kernel}, l.launch.Card.CC)
	p := program{l, l.diagnosis.assemble("/kerf/probed.ptx", probes.Text, false)}
	return func(ctx context.Context, setting finding.Setting) (*probe.Profile, error) {
		_, o, err := p.try(ctx, setting, trial.Probe{Symbol: probe.Symbol, Words: probes.Words, Control: probe.Control(l.launch.stride, false)})
		if err != nil {
			return nil, err
		}
		kernel.Blocks = setting.Grids[0].Count()
		return probes.Read(kernel, o.Probed.Words[l.launch.index], o.Probed.TensorMaps), nil
	}
}

func (s *diagnosis) assemble(path, text string, inspect bool) *compile.Pending {
	return s.compiler.Submit([]compile.Unit{{Source: source.FromPTX(workspace.Workspace{}, path, text), Inspect: inspect}})[0]
}

func (p program) binary(ctx context.Context) (*compile.Binary, error) {
	binary, err := p.compiled.Wait(ctx)
	if failure, ok := errors.AsType[*compile.Error](err); ok {
		reason, _, _ := strings.Cut(failure.Message, "\n")
		return nil, errors.New("the changed kernel does not compile: " + reason)
	}
	return binary, err
}

func (p program) Machine(ctx context.Context) (*cubin.File, error) {
	binary, err := p.binary(ctx)
	if err != nil {
		return nil, err
	}
	return cubin.Open(binary.Listing.Cubin)
}

func (p program) Time(ctx context.Context, setting finding.Setting) (finding.Timing, error) {
	r, o, err := p.try(ctx, setting, trial.Probe{})
	if err != nil {
		return finding.Timing{}, err
	} else if r.Time == nil {
		return finding.Timing{}, errors.New("the changed kernel got no time")
	}
	return finding.Timing{Microseconds: r.Time.Median, BlocksPerSM: o.Launched[p.launch.index].BlocksPerSM}, nil
}

// An experiment's runs take about sampledMicroseconds together, since a finding needs no more than two digits.
const (
	sampledMicroseconds = 2000
	leastRuns, mostRuns = 3, 24
)

// try runs the program in its launch's place. The Result goes no further, since its values are wrong and its time is not the kernel's.
func (p program) try(ctx context.Context, setting finding.Setting, counters trial.Probe) (*result.Result, *trial.Outcome, error) {
	l, image := p.launch, p.launch.image
	if p.compiled != nil {
		binary, err := p.binary(ctx)
		if err != nil {
			return nil, nil, err
		}
		image.Hash, image.Bytes = binary.Hash, binary.Image
	}
	var pace result.Time
	if l.Time != nil {
		pace = l.Time.OfSingleRuns()
	}
	r, o, err := p.diagnosis.Try(ctx, p.diagnosis.Pending, func(j *trial.Job) {
		if image.Hash != l.image.Hash {
			useImage(j, l.image, image, j.Launches[l.index:l.index+1])
		}
		shape := &j.Launches[l.index].Shape
		shape.Grids, shape.Shared = setting.Grids, setting.Shared
		j.Exercise = trial.Inspected{Exercise: trial.Altered{Launch: l.index, Anchors: alter.Anchors, Buffers: setting.Buffers, Probe: counters}}
		j.Timing.Restored = p.diagnosis.result.Restored
		j.Timing.Warmup, j.Timing.Runs = 1, max(min(int(sampledMicroseconds/l.Microseconds()), mostRuns), leastRuns, pace.SamplesToAverage())
	})
	if err == nil && !r.Status.Passed() {
		err = fmt.Errorf("the changed kernel ended with the status %s", r.Status)
	}
	return r, o, err
}

// useImage gives some of a job's launches another image.
func useImage(j *trial.Job, old, image trial.Image, launches []trial.Call) {
	j.Images = append(j.Images, image)
	tables := [][]trial.Call{launches}
	if old.Stateful { // the earlier calls may leave something in a variable
		tables = [][]trial.Call{j.Launches, j.Setup, j.Opening}
	}
	for _, calls := range tables {
		for i, call := range calls {
			calls[i] = call.WithImage(old.Hash, image.Hash)
		}
	}
}
