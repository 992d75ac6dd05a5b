package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/compile/bundle"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/spec"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type compareFlags struct {
	runFlags
	sets      [2][]string
	tolerated *float64 // how much slower B may be, as a share
}

func compareCommand(c *console) *cobra.Command {
	f := compareFlags{runFlags: runFlags{trialFlags: defaultTrialFlags(), format: textFormat}}
	bare := f.flagSet()
	command := &cobra.Command{
		Use:   "compare A B",
		Short: "Say whether B is faster than A",
		Long: "Say whether B is faster than A. Two specs or .cu files are checked, and timed in turns in one process.\n" +
			"Two result files are compared by each problem's winner.",
		Example: "  kerf compare old.toml new.toml --fail-slower 3%\n  kerf compare examples/relu examples/relu --set-b BLOCK=512\n  kerf compare before.jsonl after.jsonl",
		RunE: func(command *cobra.Command, args []string) error {
			if f.helpAll {
				return command.Help()
			} else if len(args) != 2 {
				return blame.Input.Errorf("kerf compare takes two specs, kernel files or result files, and was given %d", len(args))
			}
			o := &observer{console: c, json: f.json}
			found, err := f.compare(command, bare, [2]string(args), o)
			if found == nil {
				return err
			}
			if !f.json && len(found.Comparisons) > 0 {
				fmt.Fprintf(c.stdout, "A: %s, B: %s, on %s\n", args[0], args[1], found.Device.Name)
				c.text(false, f.verbose).Comparisons(found.Comparisons)
			}
			if err := o.conclude(found, err); err != nil {
				return err
			}
			return f.judge(found.Comparisons)
		},
	}
	f.declare(command)
	flags := command.Flags()
	flags.StringArrayVar(&f.sets[0], "set-a", nil, "as --set, for A alone: `NAME=VALUE`")
	flags.StringArrayVar(&f.sets[1], "set-b", nil, "as --set, for B alone: `NAME=VALUE`")
	flags.Func("fail-slower", "exit with 1 if B is slower by more than this `PERCENT`, such as 3%", func(text string) error {
		percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
		f.tolerated = new(percent / 100)
		if err != nil || !(percent >= 0) {
			return errors.New("write a percentage, such as 3%")
		}
		return nil
	})
	f.declareBare(command, bare)
	return command
}

func (f *compareFlags) compare(command *cobra.Command, bare *pflag.FlagSet, paths [2]string, o *observer) (*result.Report, error) {
	var files [2]*result.File
	for side, path := range paths {
		var err error
		if files[side], err = resultsIn(path); err != nil {
			return nil, err
		}
	}
	switch {
	case (files[0] == nil) != (files[1] == nil):
		return nil, blame.Input.Errorf("only one of %s and %s is a result file: write the other's results with --out first", paths[0], paths[1])
	case files[0] == nil:
		return f.compareKernels(command, bare, paths, o)
	}
	var idle string
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"json", "fail-slower", "verbose"}, flag.Name) {
			idle = flag.Name
		}
	})
	if idle != "" {
		return nil, blame.Input.Errorf("--%s is for kernels that are run, and these are result files", idle)
	}
	return tune.CompareFiles(files, paths, o)
}

// resultsIn returns nil for what is to be run.
func resultsIn(path string) (*result.File, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if info, err := os.Stat(path); err == nil && info.IsDir() || isKernelFile(path) || extension == ".toml" || extension == bundle.Extension {
		return nil, nil
	}
	file, err := result.Read(path)
	if err != nil && extension == ".json" {
		if _, specErr := spec.Read(path); specErr == nil {
			return nil, nil
		} else if specErr.Error() != err.Error() {
			return nil, blame.Input.Errorf("%v; nor is it a T1 file: %v", err, specErr)
		}
	}
	return file, err
}

func (f *compareFlags) compareKernels(command *cobra.Command, bare *pflag.FlagSet, paths [2]string, o *observer) (*result.Report, error) {
	if err := refuseRunsOwn(command, "reuse-cubin"); err != nil {
		return nil, err
	}
	var sides [2]tune.Side
	unused := slices.Clone(f.set)
	for i, path := range paths {
		own := f.runFlags
		own.set = slices.Concat(f.set, f.sets[i])
		if err := own.settle(command, bare, []string{path}); err != nil {
			return nil, err
		}
		var err error
		if sides[i], unused, err = f.side(command.Context(), o.console, &own, i, path, unused); err != nil {
			return nil, err
		}
	}
	if _, err := sides[0].Spec.Pins(unused); err != nil {
		return nil, err
	}
	if f.tolerated != nil && sides[0].Device.Emulated() {
		return nil, blame.Environment.Errorf("--fail-slower needs times, and the emulator keeps none: run it on a GPU")
	}
	return tune.Compare(command.Context(), sides[0], sides[1], o)
}

// side reads one. A --set is for whichever has its name, and is taken from unused if this one does.
func (f *compareFlags) side(ctx context.Context, c *console, own *runFlags, index int, path string, unused []string) (side tune.Side, left []string, err error) {
	own.set, own.Runs, own.Apart = f.sets[index], spec.Adaptive, false
	if side.Request, err = c.runRequest(own, []string{path}, nil); err != nil {
		return side, nil, err
	}
	own.set, side.Compiled = nil, nil
	for _, setting := range f.set {
		if _, err := side.Spec.Pins([]string{setting}); err == nil {
			own.set, unused = append(own.set, setting), slices.DeleteFunc(unused, func(s string) bool { return s == setting })
		}
	}
	own.set = append(own.set, f.sets[index]...)
	if side.Pins, err = own.pins(side.Spec); err != nil {
		return side, nil, err
	}
	if index > 0 && own.device == "" {
		own.device = c.labs.open[0].rig.Choice.String() // and its note has been given
	}
	l, err := c.labs.get(ctx, c, &own.trialFlags)
	if err == nil {
		side.Lab = l.Lab
	}
	return side, unused, err
}

// judge gives the exit status.
func (f *compareFlags) judge(comparisons []*result.Comparison) error {
	for _, c := range comparisons {
		if !c.A.Status.Passed() || !c.B.Status.Passed() {
			return exitStatus(blame.Kernel)
		}
	}
	for _, c := range comparisons {
		where := ""
		if len(c.Problem) > 0 {
			where = " with " + c.Problem.String()
		}
		switch {
		case f.tolerated == nil:
		case c.Ratio == nil:
			return blame.Input.Errorf("--fail-slower needs times, and there are none%s", where)
		case c.Verdict == result.Slower && c.Ratio.Median > 1+*f.tolerated:
			return blame.Kernel.Errorf("B is %.1f%% slower%s, and --fail-slower allows %g%%", 100*(c.Ratio.Median-1), where, float32(100**f.tolerated))
		}
	}
	return nil
}
