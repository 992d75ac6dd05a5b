package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kerf/internal/base/human"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/spec"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// mostInBatch is far above any machine's cores.
const mostInBatch = 1024

type tuneFlags struct {
	trialFlags
	all, dryRun, finalists bool
	budget                 budget
	strategy, replay       string
	seed                   uint64
	batch, slurm           int
	shard                  shard
	sbatch                 []string
}

func (f *tuneFlags) declare(command *cobra.Command) {
	f.trialFlags.declare(command)
	f.declareCounts(command)
	flags := command.Flags()
	flags.Lookup("device").Usage = "cuda, cuda:N, cuda:N,M, cuda:all or cpu (default: the first GPU, or else cpu)"
	flags.BoolVar(&f.all, "all", false, "show every row of the tables")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only count the valid configurations of the first problem")
	flags.Var(&f.budget, "budget", "try `N` configurations of each problem, or search for a time such as 5m")
	flags.StringVar(&f.strategy, "strategy", "", "exhaustive, random or auto (default: auto with a budget, else exhaustive)")
	flags.Uint64Var(&f.seed, "seed", 0, "the `N` from which a search draws")
	flags.IntVar(&f.batch, "batch", 0, "how many proposals may await their results (default: enough for every core; 1 in a replay)")
	flags.StringVar(&f.replay, "replay", "", "search the recorded results in `FILE`, in place of a spec")
	flags.Var(&f.shard, "shard", "do only part `I/N` of the work, for kerf merge")
	flags.BoolVar(&f.finalists, "finalists", false, "try nothing new: time the fastest in the --out file again, on one card")
	flags.IntVar(&f.slurm, "slurm", 0, "submit `N` shards to Slurm, wait, and merge them into --out")
	flags.StringArrayVar(&f.sbatch, "sbatch", nil, "more `ARGS` for sbatch; repeatable")
}

// excluded lists, for a flag, those that would do nothing beside it or undo it.
var excluded = [][]string{
	{"replay", "device", "best", "timeout", "compile-timeout", "shard", "slurm", "finalists", "space", "backend", "warmup", "iters", "skip-warmup", "validate"},
	{"slurm", "shard", "finalists"},
	{"finalists", "shard", "fresh"},
}

func (f *tuneFlags) settle(flags *pflag.FlagSet, args []string) error {
	for _, names := range excluded {
		if at := slices.IndexFunc(names[1:], flags.Changed); at >= 0 && flags.Changed(names[0]) {
			return fmt.Errorf("--%s cannot go with --%s", names[0], names[1+at])
		}
	}
	switch {
	case f.replay != "" && len(args) > 0:
		return fmt.Errorf("--replay takes the place of a spec, so %s is one file too many", args[0])
	case f.replay == "" && len(args) != 1:
		return fmt.Errorf("kerf tune takes one spec, and was given %d", len(args))
	case !slices.Contains([]tune.Strategy{"", tune.Exhaustive, tune.Random, tune.Auto}, tune.Strategy(f.strategy)):
		return fmt.Errorf("--strategy %s: it takes exhaustive, random or auto", f.strategy)
	case flags.Changed("batch") && (f.batch < 1 || f.batch > mostInBatch):
		return fmt.Errorf("--batch %d: it takes a number from 1 to %s", f.batch, human.Count(mostInBatch))
	case flags.Changed("slurm") && (f.slurm < 1 || f.slurm > result.MostShards):
		return fmt.Errorf("--slurm %d: it takes a number of shards from 1 to %s", f.slurm, human.Count(result.MostShards))
	case f.sbatch != nil && f.slurm == 0:
		return errors.New("--sbatch needs --slurm N")
	case f.slurm > 0 && f.out == "" && !f.dryRun:
		return errors.New("--slurm needs --out FILE, on a file system that the nodes share")
	case f.finalists && f.out == "":
		return errors.New("--finalists needs the --out FILE that holds the results")
	}
	return nil
}

// searchWith falls back on a T1 file's own budget.
func (f *tuneFlags) searchWith(c *console, own spec.Budget) tune.Search {
	s := tune.Search{Strategy: tune.Strategy(f.strategy), Budget: spec.Budget(f.budget), Seed: f.seed, Batch: f.batch, Finalists: f.finalists}
	none := spec.Budget{}
	if s.Budget == none && own != none && s.Strategy != tune.Exhaustive {
		s.Budget = own
		c.note("the file's own Budget applies: --budget replaces it, and --strategy exhaustive lifts it")
	}
	if s.Strategy == "" {
		s.Strategy = tune.Auto
		if s.Budget == none {
			s.Strategy = tune.Exhaustive
		}
	}
	return s
}

// budget is a count or a time.
type budget spec.Budget

func (b *budget) Type() string { return "N" }

func (b *budget) String() string {
	if b.Time > 0 {
		return b.Time.String()
	}
	return strconv.Itoa(b.Count)
}

func (b *budget) Set(text string) error {
	if count, err := strconv.Atoi(text); err == nil && count > 0 {
		*b = budget{Count: count}
	} else if span, err := time.ParseDuration(text); err == nil && span > 0 {
		*b = budget{Time: span}
	} else {
		return errors.New("write a number of configurations, such as 200, or a time, such as 90s or 5m")
	}
	return nil
}

type shard tune.Shard

func (s *shard) Type() string { return "I/N" }

func (s *shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Set takes N/N for 0/N, so that a scheduler may count from 0 or from 1.
func (s *shard) Set(text string) error {
	left, right, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(left)
	count, countErr := strconv.Atoi(right)
	if indexErr != nil || countErr != nil || count < 1 || count > result.MostShards || index < 0 || index > count {
		return errors.New("write I/N, with I from 0 to N-1 or from 1 to N")
	}
	*s = shard{index % count, count}
	return nil
}
