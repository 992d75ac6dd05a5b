package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/engine/call"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/function"
	"kerf/internal/trial"
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
)

// SignatureRequest names a kernel, or with Kernel left out a source's only one.
type SignatureRequest struct {
	workspace.Workspace
	Source  string   `json:"source"`
	Kernel  string   `json:"kernel,omitempty"`
	Options []string `json:"options,omitempty"`
	Defined spec.Pos `json:"defined"`
}

// Signature names a kernel's parameters. It needs no compiler and no device.
func (e *Engine) Signature(ctx context.Context, r SignatureRequest, listen event.Listener) (*call.Signature, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*call.Signature, error) {
		return call.ReadSignature(c.Workspace, r.Source, r.Kernel, r.Options, r.Defined)
	})
}

// LoadRequest names a result file. Spec is for one whose spec has moved.
type LoadRequest struct {
	workspace.Workspace
	Results string `json:"results"`
	Spec    string `json:"spec,omitempty"`
}

// Loaded says how to call the winners of a result file: as the Function that was tuned, or as a Spec with these Parameters.
type Loaded struct {
	Function   json.RawMessage      `json:"function,omitempty"`
	Spec       string               `json:"spec,omitempty"`
	Parameters []function.Parameter `json:"parameters,omitempty"`
}

// Load finds what a result file's winners are configurations of.
func (e *Engine) Load(ctx context.Context, r LoadRequest, listen event.Listener) (*Loaded, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*Loaded, error) {
		file, err := result.Read(c.Workspace, r.Results)
		switch {
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(file.Results, func(one *result.Result) bool { return one.Status.Passed() }):
			return nil, blame.Input.Errorf("%s has no configuration that passed", r.Results)
		case file.Function != nil:
			return &Loaded{Function: file.Function}, nil
		}
		places := slices.DeleteFunc(file.SpecPlaces(r.Results), func(path string) bool { return !c.IsPlainFile(path) })
		if r.Spec == "" && len(places) == 0 {
			return nil, blame.Input.Errorf("the spec of %s, %s, is not at hand: name it with spec", r.Results, cmp.Or(filepath.Base(file.Spec), "which it does not name"))
		}
		path := append(places, "")[0]
		in, err := c.readSpec(cmp.Or(r.Spec, path), TrialOptions{}, Counts{}, nil)
		switch {
		case err != nil:
			return nil, err
		case r.Spec == "" && in.Spec.FileDigest() != file.FileDigest():
			return nil, blame.Input.Errorf("%s is not the spec as it was tuned: tune it again, or name it with spec to use it all the same", path)
		case file.UnamendedDigest != "" && in.Spec.Digest != file.SpecDigest:
			c.note(r.Results + " was tuned with flags that change the spec: give any -I or -D again, as include and define")
		}
		return &Loaded{Spec: c.Abs(cmp.Or(r.Spec, path)), Parameters: function.ParametersOf(in.Spec)}, nil
	})
}

// CallRequest is a Function, or a Spec, with arguments. Winners, if it is set, is the result file that picks the configuration.
type CallRequest struct {
	workspace.Workspace
	TrialOptions
	Spec      string              `json:"spec,omitempty"`
	Function  *function.Function  `json:"function,omitempty"`
	Arguments []function.Argument `json:"arguments"`
	Winners   string              `json:"winners,omitempty"`
}

// Call launches once, in a worker, and writes each array of the role state back into its file.
func (e *Engine) Call(ctx context.Context, r CallRequest, listen event.Listener) (*Reply, error) {
	return performAndJudge(ctx, e, r.Workspace, listen, everyResult, func(c *command) (*result.Report, error) {
		if slices.ContainsFunc(r.Arguments, func(a function.Argument) bool {
			return a.Array != nil && (a.Array.Data == nil || a.Array.Data.File == "")
		}) {
			return nil, blame.Input.Errorf("call takes each array as a file")
		}
		x, pending, err := c.prepareCall(r)
		if err != nil {
			return nil, err
		}
		found, _, err := x.Try(c.ctx, pending, func(j *trial.Job) { j.Exercise = trial.Applied{} })
		if err == nil {
			x.Report.Results = append(x.Report.Results, found)
			x.Listen(event.Tried{Result: found})
		}
		return x.Finish(err)
	})
}

// Bind compiles the configuration, and lays out its launches for the caller to make.
func (e *Engine) Bind(ctx context.Context, r CallRequest, listen event.Listener) (*call.Layout, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*call.Layout, error) {
		x, pending, err := c.prepareCall(r)
		if err != nil {
			return nil, err
		}
		j, _, err := pending.Wait(c.ctx)
		if failure, is := errors.AsType[*compile.Error](err); is {
			return nil, blame.Kernel.Errorf("%s", failure.Message)
		} else if err != nil {
			return nil, err
		} else if err := trial.CheckShapes(j.Launches, x.Device); err != nil {
			return nil, blame.Kernel.Errorf("%w", err)
		}
		return call.NewLayout(j, pending, r.Arguments, r.Winners != "")
	})
}

// prepareCall returns the one job of a CallRequest, which it has submitted.
func (c *command) prepareCall(r CallRequest) (*experiment.Experiment, *job.Pending, error) {
	in, err := c.readCalled(r)
	if err != nil {
		return nil, nil, err
	}
	var tuned *result.File
	if r.Winners != "" {
		if tuned, err = result.Read(c.Workspace, r.Winners); err != nil {
			return nil, nil, err
		}
	}
	backend, err := c.backendFor(in, r.TrialOptions, executor.Options{})
	if err != nil {
		return nil, nil, err
	}
	x := experiment.New(backend, in.Request, c.listen)
	problem, params, err := call.Pick(c.ctx, x, tuned, r.Winners)
	if err == nil && r.Function == nil {
		x.Spec, err = function.UseArguments(in.Spec, x.Device, problem, params, r.Arguments)
	}
	if err != nil {
		return nil, nil, err
	} else if x.Spec.Launches[0].Python != nil || x.Spec.FirstCall() != nil {
		return nil, nil, blame.Input.Errorf("%s launches through host code or Python, and only a launch with kernel, grid and args can be called", in.Spec.Path)
	}
	pending, err := x.NewJob(problem, params)
	if err != nil {
		return nil, nil, err
	}
	x.Submit(pending)
	if _, _, err := pending.Wait(c.ctx); pending.IsSpecError(err) {
		return nil, nil, err
	}
	return x, pending, nil
}

func (c *command) readCalled(r CallRequest) (*input, error) {
	if r.Function != nil {
		return c.readTarget(Target{Spec: r.Spec, Function: r.Function, Arguments: r.Arguments}, r.TrialOptions, nil)
	}
	in, err := c.readSpec(r.Spec, r.TrialOptions, Counts{}, nil)
	if err != nil {
		return nil, err
	}
	problem, err := function.ProblemOf(in.Spec, r.Arguments)
	in.Pins = append(problem, in.Pins...)
	return in, err
}
