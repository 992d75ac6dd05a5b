package engine

import (
	"fmt"
	"os"
	"reflect"

	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/engine/tune"
	"kerf/internal/engine/tune/slurm"
	"kerf/internal/result"
)

func (c *command) submit(r TuneRequest, in *input) (*result.Report, error) {
	choices, err := r.choices()
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	t := slurm.Tuning{
		Request: in.Request, Search: c.search(r, in.Spec.Budget), Shards: r.Slurm,
		Command: append([]string{program, "tune"}, r.flagsOfShards()...), Options: r.Sbatch,
	}
	if r.Device != device.KindCPU && r.Arch == "" {
		t.GPUs = 1
		for _, choice := range choices {
			t.GPUs = max(t.GPUs, choice.Ordinal+1)
		}
	}
	merged, err := t.Run(c.ctx, c.listen)
	if merged == nil {
		return nil, err
	}
	if t.GPUs > 0 && merged.Device.Emulated() {
		c.note("the jobs found no GPU and used the emulator, so nothing was timed: check the partition and --sbatch, or give --device cuda to make this an error")
	}
	c.listen(event.Started{Title: fmt.Sprintf("%s on %s, through Slurm", in.Spec.Path, merged.Device.Name), Device: &merged.Device})
	return tune.Show(merged, c.listen), err
}

// flagsOfShards spells the request for the jobs. It leaves out --fresh, with which one that was requeued would start over.
func (r TuneRequest) flagsOfShards() (flags []string) {
	add := func(name string, value any) {
		if !reflect.ValueOf(value).IsZero() {
			flags = append(flags, fmt.Sprintf("--%s=%v", name, reflect.Indirect(reflect.ValueOf(value))))
		}
	}
	for _, setting := range r.Set {
		add("set", setting)
	}
	for _, dir := range r.Include {
		add("include", dir)
	}
	for _, macro := range r.Define {
		add("define", macro)
	}
	for _, h := range r.Allow {
		add("allow", string(h))
	}
	add("device", r.Device)
	add("arch", r.Arch)
	add("space", r.Space)
	add("backend", r.Backend)
	add("best", r.Best)
	add("timeout", r.Timeout)
	add("compile-timeout", r.CompileTimeout)
	add("warmup", r.Warmup)
	add("iters", r.Iters)
	add("budget", r.Budget)
	add("budget", r.TimeBudget)
	add("strategy", r.Strategy)
	add("seed", r.Seed)
	add("batch", r.Batch)
	add("objective", r.Objective)
	add("overall", r.Overall)
	return flags
}
