package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/textfile"
	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/device/gpu"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/spec"
	"kerf/internal/trial/job"

	"github.com/spf13/cobra"
)

type buildFlags struct {
	trialFlags
	arch string
}

func buildCommand(c *console) *cobra.Command {
	f := buildFlags{trialFlags: defaultTrialFlags()}
	command := &cobra.Command{
		Use:   "build SPEC",
		Short: "Compile every configuration into a bundle, which runs with only a driver",
		Long: "Compile every configuration into one file, with its data and kerf's own kernels. That needs no GPU,\n" +
			"and `kerf run` and `kerf tune` take the file in place of the spec, with no compiler.",
		Example: "  kerf build examples/stencil --arch sm_90 --out stencil.kerf\n  kerf tune stencil.kerf",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("kerf build takes one spec, and was given %d", len(args))
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return c.build(command.Context(), &f, args[0]) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.arch, "arch", "", "the card's architecture, such as sm_90 (default: the first GPU's)")
	flags.StringVar(&f.out, "out", "", "the bundle's `FILE` (default: the spec's name, ending in "+bundle.Extension+")")
	f.declareSpace(command)
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.Var(&f.compileTimeout, "compile-timeout", "the limit of each compile")
	flags.BoolVar(&f.verbose, "verbose", false, "show the compiler's whole log")
	return command
}

var (
	archName = regexp.MustCompile(`^(?:sm_)?([1-9]\d\d?)a?$`)
	// architectures are those before Blackwell. A later one is for its compiler to judge.
	architectures = []int{50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90}
)

// card stands in for the one to come. Nothing that is compiled may rest on the rest of its facts.
func (f *buildFlags) card() (device.Info, error) {
	card := cpu.Describe()
	if match := archName.FindStringSubmatch(f.arch); match != nil {
		card.CC, _ = strconv.Atoi(match[1])
		if card.CC < 100 && !slices.Contains(architectures, card.CC) {
			return card, blame.Input.Errorf("--arch %s: there is no such architecture; `kerf doctor` on the GPU's machine shows the card's", f.arch)
		}
	} else if f.arch != "" {
		return card, blame.Input.Errorf("--arch %s: write one architecture, such as sm_90", f.arch)
	} else if here, err := gpu.Describe(0); err == nil {
		card.CC = here.CC
	} else {
		return card, blame.Input.Errorf("with no GPU here, kerf build needs --arch, such as sm_90; `kerf doctor` on the GPU's machine shows it")
	}
	card.Kind, card.Arch = device.KindCUDA, fmt.Sprint("sm_", card.CC)
	card.Name = card.Arch
	return card, nil
}

// read returns the spec and its text, and settles the bundle's name.
func (f *buildFlags) read(path string) (s *spec.Spec, text string, err error) {
	if path, err = specIn(path); err != nil {
		return nil, "", err
	}
	if f.out == "" {
		f.out = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) + bundle.Extension
	}
	if filepath.Ext(path) == bundle.Extension {
		return nil, "", blame.Input.Errorf("%s is a bundle already: kerf build takes a spec", path)
	} else if filepath.Ext(f.out) != bundle.Extension {
		return nil, "", blame.Input.Errorf("--out %s: a bundle's name ends in %s", f.out, bundle.Extension)
	}
	if s, err = spec.Read(path); err == nil {
		text, err = textfile.Read(path)
	}
	return s, text, err
}

func (c *console) build(ctx context.Context, f *buildFlags, path string) error {
	card, err := f.card()
	if err != nil {
		return err
	}
	facts, settings, err := spec.PinFacts(&card, f.set)
	if err != nil {
		return err
	}
	s, specText, err := f.read(path)
	if err != nil {
		return err
	}
	if err := refuseOverwrite("--out", f.out, s.Path, f.space); err != nil {
		return err
	}
	spaceText, err := f.override(s)
	if err != nil {
		return err
	}
	pins, err := s.Pins(settings)
	if err != nil {
		return err
	}
	kit, err := toolkit.Find(toolkit.Need{CC: card.CC})
	if other, _ := toolkit.Find(toolkit.Need{}); err != nil && other != nil {
		return blame.Environment.Errorf("CUDA %s cannot compile for %s: set CUDA_HOME to a toolkit that can", other.Version(), card.Arch)
	} else if err != nil {
		return err
	}
	to, err := bundle.Create(f.out)
	if err != nil {
		return err
	}
	defer to.Discard()
	to.CC, to.CUDA, to.Spec, to.Space, to.Backend, to.Pins, to.Facts = card.CC, kit.Major, s.Path, f.space, string(f.backend), pins, facts

	request, o := tune.Request{Spec: s, Pins: pins, Reads: c.protect("--out", f.out, nil)}, &buildObserver{observer: observer{console: c}}
	found, err := c.buildFor(ctx, f, card, kit, request, to, o)
	built := report.Built{Format: result.Format, Bundle: f.out, Arch: card.Arch, Configurations: o.trials, Failed: found}
	if emulator := cpu.Describe(); err == nil && card.CC == emulator.CC {
		// A spec that only a card can satisfy still makes a bundle.
		if _, err = c.buildFor(ctx, f, emulator, kit, request, to, o); err != nil && blame.Of(err) != blame.Environment {
			c.note("the bundle will not run on the emulator: " + err.Error())
			err = nil
		}
	}
	err = cmp.Or(err, ctx.Err())
	if err == nil {
		built.Compilers, built.Emulator = to.Compilers, to.Targets[device.KindCPU] != nil
		built.Bytes, err = to.Finish(specText, spaceText)
	}
	if !f.json {
		built.Write(c.text(false, f.verbose))
	} else if err == nil || len(found) > 0 {
		err = errors.Join(err, result.NewEncoder(c.stdout).Encode(built))
	}
	return err
}

// buildFor returns the configurations that failed.
func (c *console) buildFor(ctx context.Context, f *buildFlags, dev device.Info, kit *toolkit.Toolkit, request tune.Request, to *bundle.Writer, o *buildObserver) ([]*result.Result, error) {
	compiler, err := compile.New(&c.labs.pool, kit, compile.TargetOf(dev), time.Duration(f.compileTimeout))
	if err != nil {
		return nil, err
	}
	o.target = dev.Name
	found, err := tune.Build(ctx, tune.Lab{Device: dev, Compiler: compiler, Toolbox: job.NewToolbox(compiler)}, request, to, o)
	o.progress.Clear()
	if to.Host != "" && compiler.TileToolkit() != nil {
		to.CUDA = max(to.CUDA, compiler.TileToolkit().Major)
	}
	if err := compiler.Close(); err != nil {
		o.Note(err.Error())
	}
	return found.Results, err
}

// buildObserver shows the progress for one target after another.
type buildObserver struct {
	observer
	target string
	trials int // of the latest target
}

func (o *buildObserver) Planned(_, trials, _ int) {
	fmt.Fprintf(o.stderr, "compiling %s for %s\n", human.Of(trials, "configuration"), o.target)
	o.trials, o.progress = trials, report.NewProgress(o.stderr, o.terminal, trials, 0)
}

func (o *buildObserver) Tried(r *result.Result) { o.progress.Step(r.Status.Passed()) }
