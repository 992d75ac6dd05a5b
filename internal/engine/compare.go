package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/bundle"
	"kerf/internal/engine/compare"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/load"
	"kerf/internal/spec/quickrun"
	"kerf/internal/trial/executor"
)

// CompareRequest asks whether B is faster than A.
type CompareRequest struct {
	workspace.Workspace
	TrialOptions
	// A and B are the paths of two specs or kernel files, or of two result files.
	A string `json:"a"`
	B string `json:"b"`
	// SetA and SetB are as Set, for one side. Each entry of Set is for whichever side has its name.
	SetA []string `json:"set_a,omitempty"`
	SetB []string `json:"set_b,omitempty"`
	// Kernel says how a side that is a kernel file is launched. Its Path and its Runs are not used.
	Kernel *quickrun.Kernel `json:"kernel,omitempty"`
	// FailSlower, if set, makes it an error that B is slower by more than this share of A's time.
	FailSlower *float64 `json:"fail_slower,omitempty"`
}

// Compare checks and times two kernels in turns, or sets two result files against each other.
func (e *Engine) Compare(ctx context.Context, r CompareRequest, listen event.Listener) (*Reply, error) {
	return performAndJudge(ctx, e, r.Workspace, listen, r.passes, func(c *command) (*result.Report, error) {
		paths := [2]string{r.A, r.B}
		var files [2]*result.File
		for side, path := range paths {
			var err error
			if files[side], err = c.resultsIn(path); err != nil {
				return nil, err
			} else if files[side] != nil {
				files[side] = compare.Representatives(files[side]) // before the other file is read
			}
		}
		switch {
		case (files[0] == nil) != (files[1] == nil):
			return nil, blame.Input.Errorf("only one of %s and %s is a result file: write the other's results with --out first", r.A, r.B)
		case files[0] == nil:
			return c.compareKernels(r)
		case r.optionForKernels() != "":
			return nil, blame.Input.Errorf("%s is for kernels that are run, and these are result files", r.optionForKernels())
		}
		return compare.Files(files, paths, c.listen)
	})
}

// optionForKernels names an option that is set, and that only a run has a use for.
func (r CompareRequest) optionForKernels() string {
	for _, option := range []struct {
		name string
		set  bool
	}{
		{"--set", r.Set != nil}, {"--set-a", r.SetA != nil}, {"--set-b", r.SetB != nil}, {"--device", r.Device != ""}, {"--arch", r.Arch != ""}, {"--best", r.Best != ""},
		{"--allow", r.Allow != nil}, {"--space", r.Space != ""}, {"--backend", r.Backend != ""}, {"--out", r.Out != ""}, {"--fresh", r.Fresh},
		{"--timeout", r.Timeout != 0}, {"--compile-timeout", r.CompileTimeout != 0}, {"a bare kernel's launch", r.Kernel != nil},
	} {
		if option.set {
			return option.name
		}
	}
	return ""
}

func (r CompareRequest) passes(found *result.Report) (bool, error) {
	if slices.ContainsFunc(found.Results, func(one *result.Result) bool { return !one.Status.Passed() }) {
		return false, nil
	} else if r.FailSlower == nil {
		return true, nil
	}
	return true, compare.RefuseSlower(found.Comparisons, *r.FailSlower)
}

// resultsIn returns nil for what is to be run.
func (c *command) resultsIn(path string) (*result.File, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if path == "" {
		return nil, blame.Input.Errorf("a comparison needs both a and b")
	} else if c.IsFolder(path) || quickrun.IsKernelFile(path) || extension == ".toml" || extension == bundle.Extension {
		return nil, nil
	}
	file, err := result.Read(c.Workspace, path)
	if err != nil && extension == ".json" {
		if _, specErr := load.Spec(c.Workspace, path); specErr == nil {
			return nil, nil
		} else if specErr.Error() != err.Error() {
			return nil, blame.Input.Errorf("%w; nor is it a T1 file: %v", err, specErr)
		}
	}
	return file, err
}

func (c *command) compareKernels(r CompareRequest) (*result.Report, error) {
	var sides [2]*experiment.Experiment
	unused := slices.Clone(r.Set)
	for i, path := range []string{r.A, r.B} {
		in, taken, err := c.readSide(r, path, [][]string{r.SetA, r.SetB}[i])
		if err != nil {
			return nil, err
		}
		unused = slices.DeleteFunc(unused, func(setting string) bool { return slices.Contains(taken, setting) })
		backend, err := c.backendFor(in, r.TrialOptions, executor.Options{})
		if err != nil {
			return nil, err
		}
		sides[i] = experiment.New(backend, in.Request, c.listen)
	}
	if _, err := sides[0].Spec.Pins(slices.Concat(unused, r.SetA)); err != nil {
		return nil, err
	} else if r.FailSlower != nil && sides[0].Device.Emulated() {
		return nil, blame.Environment.Errorf("--fail-slower needs times, and the emulator keeps none: run it on a GPU")
	}
	return compare.Kernels(c.ctx, sides[0], sides[1])
}

// readSide also returns the entries of the request's Set that this side has a name for.
func (c *command) readSide(r CompareRequest, path string, own []string) (in *input, taken []string, err error) {
	o := r.TrialOptions
	if quickrun.IsKernelFile(path) {
		k := *cmp.Or(r.Kernel, new(quickrun.Defaults()))
		k.Path, k.Runs, k.Apart, k.Dump, o.Set = path, spec.Adaptive, false, "", slices.Concat(r.Set, own)
		in, err = c.readKernel(k, o, nil)
		return in, nil, err
	}
	o.Set = own
	if in, err = c.readSpec(path, o, Counts{}, nil); err != nil {
		return nil, nil, err
	}
	for _, setting := range r.Set {
		if _, err := in.Spec.Pins(append([]string{setting}, own...)); err == nil {
			taken = append(taken, setting)
		}
	}
	return in, taken, in.pin(slices.Concat(taken, own))
}
