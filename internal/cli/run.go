package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/cli/watch"
	"kerf/internal/device/deny"
	"kerf/internal/device/profiler"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/trial/executor"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	textFormat     = "text"
	quickRunFormat = "quickrun"
	// forever is the time limit of a kernel file, whose flags say how long it runs.
	forever = duration(math.MaxInt64)
)

type runFlags struct {
	trialFlags
	bareFlags
	format                   string
	watch, noServer, helpAll bool
	isBare                   bool
}

func runCommand(c *console) *cobra.Command {
	f := runFlags{trialFlags: defaultTrialFlags()}
	bare := f.flagSet()
	command := &cobra.Command{
		Use:   "run SPEC | FILE.cu",
		Short: "Check and time one configuration on each problem, or a bare kernel",
		Long: "With a spec, check and time one configuration on each problem: the first valid one, unless --set or --best picks another.\n" +
			"With a .cu file, launch kernel(A, B, C, int, int, int) as QuickRunCUDA does, with its flags; --help-all lists them.",
		Example: "  kerf run examples/relu --set BLOCK=256 --set n=2**20\n  kerf run examples/bare/copy.cu -t 256 -b 1024 -T auto --watch",
		RunE: func(command *cobra.Command, args []string) error {
			if f.helpAll {
				return command.Help()
			}
			if err := f.settle(command, bare, args); err != nil {
				return err
			}
			return c.run(command.Context(), &f, args)
		},
	}
	f.declare(command)
	flags := command.Flags()
	flags.BoolVar(&f.watch, "watch", false, "run again whenever the spec, the source or a file that they use is saved")
	flags.BoolVar(&f.noServer, "no-server", false, "run in this process, even if a server is up")
	flags.StringVar(&f.format, "format", textFormat, "text, or quickrun for QuickRunCUDA's output")
	f.declareBare(command, bare)
	return command
}

// declareBare adds the flags of a bare kernel, which the help leaves out unless asked.
func (f *runFlags) declareBare(command *cobra.Command, bare *pflag.FlagSet) {
	flags := command.Flags()
	flags.BoolVar(&f.helpAll, "help-all", false, "also show the flags of a bare kernel")
	flags.AddFlagSet(bare)
	showHelp := command.HelpFunc()
	command.SetHelpFunc(func(command *cobra.Command, args []string) {
		bare.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !f.helpAll && f.format != quickRunFormat })
		showHelp(command, args)
	})
}

func isKernelFile(path string) bool {
	return slices.Contains([]string{".cu", ".cuh", ".cpp", ".ptx", ".cubin"}, filepath.Ext(path))
}

// refuseRunsOwn is for a command that takes a bare kernel's flags, but none that does more than describe the launch.
func refuseRunsOwn(command *cobra.Command, more ...string) error {
	for _, name := range append(more, "server", "clock-speed", "dump-c") {
		if command.Flags().Changed(name) {
			return blame.Input.Errorf("--%s is for kerf run", name)
		}
	}
	return nil
}

// settle tells a spec from a bare kernel, and refuses the other's flags.
func (f *runFlags) settle(command *cobra.Command, bare *pflag.FlagSet, args []string) error {
	given := ""
	bare.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			given = "--" + flag.Name
		}
	})
	if len(args) > 0 {
		f.isBare = isKernelFile(args[0])
	} else {
		_, err := os.Stat(defaultKernel)
		f.isBare = given != "" || err == nil
	}
	isSpec := len(args) > 0 && filepath.Ext(args[0]) == ".toml"
	f.isBare = f.isBare || f.format == quickRunFormat && !isSpec
	switch {
	case f.format != textFormat && f.format != quickRunFormat:
		return blame.Input.Errorf("--format %s: it takes text or quickrun", f.format)
	case len(args) > 1 && f.format != quickRunFormat || len(args) == 0 && !f.isBare:
		return blame.Input.Errorf("%s takes one spec or kernel file, and was given %d", command.CommandPath(), len(args))
	case !f.isBare && f.format == quickRunFormat:
		return blame.Input.Errorf("QuickRunCUDA's output is for a .cu file, and %s is a spec", args[0])
	case !f.isBare && given != "":
		return blame.Input.Errorf("%s is for a .cu file; a spec has keys for that", given)
	case f.isBare && (f.set != nil || f.best != ""):
		return blame.Input.Errorf("--set and --best are for a spec; give a .cu file its macros with -H '#define NAME VALUE'")
	case f.isBare && f.space != "":
		return blame.Input.Errorf("--space is for a spec, since a .cu file has no parameters")
	case f.watch && f.out != "":
		return blame.Input.Errorf("--out holds the results of one source, so it cannot go with --watch")
	case f.watch && (outfile.Same(f.Dump, f.Load) || outfile.Same(f.Dump, f.Reference)):
		return blame.Input.Errorf("each run would rewrite %s, and so start the next: --watch needs another file for --dump-c", f.Dump)
	case f.clock < 0:
		return blame.Input.Errorf("--clock-speed %d: it takes MHz, or 1 to unlock", f.clock)
	case f.clock > 0:
		if err := deny.Check(deny.Clocks, "--clock-speed"); err != nil {
			return err
		}
	}
	if f.isBare && !command.Flags().Changed("timeout") {
		f.timeout = forever
	}
	return nil
}

