package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/base/profiler"
	"kerf/internal/base/workspace"
	"kerf/internal/engine"
	"kerf/internal/engine/event"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/server"

	"github.com/spf13/cobra"
)

const (
	textFormat     = "text"
	quickRunFormat = "quickrun"
)

type runFlags struct {
	trialFlags
	bare            bareFlags
	program         programFlags
	format          string
	watch, noServer bool
}

func runCommand(c *console) *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run SPEC | FILE.cu... [-- ARGUMENTS] | -- COMMAND",
		Short: "Check and time one configuration on each problem, a bare kernel, or a program's launches",
		Long: "With a spec, check and time one configuration on each problem: the first valid one, unless --set or --best picks another.\n" +
			"With a whole program, time each distinct launch on a GPU, or run it under every detector on the emulator.\n" +
			"With any other .cu file, launch kernel(A, B, C, int, int, int) as QuickRunCUDA does, with its flags; --help-all lists them.",
		Example: "  kerf run examples/relu --set BLOCK=256 --set n=2**20\n  kerf run examples/bare/copy.cu -t 256 -b 1024 -T auto --watch\n  kerf run examples/program/program.cu -- 256",
		RunE: func(command *cobra.Command, args []string) error {
			if f.bare.helpAll {
				return command.Help()
			}
			request, err := f.request(c, command, args)
			if err != nil {
				return c.conclude(f.json, nil, err)
			}
			return c.run(command.Context(), &f, request)
		},
	}
	f.declare(command)
	flags := command.Flags()
	flags.BoolVar(&f.watch, "watch", false, "run again whenever the spec, the source or a file that they use is saved")
	flags.BoolVar(&f.noServer, "no-server", false, "run in this process, even if a server is up")
	flags.StringVar(&f.format, "format", textFormat, "text, or quickrun for QuickRunCUDA's output")
	f.program.declare(command)
	f.bare.declare(command, func() bool { return f.format == quickRunFormat })
	return command
}

func (f *runFlags) request(c *console, command *cobra.Command, args []string) (r engine.RunRequest, err error) {
	isSpec := len(args) > 0 && filepath.Ext(args[0]) == ".toml"
	switch {
	case f.format != textFormat && f.format != quickRunFormat:
		return r, blame.Input.Errorf("--format %s: it takes text or quickrun", f.format)
	case f.format == quickRunFormat && isSpec:
		return r, blame.Input.Errorf("QuickRunCUDA's output is for a .cu file, and %s is a spec", args[0])
	case f.format == quickRunFormat:
		r.Kernel = f.bare.kernel(args)
	default:
		r.Target, err = f.program.target(c, command, args, &f.bare)
	}
	r.TrialOptions, r.Meter, r.ClockMHz = f.TrialOptions, f.bare.meter, f.bare.clock
	if f.format == quickRunFormat {
		r.Allow = slices.Concat(r.Allow, engine.MicrobenchmarkHazards)
	}
	isSame := func(a, b string) bool { return outfile.Same(workspace.Workspace{}, a, b) }
	switch k := f.bare.Kernel; {
	case err != nil || !f.watch:
	case f.Out != "":
		err = blame.Input.Errorf("--out holds the results of one source, so it cannot go with --watch")
	case isSame(k.Dump, k.Load) || isSame(k.Dump, k.Reference):
		err = blame.Input.Errorf("each run would rewrite %s, and so start the next: --watch needs another file for --dump-c", k.Dump)
	}
	return r, err
}

// runner is an Engine's Run, here or in a server.
type runner func(context.Context, engine.RunRequest, event.Listener) (*engine.Reply, error)

func (c *console) run(ctx context.Context, f *runFlags, request engine.RunRequest) error {
	if request.Program != nil && !c.piped {
		c.connectPrograms(f.json)
	}
	switch {
	case c.piped && f.bare.serving:
		return blame.Input.Errorf("--server cannot be a server's command")
	case c.piped && f.watch:
		return blame.Input.Errorf("--watch cannot be a server's command")
	case f.bare.serving:
		return c.servePipes(ctx, f)
	case f.watch:
		return c.watch(ctx, f, request)
	case c.piped && request.ClockMHz != 0:
		c.note("--clock-speed counts only when the server is started")
		request.ClockMHz = 0
	}
	run := c.engine.Run
	if !c.piped && !f.noServer && request.Program == nil && !namesOwnDescriptor(request) {
		run = c.serverOr(run, f.verbose)
	}
	if !c.piped && profiler.Attached() {
		c.stdout.to, c.stderr = c.engine.KeepKernelsInProcess()
		c.errors = c.stderr
	}
	_, err := c.runOnce(ctx, f, run, request)
	return err
}

// namesOwnDescriptor reports whether a request has a path such as /dev/stdout, which means something else to a server.
func namesOwnDescriptor(r engine.RunRequest) bool {
	paths := []string{r.Spec, r.Best, r.Space, r.Out}
	if k := r.Kernel; k != nil {
		paths = append(paths, k.Path, k.Load, k.Reference, k.Dump)
	}
	all := strings.Join(paths, " ")
	return slices.ContainsFunc([]string{"/dev/std", "/dev/fd/", "/dev/tty", "/proc/"}, func(own string) bool { return strings.Contains(all, own) })
}

// serverOr prefers a server that would give the same results.
func (c *console) serverOr(here runner, verbose bool) runner {
	return func(ctx context.Context, request engine.RunRequest, listen event.Listener) (*engine.Reply, error) {
		reply, err := server.Run(ctx, request, listen)
		if declined, ok := errors.AsType[*server.Declined](err); ok && verbose {
			c.note("not using the server: " + declined.Reason)
		}
		if errors.Is(err, server.ErrNone) {
			return here(ctx, request, listen)
		}
		return reply, err
	}
}

// runOnce shows a run, and returns its results.
func (c *console) runOnce(ctx context.Context, f *runFlags, run runner, request engine.RunRequest) ([]*result.Result, error) {
	d, asQuickRun := c.newDisplay(f.json), f.format == quickRunFormat && !f.json
	if asQuickRun {
		d.printed = io.Discard // it has its place in that format
	}
	reply, err := run(ctx, request, d.listen)
	switch {
	case request.Program != nil && !f.json:
		c.showProgram(d, reply, false, f.verbose)
	case len(d.tried) == 0 || f.json:
	case asQuickRun:
		c.showAsQuickRun(d, request, f.verbose)
	default:
		fmt.Fprintln(c.stdout, d.started.Title)
		c.text(false, f.verbose).Run(d.tried)
	}
	return d.tried, c.conclude(f.json, reply, err)
}

func (c *console) showAsQuickRun(d *display, request engine.RunRequest, verbose bool) {
	k := request.Kernel
	format := report.QuickRun{
		To: c.stdout, Meter: request.Meter, Threads: k.Threads, Blocks: k.BlocksOn(*d.started.Device), Persistent: k.Persistent, ListRuns: k.Apart, Floats: k.Tolerance > 0,
	}
	for _, r := range d.tried {
		format.Write(r)
		if !r.Status.Passed() && r.Status != result.Unsupported && !r.OnlyDiffers() {
			fmt.Fprintf(c.errors, "kerf: %s: %s\n", r.Status, report.Text{Verbose: verbose}.Cause(r))
		}
	}
}
