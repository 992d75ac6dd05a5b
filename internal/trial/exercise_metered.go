package trial

import (
	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/trial/timing"
)

// Metered is Timed with a warm cache, and then measures the energy of the same runs.
type Metered struct{}

func (Metered) run(r *Runner) {
	meter, counts := r.dev.(device.Meter)
	if !counts {
		r.fail(blame.Environment.Errorf("%s counts no energy", r.info.Name))
		return
	}
	r.job.Timing.Warm = true // a flush would use more energy than most kernels
	Timed{}.run(r)
	if r.err != nil {
		return
	}
	restored := r.changedLeftovers(nil)
	if !r.outcome.Restored {
		restored = onlyPromised(restored)
	}
	if len(restored) > 0 {
		r.note("the energy includes that of restoring " + namesOf(restored) + " before each run")
	}
	r.within("right when it was timed, but not after the runs for its energy", func() {
		r.sample(sampled{timed: r.launches}, restored, leftover.restore, func(work timing.Work) (err error) {
			r.outcome.Energy, err = r.sampler.Energy(work, r.outcome.Summary().Median, meter, r.dev.Sync)
			return err
		})
		r.check()
	})
}
