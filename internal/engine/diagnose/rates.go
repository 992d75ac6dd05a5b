package diagnose

import (
	"context"

	"kerf/internal/engine/ceiling"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
)

// measureRates gives the ceilings of memory, and of the arithmetic that the launches have. meter is nil on the emulator.
func measureRates(ctx context.Context, meter *ceiling.Meter, clockMHz int, launches []*launch) (model.Rates, error) {
	if meter == nil {
		return model.Nominal, nil
	}
	rates := model.Rates{Cycles: float64(clockMHz)}
	type wanted struct {
		name string
		rate *float64
	}
	all := []wanted{
		{ceiling.DRAM, &rates.DRAM}, {ceiling.L2, &rates.L2}, {ceiling.Scatters, &rates.Scatters},
		{ceiling.Atomics, &rates.Atomics}, {ceiling.Starts, &rates.Starts}, {"f32", &rates.Flops[probe.F32]},
	}
	for _, l := range launches {
		if l.module != nil {
			for _, form := range probe.FormsIn(l.module.Module, l.kernel.Function) {
				all = append(all, wanted{form.Name, &rates.Flops[form.Math]})
			}
		}
	}
	for _, one := range all {
		rate, err := meter.Rate(ctx, one.name)
		if err != nil {
			return rates, err
		}
		*one.rate = max(*one.rate, rate) // no mix of forms beats the fastest
	}
	return rates, nil
}
