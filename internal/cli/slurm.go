package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/tune"
	"kerf/internal/engine/tune/slurm"
	"kerf/internal/result/report"
	"kerf/internal/trial/executor"

	"github.com/spf13/pflag"
)

// keptHere are the flags that the jobs do not get. With --fresh, one that was requeued would start over.
var keptHere = []string{"slurm", "sbatch", "out", "fresh", "json", "all"}

func (c *console) submit(ctx context.Context, f *tuneFlags, request tune.Request, flags *pflag.FlagSet) error {
	choices, err := executor.ParseChoices(f.device)
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	t := slurm.Tuning{Request: request, Shards: f.slurm, Command: []string{program, "tune"}}
	if f.device != device.KindCPU {
		t.GPUs = 1
		for _, choice := range choices {
			t.GPUs = max(t.GPUs, choice.Ordinal+1)
		}
	}
	// The line is read again, since not every flag can spell its value. It has been parsed once, so it has no error.
	_ = flags.ParseAll(c.args[1:], func(flag *pflag.Flag, value string) error {
		if !slices.Contains(keptHere, flag.Name) {
			t.Command = append(t.Command, "--"+flag.Name+"="+value)
		}
		return nil
	})
	for _, text := range f.sbatch {
		words, err := slurm.Words(text)
		if err != nil {
			return err
		}
		t.Options = append(t.Options, words...)
	}
	o := slurmObserver{c.sweepObserver("", f.json, f.all, f.verbose)}
	merged, err := t.Run(ctx, o)
	o.progress.Clear()
	if merged == nil {
		return err
	}
	o.title = fmt.Sprintf("%s on %s, through Slurm", request.Spec.Path, merged.Device.Name)
	return o.show(merged, nil, err)
}

type slurmObserver struct{ *sweepObserver }

func (o slurmObserver) Progress(trials, done, failed int, tasks string) {
	if o.progress == nil {
		o.progress = report.NewProgress(o.stderr, o.terminal, trials, done)
	}
	o.progress.Set(trials, done, failed, tasks)
}
