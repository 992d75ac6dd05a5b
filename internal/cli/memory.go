package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/device"
	"kerf/internal/device/transfer"
	"kerf/internal/engine/memory"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/trial/executor"

	"github.com/spf13/cobra"
)

const (
	runsFlag    = "kernel-iterations"
	defaultRuns = 20
	// emulatedRuns is enough to check, beside a trial's uncounted runs.
	emulatedRuns = 1
	mostRuns     = 100_000
)

type memoryFlags struct {
	trialFlags
	report.Strategies
	strategies []string
	runs       int
	csv        bool
}

func memoryCommand(c *console) *cobra.Command {
	f := memoryFlags{trialFlags: defaultTrialFlags()}
	long := "Compare the ways in which data can travel to a kernel and back. Without a spec, the kernel is a tiled matrix product.\n" +
		"Flags may have one dash, as in NVIDIA's UnifiedMemoryPerf.\n\nStrategies:"
	for _, s := range transfer.Strategies {
		long += fmt.Sprintf("\n  %-8s %s", s.Name, s.Meaning)
	}
	command := &cobra.Command{
		Use:                "memory [SPEC]",
		Short:              "Find the fastest way for data to reach a kernel and return",
		Long:               long,
		Example:            "  kerf memory -print-launch-transfer-results\n  kerf memory examples/relu --strategy 0Copy,CpPglAs --csv",
		DisableFlagParsing: true,
		Args:               f.parse,
		RunE: func(command *cobra.Command, _ []string) error {
			return c.memory(command.Context(), &f, command.Flags().Args())
		},
	}
	f.declare(command)
	flags := command.Flags()
	flags.Lookup("device").Usage = "cuda, cuda:N, N or cpu (default: the first GPU, or else cpu)"
	flags.Lookup("verbose").Usage = "show every run, and the compiler's whole log"
	flags.BoolVar(&f.csv, "csv", false, "print a row for each problem and strategy")
	flags.StringSliceVar(&f.strategies, "strategy", nil, "try only these `NAMES`, with commas between; repeatable")
	flags.IntVar(&f.runs, runsFlag, 0, fmt.Sprintf("time `N` runs of each (default %d; on the emulator, %d)", defaultRuns, emulatedRuns))
	flags.BoolVar(&f.Bandwidth, "reportAsBandwidth", false, "show GB/s rather than times")
	flags.BoolVar(&f.AllPhases, "print-launch-transfer-results", false, "show all seven times, not only the overall one")
	flags.BoolVar(&f.Deviation, "print-std-deviation", false, "also show standard deviations")
	return command
}

func (f *memoryFlags) parse(command *cobra.Command, args []string) error {
	flags := command.Flags()
	if err := parseWithAnyDashes(flags, args); err != nil {
		return err
	}
	if _, err := strconv.ParseUint(f.device, 10, 16); err == nil {
		f.device = device.KindCUDA + ":" + f.device
	}
	switch {
	case flags.NArg() > 1:
		return fmt.Errorf("kerf memory takes one spec or none, and was given %d", flags.NArg())
	case flags.Changed(runsFlag) && (f.runs < 1 || f.runs > mostRuns):
		return fmt.Errorf("--%s %d: it takes 1 to %s", runsFlag, f.runs, human.Count(mostRuns))
	case flags.Changed("strategy") && len(f.strategies) == 0:
		return fmt.Errorf("--strategy names none of %s", strings.Join(transfer.Names(), ", "))
	case f.json && f.csv:
		return errors.New("--json and --csv both write to stdout: choose one, and add --out for a file of JSON lines")
	}
	return nil
}

// trips reads the spec, or else takes the built-in one.
func (f *memoryFlags) trips(c *console, args []string) (request tune.Request, trips tune.Trips, err error) {
	if trips.Strategies, err = transfer.Select(f.strategies); err != nil {
		return request, trips, err
	}
	if len(args) > 0 {
		request, err = c.request(&f.trialFlags, args[0], nil)
		return request, trips, err
	}
	if f.best != "" || f.space != "" {
		return request, trips, blame.Input.Errorf("--best and --space are for a spec: the built-in product has no parameters")
	}
	request = f.plainRequest(nil)
	if request.Spec, trips.Sources, err = memory.Product(); err == nil {
		request.Spec.UseCompiler(string(f.backend))
		request.Pins, err = f.pins(request.Spec)
	}
	return request, trips, err
}

func (c *console) memory(ctx context.Context, f *memoryFlags, args []string) error {
	request, trips, err := f.trips(c, args)
	if err != nil {
		return err
	}
	executor.KeepUsualQueues()
	l, err := c.labs.get(ctx, c, &f.trialFlags)
	if err != nil {
		return err
	}
	trips.Runs = f.runs
	if f.runs == 0 && l.Device.Emulated() {
		trips.Runs = emulatedRuns
	} else if f.runs == 0 {
		trips.Runs = defaultRuns
	}
	o := &tripObserver{observer{console: c, json: f.json}}
	if f.csv {
		o.console = new(*c)
		o.stdout = c.stderr // for what kernels print
	}
	found, err := tune.Memory(ctx, l.Lab, request, trips, o)
	o.progress.Clear()
	found.Advice = report.Advice(found.Results)
	f.Text = c.text(false, f.verbose)
	switch {
	case f.json || len(found.Results) == 0:
	case f.csv:
		err = errors.Join(err, f.CSV(found.Results))
	default:
		fmt.Fprintf(c.stdout, "%s on %s\n", request.Spec.Path, l.Device.Name)
		f.Strategies.Write(found)
	}
	err = o.conclude(found, err)
	if _, isStatus := errors.AsType[exitStatus](err); err != nil && !isStatus {
		return err
	}
	return judgeStrategies(found.Results)
}

// judgeStrategies lets a strategy be unavailable, as long as another has run.
func judgeStrategies(results []*result.Result) error {
	if slices.ContainsFunc(results, func(r *result.Result) bool { return !r.Status.Passed() && r.Status != result.Unavailable }) {
		return exitStatus(blame.Kernel)
	}
	for _, results := range result.ByProblem(results) {
		if !slices.ContainsFunc(results, func(r *result.Result) bool { return r.Status.Passed() }) {
			last := results[len(results)-1]
			return blame.Environment.Errorf("no strategy that was asked for can run here: %s: %s", last.Strategy, last.Message)
		}
	}
	return nil
}

// tripObserver adds progress.
type tripObserver struct{ observer }

func (o *tripObserver) Planned(_, trials, done int) {
	o.progress = report.NewProgress(o.stderr, o.terminal, trials, done)
}

func (o *tripObserver) Tried(r *result.Result) {
	o.observer.Tried(r)
	o.progress.Step(r.Status.Passed() || r.Status == result.Unavailable)
}
