package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/engine/overwrite"
	"kerf/internal/engine/starter"
	"kerf/internal/trial/executor"
)

// InitRequest asks for a first spec for a source, or else for an example. Each field stands for the flag of its name.
type InitRequest struct {
	workspace.Workspace
	Source  string   `json:"source,omitempty"`
	Kernel  string   `json:"kernel,omitempty"`
	Example string   `json:"example,omitempty"`
	Include []string `json:"include,omitempty"`
	Define  []string `json:"define,omitempty"`
	Out     string   `json:"out,omitempty"`
	Force   bool     `json:"force,omitempty"`
}

// Initialized says what Init wrote.
type Initialized struct {
	Written []string `json:"written"`
	Kernel  string   `json:"kernel,omitempty"` // that the spec is for
	// Next says what to do with it.
	Next string `json:"next"`
}

// ExampleNames lists the built-in examples.
func ExampleNames() []string { return starter.ExampleNames() }

// Init writes a spec or an example.
func (e *Engine) Init(ctx context.Context, r InitRequest, listen event.Listener) (*Initialized, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*Initialized, error) {
		if r.Source != "" {
			return c.writeSpec(r)
		}
		written, next, err := starter.WriteExample(c.Workspace, r.Example, cmp.Or(r.Out, r.Example), r.Force)
		if err != nil {
			return nil, err
		}
		return &Initialized{Written: written, Next: next}, nil
	})
}

func (c *command) writeSpec(r InitRequest) (*Initialized, error) {
	out := cmp.Or(r.Out, strings.TrimSuffix(r.Source, filepath.Ext(r.Source))+".toml")
	if filepath.Ext(out) != ".toml" {
		return nil, blame.Input.Errorf("--out %s: a spec's name ends in .toml", out)
	}
	sources := overwrite.SourceFiles(c.Workspace, r.Source, nil)
	if err := cmp.Or(starter.RefuseExisting(c.Workspace, out, r.Force), overwrite.Refuse(c.Workspace, "--out", out, sources...)); err != nil {
		return nil, err
	}
	options, err := c.compilerOptions(CodeOptions{Include: r.Include, Define: r.Define}, filepath.Dir(out))
	if err != nil {
		return nil, err
	}
	// Only the emulator sees every stray access.
	backend, code, err := c.compilingBackend(TrialOptions{Device: device.KindCPU}, executor.Options{})
	if err != nil {
		return nil, err
	}
	guessed, err := starter.Write(c.ctx, backend, code, starter.Request{Workspace: c.Workspace, Source: r.Source, Spec: out, Kernel: r.Kernel, Options: options})
	if err == nil {
		err = outfile.Write(c.Workspace, out, []byte(guessed.Text))
	}
	if err != nil {
		return nil, err
	}
	if len(guessed.Others) > 0 {
		c.note("--kernel picks another of the file's kernels: " + strings.Join(guessed.Others, ", "))
	}
	if guessed.TensorMaps != nil {
		c.note(fmt.Sprintf("the spec needs an entry of [tensor_maps] for %s: kerf init does not read them from host code", strings.Join(guessed.TensorMaps, " and ")))
	}
	if guessed.Race != "" {
		c.note("the spec allows races on global memory, since its guesses give one: " + guessed.Race)
	}
	if tried := guessed.Result; !tried.Status.Passed() {
		c.note(fmt.Sprintf("the guesses could not be shown to run, so check them with care: %s: %s", tried.Status, tried.Message))
	} else if guessed.Idle {
		c.note("the kernel wrote nothing with any of the guesses, so check them with care")
	}
	return &Initialized{Written: []string{out}, Kernel: guessed.Kernel, Next: "check its guesses, give the right answer, and kerf run " + out}, nil
}
