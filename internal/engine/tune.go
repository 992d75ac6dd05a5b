package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/overwrite"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/result/recording"
	"kerf/internal/spec"
	"kerf/internal/spec/function"
	"kerf/internal/trial/executor"
)

// Limits on a TuneRequest, far above any real use.
const (
	MostInBatch = 1024
	MostCounts  = 1_000_000
)

// TuneRequest asks for each problem's fastest correct configuration. Each field stands for the flag of its name.
type TuneRequest struct {
	workspace.Workspace
	TrialOptions
	Counts
	// Spec is the path of a spec, unless Replay is that of a recording.
	Spec   string `json:"spec,omitempty"`
	Replay string `json:"replay,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
	// Function, with its Arguments, takes the place of Spec.
	Function  *function.Function  `json:"function,omitempty"`
	Arguments []function.Argument `json:"arguments,omitempty"`

	// Budget is a number of configurations for each problem, and TimeBudget a time for all together.
	Budget     int      `json:"budget,omitempty"`
	TimeBudget Duration `json:"budget_s,omitempty"`
	Strategy   string   `json:"strategy,omitempty"`
	Seed       uint64   `json:"seed,omitempty"`
	Batch      int      `json:"batch,omitempty"`

	Objective string `json:"objective,omitempty"`
	Overall   bool   `json:"overall,omitempty"`

	Shard     Shard    `json:"shard,omitzero"`
	Finalists bool     `json:"finalists,omitempty"`
	Slurm     int      `json:"slurm,omitempty"`
	Sbatch    []string `json:"sbatch,omitempty"` // one word each
}

// Counts fix the numbers of launches. If only one is set, the other is the spec's, or else that of NVIDIA's Tile autotuner.
type Counts struct {
	Warmup *int `json:"warmup,omitempty"`
	Iters  *int `json:"iters,omitempty"`
}

func (n Counts) apply(s *spec.Spec) {
	if n != (Counts{}) {
		adaptive := new(spec.Adaptive)
		s.FixCounts(*cmp.Or(n.Warmup, adaptive), *cmp.Or(n.Iters, adaptive))
	}
}

// Shard is part Index, from 0, of Count. The zero Shard is the whole.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Check refuses values that are out of range, and options that do not go together.
func (r TuneRequest) Check() error {
	refuse := blame.Input.Errorf
	switch {
	case r.Function != nil && (r.Spec != "" || r.Replay != "" || r.Slurm > 0 || strings.Contains(r.Device, ",") || r.Device == executor.AllCards):
		return refuse("a function is tuned here, on one device, and takes the place of a spec")
	case r.Replay != "" && r.Spec != "":
		return refuse("--replay takes the place of a spec, so %s is one file too many", r.Spec)
	case !slices.Contains([]tune.Strategy{"", tune.Exhaustive, tune.Random, tune.Auto}, tune.Strategy(r.Strategy)):
		return refuse("--strategy %s: it takes exhaustive, random or auto", r.Strategy)
	case !slices.Contains([]tune.Objective{"", tune.Time, tune.Energy}, tune.Objective(r.Objective)):
		return refuse("--objective %s: it takes time or energy", r.Objective)
	case r.Replay != "" && tune.Objective(r.Objective) == tune.Energy:
		return refuse("a replay has only times, so it cannot go with --objective energy")
	case r.Budget < 0:
		return refuse("--budget %d: it takes a positive number", r.Budget)
	case r.Batch < 0 || r.Batch > MostInBatch:
		return refuse("--batch %d: it takes a number from 1 to %s", r.Batch, human.Count(MostInBatch))
	case r.Warmup != nil && (*r.Warmup < 0 || *r.Warmup > MostCounts) || r.Iters != nil && (*r.Iters < 1 || *r.Iters > MostCounts):
		return refuse("--warmup takes 0 to %[1]s, and --iters 1 to %[1]s", human.Count(MostCounts))
	case r.Shard != Shard{} && (r.Shard.Index < 0 || r.Shard.Index >= r.Shard.Count || r.Shard.Count > result.MostShards):
		return refuse("--shard %d/%d: the index runs from 0 to below the count, which is at most %s", r.Shard.Index, r.Shard.Count, human.Count(result.MostShards))
	case r.Slurm < 0 || r.Slurm > result.MostShards:
		return refuse("--slurm %d: it takes a number of shards from 1 to %s", r.Slurm, human.Count(result.MostShards))
	case r.Sbatch != nil && r.Slurm == 0:
		return refuse("--sbatch needs --slurm N")
	case r.Slurm > 0 && r.Out == "" && !r.DryRun:
		return refuse("--slurm needs --out FILE, on a file system that the nodes share")
	case r.Slurm > 0 && r.Files != nil:
		return refuse("--slurm needs every file on the disk, and the request holds the text of some")
	case r.Slurm > 0 && (r.Shard.Count > 0 || r.Finalists), r.Finalists && (r.Shard.Count > 0 || r.Fresh):
		return refuse("only one of --slurm, --shard and --finalists can be given, and --finalists cannot go with --fresh")
	case r.Finalists && r.Out == "":
		return refuse("--finalists needs the --out FILE that holds the results")
	}
	return nil
}

// Tune tries all configurations, or searches them within a budget.
func (e *Engine) Tune(ctx context.Context, r TuneRequest, listen event.Listener) (*Reply, error) {
	passes := someOnEachProblem
	if r.Shard.Count > 0 {
		// Another shard may have a configuration that passes, and a scheduler would take this one for broken.
		passes = func(*result.Report) (bool, error) { return true, nil }
	}
	return performAndJudge(ctx, e, r.Workspace, listen, passes, func(c *command) (*result.Report, error) {
		if err := r.Check(); err != nil {
			return nil, err
		}
		found, err := c.tune(r)
		if err == nil && r.Overall && len(found.Best) > 0 && r.Shard.Count == 0 {
			if found.Overall = result.BestOverall(found.Results); found.Overall == nil {
				found.Notes = append(found.Notes, result.NoOverall)
				c.note(result.NoOverall)
			}
		}
		return found, err
	})
}

func (c *command) tune(r TuneRequest) (*result.Report, error) {
	if r.Replay != "" {
		return c.replay(r)
	}
	in, err := c.readTuned(r)
	switch {
	case err != nil:
		return nil, err
	case r.DryRun:
		return c.count(r, in)
	case in.Spec.Unrunnable != nil:
		return nil, in.Spec.Unrunnable
	case r.Slurm > 0:
		return c.submit(r, in)
	}
	return c.tuneHere(r, in)
}

func (c *command) readTuned(r TuneRequest) (*input, error) {
	if r.Function != nil {
		return c.readFunction(r.Function, r.Arguments, r.TrialOptions, r.Counts)
	}
	return c.readSpec(r.Spec, r.TrialOptions, r.Counts, nil)
}

// search falls back on a T1 file's own budget.
func (c *command) search(r TuneRequest, own spec.Budget) tune.Search {
	s := tune.Search{
		Strategy: tune.Strategy(r.Strategy), Budget: spec.Budget{Count: r.Budget, Time: time.Duration(r.TimeBudget)},
		Seed: r.Seed, Batch: r.Batch, Finalists: r.Finalists,
	}
	none := spec.Budget{}
	if s.Budget == none && own != none && s.Strategy != tune.Exhaustive {
		s.Budget = own
		c.note("the file's own Budget applies: --budget replaces it, and --strategy exhaustive lifts it")
	}
	if s.Budget == none {
		s.Strategy = cmp.Or(s.Strategy, tune.Exhaustive)
	}
	s.Strategy = cmp.Or(s.Strategy, tune.Auto)
	return s
}

func (c *command) tuneHere(r TuneRequest, in *input) (*result.Report, error) {
	task := tune.Task{Search: c.search(r, in.Spec.Budget), Shard: tune.Shard(r.Shard), Objective: tune.Objective(r.Objective), Overall: r.Overall, Started: time.Now()}
	backend, others, err := c.openCards(in, r.TrialOptions)
	defer others.close()
	if err != nil {
		return nil, err
	}
	if task.Objective == tune.Energy && !backend.Device.Emulated() {
		if _, err := gpu.StartMonitor(backend.Device).Joules(); err != nil {
			return nil, err // before the sweep, and not after it
		}
	}
	title := in.Spec.Path + " on " + backend.Device.Name
	if len(others) > 0 {
		title = fmt.Sprintf("%s on %d × %s", in.Spec.Path, 1+len(others), backend.Device.Name)
	}
	if r.Shard.Count > 0 {
		title += fmt.Sprintf(", shard %d/%d", r.Shard.Index, r.Shard.Count)
	}
	c.listen(event.Started{Title: title, Device: &backend.Device})
	return tune.Run(c.ctx, experiment.New(backend, in.Request, c.listen), task, others.cards()...)
}

// count needs no compiler, and a device only if the spec asks about it.
func (c *command) count(r TuneRequest, in *input) (*result.Report, error) {
	choices, err := r.choices()
	if err != nil {
		return nil, err
	}
	found, info := result.NewReport(nil), device.Info{}
	if in.Spec.AsksAboutDevice() || r.Device != "" || r.Arch != "" {
		described, err := executor.Start(c.ctx, append(choices, executor.Choice{Kind: device.KindCUDA})[0], executor.Options{})
		if err != nil {
			return nil, err
		}
		described.Close()
		c.note(described.Note)
		found.Device, info = &described.Info, described.Info
	}
	if found.Space, err = in.Size(c.ctx, info); err != nil {
		return nil, err
	}
	return found, nil
}

func (c *command) replay(r TuneRequest) (*result.Report, error) {
	file, err := recording.Read(c.Workspace, r.Replay)
	if err != nil {
		return nil, err
	}
	c.note(file.Loss)
	replay := tune.Replay{Recorded: tune.Recorded{Path: r.Replay, File: file}, Workspace: c.Workspace, Out: r.Out, Fresh: r.Fresh}
	if replay.Pins, err = spec.ParsePins(r.Set, r.Replay, replay.Names(), replay.Selector()); err != nil {
		return nil, err
	}
	if r.DryRun {
		problems, err := replay.Problems(replay.Pins)
		if err != nil {
			return nil, err
		}
		found := result.NewReport(&file.Device)
		found.Replayed, found.Space = true, &result.Space{Problems: len(problems)}
		for _, results := range result.ByVariant(problems[0]) {
			found.Space.Add(results[0].Variant, len(results))
		}
		return found, nil
	}
	if err := overwrite.Refuse(c.Workspace, "--out", r.Out, r.Replay); err != nil {
		return nil, err
	}
	title := r.Replay + ", replayed"
	if file.Device.Name != "" {
		title += " as recorded on " + file.Device.Name
	}
	replay.Search = c.search(r, spec.Budget{})
	c.listen(event.Started{Title: title, Device: &file.Device})
	return replay.Run(c.ctx, c.listen)
}
