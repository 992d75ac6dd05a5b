package cli

import (
	"context"
	"fmt"

	"kerf/internal/device"
	"kerf/internal/human"
	"kerf/internal/report"
	"kerf/internal/result"
	"kerf/internal/rig"
	"kerf/internal/tune"

	"github.com/spf13/cobra"
)

func tuneCommand(c *console) *cobra.Command {
	f := defaultTrialFlags()
	var all, dryRun bool
	command := &cobra.Command{
		Use:     "tune SPEC",
		Short:   "Find the fastest correct configuration for each problem",
		Long:    "Find the fastest correct configuration for each problem. With --out, the same command resumes an interrupted run.",
		Example: "  kerf tune examples/relu --out relu.jsonl\n  kerf tune examples/sgemm --dry-run",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("kerf tune takes one spec, and was given %d", len(args))
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			request, err := f.request(args[0], nil)
			if err != nil {
				return err
			}
			if dryRun {
				return count(command.Context(), c, &f, request)
			}
			l, err := c.labs.get(command.Context(), c, &f)
			if err != nil {
				return err
			}
			o := &sweepObserver{
				observer: observer{console: c, json: f.json},
				title:    request.Spec.Path + " on " + l.Device.Name,
				text:     report.Text{To: c.stdout, All: all, Verbose: f.verbose},
			}
			found, err := tune.Sweep(command.Context(), l.Lab, request, o)
			if o.progress.Clear(); !f.json {
				o.text.Winners(found.Best)
			}
			return o.conclude(found, err)
		},
	}
	f.declare(command)
	command.Flags().BoolVar(&all, "all", false, "show every row of the tables")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only count the valid configurations of the first problem")
	return command
}

// sweepObserver adds progress, and each problem's table as it is finished.
type sweepObserver struct {
	observer
	title string
	text  report.Text
}

func (o *sweepObserver) Planned(problems, trials, done int) {
	if !o.json {
		fmt.Fprintf(o.stdout, "%s: %s, %s in all\n", o.title, human.Of(problems, "problem"), human.Of(trials, "trial"))
	}
	o.progress = report.NewProgress(o.stderr, o.terminal, trials, done)
}

func (o *sweepObserver) Tried(r *result.Result) {
	o.observer.Tried(r)
	o.progress.Step(r.Status.Passed())
}

func (o *sweepObserver) Solved(results []*result.Result, winner *result.Winner) {
	if o.observer.Solved(results, winner); !o.json {
		o.progress.Clear()
		o.text.Problem(results, winner)
	}
}

// count needs no compiler, and a device only if the spec asks about it.
func count(ctx context.Context, c *console, f *trialFlags, request tune.Request) error {
	choice, err := rig.ParseChoice(f.device)
	if err != nil {
		return err
	}
	found, info := result.NewReport(nil), device.Info{}
	if request.Spec.AsksAboutDevice() || f.device != "" {
		r, err := rig.Start(ctx, choice, false)
		if err != nil {
			return err
		}
		if r.Close(); r.Note != "" {
			c.note(r.Note)
		}
		found.Device, info = &r.Info, r.Info
	}
	size, problems, err := request.Size(ctx, info)
	if err != nil {
		return err
	}
	if found.Space = (&result.Space{Size: size}); f.json {
		return result.NewEncoder(c.stdout).Encode(found)
	}
	fmt.Fprint(c.stdout, human.Of(size, "valid configuration"))
	if problems > 1 {
		fmt.Fprintf(c.stdout, " for the first of %s problems", human.Count(problems))
	}
	fmt.Fprintln(c.stdout)
	return nil
}
