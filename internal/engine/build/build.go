// Package build compiles every configuration of a spec into a bundle, and opens a bundle again.
package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/device/gpu"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/setup"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"
)

// architectures are those before Blackwell. A later one is for its compiler to judge.
var architectures = []int{50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90}

// Card stands in for a card of this architecture or, for "", of the first GPU's. Only the latter has a Driver.
// Nothing that is compiled may rest on the rest of its facts.
func Card(arch string) (device.Info, error) {
	card := cpu.Describe(cpu.DefaultCC)
	if cc, named := device.ParseArch(arch); named {
		card.CC = cc
		if card.CC < 100 && !slices.Contains(architectures, card.CC) {
			return card, blame.Input.Errorf("--arch %s: there is no such architecture; `kerf doctor` on the GPU's machine shows the card's", arch)
		}
	} else if arch != "" {
		return card, blame.Input.Errorf("--arch %s: write one architecture, such as sm_90", arch)
	} else if here, err := gpu.Describe(0); err == nil {
		card.CC, card.Driver = here.CC, here.Driver
	} else {
		return card, blame.Input.Errorf("with no GPU here, kerf build needs --arch, such as sm_90; `kerf doctor` on the GPU's machine shows it")
	}
	card.Kind, card.Arch = device.KindCUDA, fmt.Sprint("sm_", card.CC)
	card.Name = card.Arch
	return card, nil
}

// Request is a bundle to write.
type Request struct {
	experiment.Request
	Path  string
	Card  device.Info
	Facts space.Point // about the card, from --set
	// SpecText is the spec's file. Space is the path of any search-space file, and SpaceText that file.
	SpecText, Space, SpaceText string
	Backend                    string
	Options                    []string // from -I and -D

	Pool           *compile.Pool
	CompileTimeout time.Duration
}

// Write compiles for the card and, if that can stand in for it, for the emulator. The reply lists the configurations that failed.
func (r Request) Write(ctx context.Context, listen event.Listener) (*report.Built, error) {
	w := r.Spec.Workspace
	here, _ := gpu.Describe(0)
	kit, err := r.findToolkit(here)
	if err != nil {
		return nil, err
	}
	to, err := bundle.Create(w, r.Path)
	if err != nil {
		return nil, err
	}
	defer to.Discard()
	to.CC, to.CUDA, to.Spec, to.Space, to.Backend, to.Pins, to.Facts = r.Card.CC, kit.Major, r.Spec.Path, r.Space, r.Backend, r.Pins, r.Facts
	to.Options = r.Options

	built := &report.Built{Format: result.Format, Bundle: r.Path, Arch: r.Card.Arch}
	built.Failed, err = r.compileFor(ctx, r.Card, kit, to, func(e event.Event) {
		if planned, is := e.(event.Planned); is {
			built.Configurations = planned.Trials
		}
		listen(e)
	})
	if err == nil && slices.Contains(cpu.Architectures(), r.Card.CC) {
		// A spec that only a card can satisfy still makes a bundle.
		if _, err = r.compileFor(ctx, cpu.Describe(r.Card.CC), kit, to, listen); err != nil && blame.Of(err) != blame.Environment {
			listen(event.Note{Text: "the bundle will not run on the emulator: " + err.Error()})
			err = nil
		}
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return built, err
	}
	if here.CC == r.Card.CC && here.DriverMajor() < to.CUDA {
		listen(event.Note{Text: fmt.Sprintf("the bundle needs a driver for CUDA %d, so it will not run on this machine's, which supports %s", to.CUDA, here.Driver)})
	}
	built.Compilers, built.Emulator = to.Compilers, to.Targets[device.KindCPU] != nil
	built.Bytes, err = to.Finish(r.SpecText, r.SpaceText)
	return built, err
}

// findToolkit prefers one whose code runs on the card here, if the bundle is for such a card. Only --arch allows another.
func (r Request) findToolkit(here device.Info) (*toolkit.Toolkit, error) {
	w := r.Spec.Workspace
	if here.CC == r.Card.CC {
		if kit, err := toolkit.Find(w, setup.NeedOf(here)); err == nil || r.Card.Driver != "" {
			return kit, err
		}
	}
	kit, err := toolkit.Find(w, toolkit.Need{CC: r.Card.CC})
	if other, _ := toolkit.Find(w, toolkit.Need{}); err != nil && other != nil {
		return nil, blame.Environment.Errorf("CUDA %s cannot compile for %s: set CUDA_HOME to a toolkit that can", other.Version(), r.Card.Arch)
	}
	return kit, err
}

// compileFor returns the configurations that failed.
func (r Request) compileFor(ctx context.Context, dev device.Info, kit *toolkit.Toolkit, to *bundle.Writer, listen event.Listener) ([]*result.Result, error) {
	w := r.Spec.Workspace
	compiler, err := compile.New(w, r.Pool, kit, compile.TargetOf(dev), r.CompileTimeout)
	if err != nil {
		return nil, err
	}
	listen(event.Started{Title: r.Spec.Path + " for " + dev.Name, Device: &dev})
	found, err := pack(ctx, dev, job.NewSources(compiler, job.NewToolbox(compiler)), r.Request, to, listen)
	if to.Host != "" && compiler.TileToolkit(w) != nil {
		to.CUDA = max(to.CUDA, compiler.TileToolkit(w).Major)
	}
	if err := compiler.Close(); err != nil {
		listen(event.Note{Text: err.Error()})
	}
	return found.Results, err
}
