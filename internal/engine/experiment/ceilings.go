package experiment

import (
	"cmp"
	"context"
	"slices"

	"kerf/internal/engine/ceiling"
	"kerf/internal/result"
	"kerf/internal/trial/job"
)

// measureCeilings stands in for the peaks that the jobs' [work] needs and the card's Info lacks. A bundle has no compiler for that.
func (x *Experiment) measureCeilings(ctx context.Context, jobs []*job.Pending) error {
	code, compiles := x.Code.(*job.Sources)
	if !compiles || x.Executor == nil || x.Device.Emulated() {
		return nil
	}
	var missing []string
	for _, pending := range jobs {
		plan := pending.Plan
		if plan.Bytes > 0 && x.Device.PeakGBps == 0 {
			missing = append(missing, ceiling.DRAM)
		}
		if math := cmp.Or(plan.Spec.Work.Math, "f32"); plan.Flops > 0 && x.Device.PeakGFlops[math] == 0 {
			missing = append(missing, math)
			if faster := result.FasterMath[math]; faster != "" {
				missing = append(missing, faster)
			}
		}
	}
	if missing == nil {
		return nil
	}
	meter := ceiling.NewMeter(x.Device, x.Executor, code, x.Timeout)
	x.measured.GFlops = map[string]float64{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(missing))) {
		rate, err := meter.Rate(ctx, name)
		if err != nil {
			x.Note("there is no share of a peak: " + err.Error())
			return ctx.Err()
		} else if name == ceiling.DRAM {
			x.measured.DRAMGBps = rate / 1e3
		} else {
			x.measured.GFlops[name] = rate / 1e3
		}
	}
	return nil
}
