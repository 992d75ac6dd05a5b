package cli

import (
	"context"
	"errors"
	"fmt"

	"kerf/internal/base/human"
	"kerf/internal/device"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/trial/executor"

	"github.com/spf13/cobra"
)

func tuneCommand(c *console) *cobra.Command {
	f := tuneFlags{trialFlags: defaultTrialFlags()}
	command := &cobra.Command{
		Use:   "tune SPEC | --replay FILE",
		Short: "Find the fastest correct configuration for each problem",
		Long: "Find the fastest correct configuration for each problem: among all, or with --budget by a search. SPEC may be a T1 file.\n" +
			"With --out, the same command resumes an interrupted run.",
		Example: "  kerf tune examples/relu --out relu.jsonl\n  kerf tune examples/sgemm --dry-run\n  kerf tune examples/sgemm --budget 50\n" +
			"  kerf tune examples/sgemm --slurm 8 --sbatch '--partition=gpu --cpus-per-task=16' --out sgemm.jsonl",
		Args: func(command *cobra.Command, args []string) error { return f.settle(command.Flags(), args) },
		RunE: func(command *cobra.Command, args []string) error {
			if f.replay != "" {
				return c.replay(command.Context(), &f)
			}
			request, err := c.request(&f.trialFlags, args[0], nil)
			if err != nil {
				return err
			} else if f.dryRun {
				return c.count(command.Context(), &f, request)
			} else if request.Spec.Unrunnable != nil {
				return request.Spec.Unrunnable
			}
			request.Search, request.Shard = f.searchWith(c, request.Spec.Budget), tune.Shard(f.shard)
			if f.bundle != nil {
				request.Bundle = args[0]
			}
			if f.slurm > 0 {
				return c.submit(command.Context(), &f, request, command.Flags())
			}
			return c.sweep(command.Context(), &f, request)
		},
	}
	f.declare(command)
	return command
}

func (c *console) sweep(ctx context.Context, f *tuneFlags, request tune.Request) error {
	l, others, err := c.cards(ctx, f.trialFlags)
	defer others.close()
	if err != nil {
		return err
	}
	title := request.Spec.Path + " on " + l.Device.Name
	if len(others) > 0 {
		title = fmt.Sprintf("%s on %d × %s", request.Spec.Path, 1+len(others), l.Device.Name)
	}
	if f.shard.Count > 0 {
		title += ", shard " + f.shard.String()
	}
	o := c.sweepObserver(title, f.json, f.all, f.verbose)
	err = o.conclude(tune.Sweep(ctx, l.Lab, request, o, others.cards()...))
	if _, nonePassed := errors.AsType[exitStatus](err); nonePassed && f.shard.Count > 0 {
		return nil // another shard's may have, and a scheduler would take this one for broken
	}
	return err
}

// sweepObserver adds progress, and each problem's table as it is finished.
type sweepObserver struct {
	observer
	title string
	text  report.Text
}

func (c *console) sweepObserver(title string, json, all, verbose bool) *sweepObserver {
	return &sweepObserver{observer{console: c, json: json}, title, c.text(all, verbose)}
}

func (o *sweepObserver) Planned(problems, trials, done int) {
	o.heading(problems, trials)
	o.progress = report.NewProgress(o.stderr, o.terminal, trials, done)
}

func (o *sweepObserver) heading(problems, trials int) {
	if o.json {
		return
	}
	fmt.Fprintf(o.stdout, "%s: %s", o.title, human.Of(problems, "problem"))
	if trials > 0 {
		fmt.Fprintf(o.stdout, ", %s in all", human.Of(trials, "trial"))
	}
	fmt.Fprintln(o.stdout)
}

func (o *sweepObserver) Tried(r *result.Result) {
	o.observer.Tried(r)
	o.progress.Step(r.Status.Passed())
}

func (o *sweepObserver) Solved(results []*result.Result, winner *result.Winner) {
	o.observer.Solved(results, winner)
	if !o.json {
		o.progress.Clear()
		o.text.Problem(results, winner)
	}
}

func (o *sweepObserver) conclude(found *result.Report, err error) error {
	o.progress.Clear()
	if !o.json {
		o.text.Winners(found.Best)
	}
	return o.observer.conclude(found, err)
}

// count needs no compiler, and a device only if the spec asks about it.
func (c *console) count(ctx context.Context, f *tuneFlags, request tune.Request) error {
	choices, err := executor.ParseChoices(f.device)
	if err != nil {
		return err
	}
	found, info := result.NewReport(nil), device.Info{}
	if request.Spec.AsksAboutDevice() || f.device != "" {
		r, err := executor.Start(ctx, append(choices, executor.Choice{Kind: device.KindCUDA})[0], false)
		if err != nil {
			return err
		}
		r.Close()
		if r.Note != "" {
			c.note(r.Note)
		}
		found.Device, info = &r.Info, r.Info
	}
	size, problems, err := request.Size(ctx, info)
	if err != nil {
		return err
	}
	return c.showSize(found, size, problems, f.json)
}

func (c *console) showSize(found *result.Report, size, problems int, json bool) error {
	found.Space = (&result.Space{Size: size})
	if json {
		return result.NewEncoder(c.stdout).Encode(found)
	}
	fmt.Fprint(c.stdout, human.Of(size, "valid configuration"))
	if problems > 1 {
		fmt.Fprintf(c.stdout, " for the first of %s problems", human.Count(problems))
	}
	fmt.Fprintln(c.stdout)
	return nil
}
