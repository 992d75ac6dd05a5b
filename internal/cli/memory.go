package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/engine"
	"kerf/internal/result/report"

	"github.com/spf13/cobra"
)

const runsFlag = "kernel-iterations"

type memoryFlags struct {
	trialFlags
	report.Strategies
	strategies []string
	runs       int
	csv        bool
}

func memoryCommand(c *console) *cobra.Command {
	var f memoryFlags
	long := "Compare the ways in which data can travel to a kernel and back. Without a spec, the kernel is a tiled matrix product.\n" +
		"Flags may have one dash, as in NVIDIA's UnifiedMemoryPerf.\n\nStrategies:"
	for _, s := range engine.Strategies() {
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
			return c.memory(command.Context(), &f, command.Flags().Arg(0))
		},
	}
	f.declare(command)
	flags := command.Flags()
	flags.Lookup("device").Usage = "cuda, cuda:N, N or cpu (default: the first GPU, or else cpu)"
	flags.Lookup("verbose").Usage = "show every run, and the compiler's whole log"
	flags.BoolVar(&f.csv, "csv", false, "print a row for each problem and strategy")
	flags.StringSliceVar(&f.strategies, "strategy", nil, "try only these `NAMES`, with commas between; repeatable")
	flags.IntVar(&f.runs, runsFlag, 0, fmt.Sprintf("time `N` runs of each (default %d; on the emulator, %d)", engine.DefaultMemoryRuns, engine.EmulatedMemoryRuns))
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
	if _, err := strconv.ParseUint(f.Device, 10, 16); err == nil {
		f.Device = "cuda:" + f.Device
	}
	switch {
	case flags.NArg() > 1:
		return fmt.Errorf("kerf memory takes one spec or none, and was given %d", flags.NArg())
	case flags.Changed(runsFlag) && (f.runs < 1 || f.runs > engine.MostMemoryRuns):
		return fmt.Errorf("--%s %d: it takes 1 to %s", runsFlag, f.runs, human.Count(engine.MostMemoryRuns))
	case flags.Changed("strategy") && len(f.strategies) == 0:
		return fmt.Errorf("--strategy names none of %s", strings.Join(strategyNames(), ", "))
	case f.json && f.csv:
		return errors.New("--json and --csv both write to stdout: choose one, and add --out for a file of JSON lines")
	}
	return nil
}

func strategyNames() (names []string) {
	for _, s := range engine.Strategies() {
		names = append(names, s.Name)
	}
	return names
}

func (c *console) memory(ctx context.Context, f *memoryFlags, spec string) error {
	d := c.newDisplay(f.json || f.csv)
	reply, err := c.engine.Memory(ctx, engine.MemoryRequest{TrialOptions: f.TrialOptions, Spec: spec, Strategies: f.strategies, Runs: f.runs}, d.listenWithProgress)
	d.progress.Clear()
	f.Text = c.text(false, f.verbose)
	switch {
	case f.json || len(reply.Results) == 0:
	case f.csv:
		err = cmp.Or(err, f.CSV(reply.Results))
	default:
		fmt.Fprintln(c.stdout, d.started.Title)
		f.Strategies.Write(reply.Report)
	}
	return c.conclude(f.json, reply, err)
}
