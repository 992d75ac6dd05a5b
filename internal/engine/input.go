package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/base/textfile"
	"kerf/internal/compile/bundle"
	"kerf/internal/engine/build"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/overwrite"
	"kerf/internal/engine/program"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/function"
	"kerf/internal/spec/load"
	"kerf/internal/spec/quickrun"
	"kerf/internal/spec/searchspace"
	"kerf/internal/trial"
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
)

// input is what a command runs: a spec file, a bundle or a bare kernel, with the request's options applied.
type input struct {
	experiment.Request
	bundle *bundle.Bundle // nil unless the spec came out of one
}

func (c *command) newInput(o TrialOptions, reads func(...string)) *input {
	return &input{Request: experiment.Request{
		BestPath: o.Best, Out: o.Out, Fresh: o.Fresh, Timeout: time.Duration(cmp.Or(o.Timeout, DefaultTimeout)),
		Reads: overwrite.Guard(c.Workspace, "--out", o.Out, c.abort, reads),
	}}
}

// readSpec reads a spec file, a T1 file, a bundle, or a folder's spec. reads, if it is not nil, learns of each file.
func (c *command) readSpec(path string, o TrialOptions, counts Counts, reads func(...string)) (*input, error) {
	if path == "" {
		return nil, blame.Input.Errorf("the request names no spec")
	}
	path, err := load.Find(c.Workspace, path)
	inputs := []string{path, o.Space}
	if o.Fresh {
		inputs = append(inputs, o.Best) // otherwise its results are kept
	}
	if err := cmp.Or(err, o.check(), overwrite.Refuse(c.Workspace, "--out", o.Out, inputs...)); err != nil {
		return nil, err
	}
	if reads != nil {
		reads(path, o.Best, o.Space)
	}
	in := c.newInput(o, reads)
	if filepath.Ext(path) == bundle.Extension {
		in.bundle, in.Spec, err = build.Open(c.Workspace, path, o.Backend)
		in.Bundle = path
	} else {
		in.Spec, err = load.Spec(c.Workspace, path)
	}
	if err != nil {
		return nil, err
	}
	if in.bundle != nil && len(o.Include)+len(o.Define) > 0 {
		return nil, blame.Input.Errorf("%s is compiled already: give -I and -D to `kerf build`", path)
	}
	return in, c.applyOptions(in, o, counts)
}

func (c *command) applyOptions(in *input, o TrialOptions, counts Counts) (err error) {
	in.Spec.UseCompiler(o.Backend)
	in.Spec.AllowMore(o.Allow)
	if _, err := c.useCompilerOptions(in.Spec, o.CodeOptions); err != nil {
		return err
	}
	counts.apply(in.Spec)
	if _, err := c.useSpaceFile(in.Spec, o.Space); err != nil {
		return err
	}
	if err := in.pin(o.Set); err != nil || o.Best == "" {
		return err
	}
	if in.Best, err = result.Read(c.Workspace, o.Best); err != nil {
		return err
	}
	c.note(in.Best.Loss)
	if tuned := in.Best.FileDigest(); tuned != "" && tuned != in.Spec.FileDigest() {
		c.note(fmt.Sprintf("%s comes from another spec, or from this one before a change (%s), so its winners may not be the best for %s",
			o.Best, cmp.Or(in.Best.Spec, "a recording"), in.Spec.Path))
	}
	return nil
}

// useSpaceFile applies --space, unless path is "". It returns the file's text.
func (c *command) useSpaceFile(s *spec.Spec, path string) (text string, err error) {
	if path == "" {
		return "", nil
	}
	if text, err = textfile.Read(c.Workspace, path); err != nil {
		return "", blame.Input.Errorf("--space: %w", err)
	}
	return text, searchspace.Apply(s, path, text)
}

// pin reads --set, and gives the spec its seed. A bundle's own pins yield to --set, and its parameters to --best.
func (in *input) pin(settings []string) (err error) {
	if in.Pins, err = in.Spec.Pins(settings); err != nil {
		return err
	}
	if in.bundle != nil {
		for _, built := range in.bundle.Pins {
			if _, set := in.Pins.Get(built.Name); !set && (in.BestPath == "" || !slices.Contains(in.Spec.ParamNamesOfAll(), built.Name)) {
				in.Pins = append(in.Pins, built)
			}
		}
	}
	in.Spec.UseSeed(in.Pins)
	return nil
}