func (c *console) run(ctx context.Context, f *runFlags, args []string) error {
	switch {
	case f.serving:
		return c.servePipes(ctx, f)
	case f.watch && c.served:
		return blame.Input.Errorf("--watch cannot be a server's command")
	case f.watch:
		c.watch(ctx, f, args)
		return nil
	case !f.noServer:
		if served, err := c.forward(ctx, f.verbose); served {
			return err
		}
	}
	c.labs.local = !c.served && profiler.Attached()
	if c.labs.local {
		c.output.to, c.stderr = executor.OwnOutput()
		c.errors = c.stderr
	}
	_, err := c.runOnce(ctx, f, args, nil)
	return err
}

func (c *console) watch(ctx context.Context, f *runFlags, args []string) {
	var history report.History
	c.labs.pool.Anticipate = true
	watch.Repeat(ctx, func(ctx context.Context, reads func(...string)) {
		defer c.labs.rest(c)
		results, err := c.runOnce(ctx, f, args, reads)
		if ctx.Err() != nil {
			return
		}
		if _, quiet := errors.AsType[exitStatus](err); err != nil && !quiet {
			fmt.Fprintln(c.errors, "kerf:", err)
		}
		if f.json || f.format == quickRunFormat {
			history.Add(c.stderr, results)
		} else {
			history.Add(c.stdout, results)
		}
		if c.output.err != nil {
			c.abort(c.output.err)
			return
		}
		fmt.Fprintln(c.stderr, "watching for a save; Ctrl-C ends")
	})
}

// runOnce tells reads, if it is not nil, which files it rests on.
func (c *console) runOnce(ctx context.Context, f *runFlags, args []string, reads func(...string)) ([]*result.Result, error) {
	request, err := c.runRequest(f, args, reads)
	if err != nil {
		return nil, err
	}
	l, err := c.labs.get(ctx, c, &f.trialFlags)
	if err == nil {
		err = setClock(c, l, f.clock)
	}
	if err != nil {
		return nil, err
	}
	quickRun := report.QuickRun{
		To: c.stdout, Meter: f.Meter, Threads: f.Threads, Blocks: f.Blocks, Persistent: f.Persistent, ListRuns: f.Apart, Floats: f.tolerance > 0,
	}
	if f.Persistent {
		quickRun.Blocks = int64(l.Device.SMs)
	}
	asQuickRun := f.format == quickRunFormat && !f.json
	o := &observer{console: c, json: f.json, leavesOutput: asQuickRun}
	found, err := tune.Run(ctx, l.Lab, request, metered(quickRun), o)
	if f.Dump != "" && (err != nil || slices.ContainsFunc(found.Results, func(r *result.Result) bool { return !r.Status.Passed() })) {
		outfile.RemoveAbandoned(f.Dump) // the worker may have been killed in the middle of it
	}
	if asQuickRun {
		for _, r := range found.Results {
			quickRun.Write(r)
			if !r.Status.Passed() && r.Status != result.Unsupported && !r.OnlyDiffers() {
				fmt.Fprintf(c.errors, "kerf: %s: %s\n", r.Status, report.Text{Verbose: f.verbose}.Cause(r))
			}
		}
	} else if !f.json && len(found.Results) > 0 {
		fmt.Fprintf(c.stdout, "%s on %s\n", request.Spec.Path, l.Device.Name)
		c.text(false, f.verbose).Run(found.Results)
	}
	return found.Results, o.conclude(found, err)
}

// metered adds the user's own rate to each result, before that is saved.
func metered(q report.QuickRun) tune.Method {
	method := tune.Plain
	method.Examine = func(ctx context.Context, s tune.Subject) (*result.Result, error) {
		r, err := tune.Plain.Examine(ctx, s)
		if r != nil && r.Time != nil {
			r.Perf = q.Perf(r.Time.Headline(), q.Threads, q.Blocks)
		}
		return r, err
	}
	return method
}

func (c *console) runRequest(f *runFlags, args []string, reads readsFunc) (tune.Request, error) {
	if !f.isBare {
		return c.request(&f.trialFlags, args[0], reads)
	}
	return c.bareRequest(f, args, reads)
}
