package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/bundle"
	"kerf/internal/engine/build"
	"kerf/internal/engine/event"
	"kerf/internal/engine/overwrite"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/spec"
	"kerf/internal/spec/load"
)

// BuildRequest asks for a bundle. Each field stands for the flag of its name.
type BuildRequest struct {
	workspace.Workspace
	CodeOptions
	Spec string `json:"spec"`
	Arch string `json:"arch,omitempty"`
	Out  string `json:"out,omitempty"`
}

// Build compiles every configuration into a bundle. It sends a Started and a Planned for each device that it compiles for.
func (e *Engine) Build(ctx context.Context, r BuildRequest, listen event.Listener) (*report.Built, error) {
	built, err := perform(ctx, e, r.Workspace, listen, func(c *command) (*report.Built, error) { return c.build(r) })
	if err != nil {
		built = cmp.Or(built, &report.Built{Format: result.Format, Failed: []*result.Result{}})
		built.Failure = Describe(err)
	}
	return built, err
}

func (c *command) build(r BuildRequest) (*report.Built, error) {
	card, err := build.Card(r.Arch)
	if err := cmp.Or(err, r.check()); err != nil {
		return nil, err
	}
	b := build.Request{Card: card, Space: r.Space, Backend: r.Backend, Pool: &c.pool, CompileTimeout: r.compileTimeout()}
	var settings []string
	if b.Facts, settings, err = spec.PinFacts(&b.Card, r.Set); err != nil {
		return nil, err
	}
	path, err := load.Find(c.Workspace, r.Spec)
	if err != nil {
		return nil, err
	}
	b.Path = cmp.Or(r.Out, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))+bundle.Extension)
	if filepath.Ext(path) == bundle.Extension {
		return nil, blame.Input.Errorf("%s is a bundle already: kerf build takes a spec", path)
	} else if filepath.Ext(b.Path) != bundle.Extension {
		return nil, blame.Input.Errorf("--out %s: a bundle's name ends in %s", b.Path, bundle.Extension)
	}
	if b.Spec, err = load.Spec(c.Workspace, path); err == nil {
		b.SpecText, err = textfile.Read(c.Workspace, path)
	}
	if err := cmp.Or(err, overwrite.Refuse(c.Workspace, "--out", b.Path, path, r.Space)); err != nil {
		return nil, err
	}
	if call := b.Spec.FirstCall(); call != nil {
		return nil, call.Call.Pos.Errorf("a bundle cannot hold a call, since host code is built and run on the machine that times it: " +
			"write this launch with kernel, grid, block and args, or have `kerf capture` write it")
	}
	if function := b.Spec.FirstPython(); function != nil {
		return nil, function.Pos.Errorf("a bundle cannot hold a Python function: give the right answer as expect_file, and leave rivals out")
	}
	b.Spec.UseCompiler(r.Backend)
	if b.Options, err = c.useCompilerOptions(b.Spec, r.CodeOptions); err != nil {
		return nil, err
	}
	if b.SpaceText, err = c.useSpaceFile(b.Spec, r.Space); err != nil {
		return nil, err
	}
	if b.Pins, err = b.Spec.Pins(settings); err != nil {
		return nil, err
	}
	b.Reads = overwrite.Guard(c.Workspace, "--out", b.Path, c.abort, nil)
	return b.Write(c.ctx, c.listen)
}
