package trial

import "kerf/internal/device"

// Altered runs a launch whose code was changed, so that its results mean nothing. Nothing is checked, and the later
// launches are left out, since they might take those results for sizes or addresses.
type Altered struct {
	Launch int // its index
	// Anchors is a variable in the launch's image, which gets the address of each of Buffers.
	Anchors string
	Buffers []string
	// Probe, if it has Words, has the launch counted in place of timed.
	Probe Probe
}

func (a Altered) run(r *Runner) {
	r.spoilt = true
	r.allow(device.Hazards...)
	r.launches = r.launches[:a.Launch+1]
	if len(a.Buffers) > 0 {
		var starts []uint64
		for _, name := range a.Buffers {
			starts = append(starts, uint64(r.buffer(name).at))
		}
		r.write(r.address(Place{Image: r.job.Launches[a.Launch].Image, Variable: a.Anchors}), pack(starts)[0])
	}
	if a.Probe.Words > 0 {
		probes := make([]Probe, len(r.launches))
		probes[a.Launch] = a.Probe
		Probed{Probes: probes, Partial: true}.run(r)
		return
	}
	r.listLeftovers()
	r.runOneByOne(r.launches)
	if r.sampler == nil {
		return
	}
	restored := r.changedLeftovers(nil)
	if r.job.Timing.Warm && !r.job.Timing.Restored {
		restored = onlyPromised(restored)
	}
	r.measure(Timed{Focus: a.Launch + 1}.split(r.launches), restored)
}

// discardSpoilt has all data and right answers made again before a job whose results count, since an altered launch may have written anywhere.
func (r *Runner) discardSpoilt() {
	exercise := r.job.Exercise
	if inspected, is := exercise.(Inspected); is {
		exercise = inspected.Exercise
	}
	if _, altered := exercise.(Altered); r.spoilt && !altered {
		r.contentKey, r.answerKey = "", ""
		for _, b := range r.buffers {
			b.stale, b.untouched = true, false
		}
		if r.flushBuffer != 0 {
			r.zero(r.flushBuffer, r.flushBytes())
		}
		r.spoilt = false
	}
}
