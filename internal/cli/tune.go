package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"kerf/internal/base/human"
	"kerf/internal/engine"
	"kerf/internal/result"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type tuneFlags struct {
	trialFlags
	request engine.TuneRequest // but for its TrialOptions
	all     bool
	sbatch  []string
}

func tuneCommand(c *console) *cobra.Command {
	var f tuneFlags
	command := &cobra.Command{
		Use:   "tune SPEC | --replay FILE",
		Short: "Find the fastest correct configuration for each problem",
		Long: "Find the fastest correct configuration for each problem: among all, or with --budget by a search. SPEC may be a T1 file.\n" +
			"With --out, the same command resumes an interrupted run.",
		Example: "  kerf tune examples/relu --out relu.jsonl\n  kerf tune examples/sgemm --dry-run\n  kerf tune examples/sgemm --budget 50\n" +
			"  kerf tune examples/sgemm --slurm 8 --sbatch '--partition=gpu --cpus-per-task=16' --out sgemm.jsonl",
		Args: func(command *cobra.Command, args []string) error { return f.complete(command.Flags(), args) },
		RunE: func(command *cobra.Command, _ []string) error {
			d := c.newTableDisplay(f.json, f.all, f.verbose)
			if f.request.Replay != "" {
				d.printed = io.Discard // nothing runs
			}
			reply, err := c.engine.Tune(command.Context(), f.request, d.listen)
			if reply.Space != nil && !f.json {
				c.showSize(reply.Space)
			}
			return d.conclude(reply, err)
		},
	}
	f.declare(command)
	return command
}

func (c *console) showSize(space *result.Space) {
	fmt.Fprint(c.stdout, human.Of(space.Size, "valid configuration"))
	if space.Problems > 1 {
		fmt.Fprintf(c.stdout, " for the first of %s problems", human.Count(space.Problems))
	}
	fmt.Fprintln(c.stdout)
	for _, v := range space.Variants {
		fmt.Fprintf(c.stdout, "  %s: %s\n", v.Name, human.Count(v.Size))
	}
}

func (f *tuneFlags) declare(command *cobra.Command) {
	f.trialFlags.declare(command)
	r, flags := &f.request, command.Flags()
	declareCounts(flags, &r.Counts)
	flags.Lookup("verbose").Usage = "show the compiler's whole log, and where the time went"
	flags.Lookup("device").Usage = "cuda, cuda:N, cuda:N,M, cuda:all or cpu (default: the first GPU, or else cpu)"
	flags.BoolVar(&f.all, "all", false, "show every row of the tables")
	flags.BoolVar(&r.DryRun, "dry-run", false, "only count the valid configurations of the first problem")
	flags.Func("budget", "try `N` configurations of each problem, or search for a time such as 5m", f.setBudget)
	flags.StringVar(&r.Strategy, "strategy", "", "exhaustive, random or auto (default: auto with a budget, else exhaustive)")
	flags.Uint64Var(&r.Seed, "seed", 0, "the `N` from which a search draws")
	flags.IntVar(&r.Batch, "batch", 0, "how many proposals may await their results (default: enough for every core; 1 in a replay)")
	flags.StringVar(&r.Objective, "objective", "", "rank by time, or by the energy of a run (default: time)")
	flags.BoolVar(&r.Overall, "overall", false, "also name the one configuration that is best across all problems")
	flags.StringVar(&r.Replay, "replay", "", "search the recorded results in `FILE`, in place of a spec")
	flags.Func("shard", "do only part `I/N` of the work, for kerf merge", f.setShard)
	flags.BoolVar(&r.Finalists, "finalists", false, "try nothing new: time the fastest in the --out file again, on one card")
	flags.IntVar(&r.Slurm, "slurm", 0, "submit `N` shards to Slurm, wait, and merge them into --out")
	flags.StringArrayVar(&f.sbatch, "sbatch", nil, "more `ARGS` for sbatch; repeatable")
}

// excluded lists, for a flag, those that would do nothing beside it or undo it.
var excluded = [][]string{
	{"replay", "device", "arch", "best", "timeout", "compile-timeout", "shard", "slurm", "finalists", "space", "backend", "warmup", "iters", "skip-warmup", "validate"},
	{"slurm", "shard", "finalists"},
	{"finalists", "shard", "fresh"},
}

// complete finishes the request, and refuses a wrong use of the flags.
func (f *tuneFlags) complete(flags *pflag.FlagSet, args []string) error {
	for _, names := range excluded {
		if at := slices.IndexFunc(names[1:], flags.Changed); at >= 0 && flags.Changed(names[0]) {
			return fmt.Errorf("--%s cannot go with --%s", names[0], names[1+at])
		}
	}
	r := &f.request
	switch {
	case r.Replay == "" && len(args) != 1:
		return fmt.Errorf("kerf tune takes one spec, and was given %d", len(args))
	// In a request, 0 stands for a flag that is left out.
	case flags.Changed("batch") && r.Batch == 0:
		return fmt.Errorf("--batch 0: it takes a number from 1 to %s", human.Count(engine.MostInBatch))
	case flags.Changed("slurm") && r.Slurm == 0:
		return fmt.Errorf("--slurm 0: it takes a number of shards from 1 to %s", human.Count(result.MostShards))
	case len(args) > 0:
		r.Spec = args[0]
	}
	r.TrialOptions = f.TrialOptions
	for _, text := range f.sbatch {
		words, err := shellquote.Split(text)
		if err != nil {
			return fmt.Errorf("--sbatch %s: a quote is not closed, or the text ends in a backslash", text)
		}
		r.Sbatch = append(r.Sbatch, words...)
	}
	return r.Check()
}

func (f *tuneFlags) setBudget(text string) error {
	if count, err := strconv.Atoi(text); err == nil && count > 0 {
		f.request.Budget, f.request.TimeBudget = count, 0
	} else if span, err := time.ParseDuration(text); err == nil && span > 0 {
		f.request.Budget, f.request.TimeBudget = 0, engine.Duration(span)
	} else {
		return errors.New("write a number of configurations, such as 200, or a time, such as 90s or 5m")
	}
	return nil
}

// setShard takes N/N for 0/N, so that a scheduler may count from 0 or from 1.
func (f *tuneFlags) setShard(text string) error {
	left, right, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(left)
	count, countErr := strconv.Atoi(right)
	if indexErr != nil || countErr != nil || count < 1 || count > result.MostShards || index < 0 || index > count {
		return errors.New("write I/N, with I from 0 to N-1 or from 1 to N")
	}
	f.request.Shard = engine.Shard{Index: index % count, Count: count}
	return nil
}