// readKernel makes the spec of a bare kernel.
func (c *command) readKernel(k quickrun.Kernel, o TrialOptions, reads func(...string)) (*input, error) {
	if reads != nil {
		reads(k.Path, k.Load, k.Reference)
	}
	// A raw dump may update the file that C was loaded from.
	inputs := []string{k.Path, k.Reference}
	if k.DumpFormat != quickrun.DumpRaw {
		inputs = append(inputs, k.Load)
	}
	switch {
	case o.Set != nil || o.Best != "":
		return nil, blame.Input.Errorf("--set and --best are for a spec; give a .cu file its macros with -D NAME=VALUE or -H '#define NAME VALUE'")
	case o.Space != "":
		return nil, blame.Input.Errorf("--space is for a spec, since a .cu file has no parameters")
	case outfile.Same(c.Workspace, k.Dump, o.Out):
		return nil, blame.Input.Errorf("--dump-c and --out both name %s: give each a file of its own", o.Out)
	}
	s, err := k.Spec(c.Workspace)
	if err := cmp.Or(o.check(), err, overwrite.Refuse(c.Workspace, "--dump-c", k.Dump, inputs...)); err != nil {
		return nil, err
	}
	s.UseCompiler(o.Backend)
	s.AllowMore(o.Allow)
	if _, err := c.useCompilerOptions(s, o.CodeOptions); err != nil {
		return nil, err
	}
	o.Timeout = cmp.Or(o.Timeout, noTimeout)
	in := c.newInput(o, reads)
	in.Spec, in.Convention = s, job.QuickRun{Header: k.Header, Exercise: trial.NewQuickRun(c.Workspace, k.Routine)}
	if !outfile.Same(c.Workspace, k.Dump, k.Load) {
		in.Reads = overwrite.Guard(c.Workspace, "--dump-c", k.Dump, c.abort, in.Reads)
	}
	return in, nil
}

// readFunction makes the spec of a kernel and its arguments.
func (c *command) readFunction(f *function.Function, arguments []function.Argument, o TrialOptions, counts Counts) (in *input, err error) {
	in = c.newInput(o, nil)
	if in.Spec, err = f.ToSpec(c.Workspace, arguments); err != nil {
		return nil, err
	}
	in.Convention = job.Strict{}
	if in.Function, err = json.Marshal(function.Stored{Function: *f, Dir: c.Abs("."), Files: c.Files}); err != nil {
		return nil, err
	}
	return in, cmp.Or(o.check(), c.applyOptions(in, o, counts))
}

// Target is what to run. It has one of Spec, Kernel, Function and Program.
type Target struct {
	// Spec is the path of a spec, a T1 file, a bundle, or a folder that holds a spec.
	Spec     string             `json:"spec,omitempty"`
	Kernel   *quickrun.Kernel   `json:"kernel,omitempty"`
	Function *function.Function `json:"function,omitempty"`
	// Arguments go with a Function.
	Arguments []function.Argument `json:"arguments,omitempty"`
	// Program is for Run and Diagnose.
	Program *program.Program `json:"program,omitempty"`
}

func (c *command) readTarget(t Target, o TrialOptions, reads func(...string)) (*input, error) {
	switch {
	case t.Program != nil:
		return nil, blame.Input.Errorf("only run, diagnose and capture take a whole program")
	case t.Function != nil && (t.Kernel != nil || t.Spec != "") || t.Function == nil && t.Arguments != nil:
		return nil, blame.Input.Errorf("a function takes the place of a spec or a bare kernel, and only a function has arguments")
	case t.Function != nil:
		return c.readFunction(t.Function, t.Arguments, o, Counts{})
	case t.Kernel != nil && t.Spec != "":
		return nil, blame.Input.Errorf("the request has both a spec and a bare kernel: keep one")
	case t.Kernel != nil:
		return c.readKernel(*t.Kernel, o, reads)
	}
	return c.readSpec(t.Spec, o, Counts{}, reads)
}

// backendFor opens the device, with whichever Code suits the input.
func (c *command) backendFor(in *input, o TrialOptions, options executor.Options) (experiment.Backend, error) {
	if in.bundle != nil {
		return c.bundledBackend(o, options, in.bundle)
	}
	backend, _, err := c.compilingBackend(o, options)
	return backend, err
}

// start announces what is about to run.
func (c *command) start(in *input, backend experiment.Backend) {
	c.listen(event.Started{Title: in.Spec.Path + " on " + backend.Device.Name, Device: &backend.Device})
}
