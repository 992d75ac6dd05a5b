package trial

import (
	"slices"
	"strings"

	"kerf/internal/device"
	"kerf/internal/trial/timing"
)

const (
	// A run gains from a leftover if restoring that makes it slower by both of these.
	gainShare        = 0.03
	gainMicroseconds = 0.1
	// A few samples raise the suspicion of a gain, and more confirm it.
	suspectingSamples, confirmingSamples = 2, 12
	// A real gain shows every time, and one sample of a short kernel may be fast by chance.
	confirmations = 2
	// Under shortRun microseconds, the thorough checks cost too little to be worth skipping.
	shortRun = 20
)

// timeWholeRuns times the launches so that nothing which one run leaves makes the next one cheaper.
//
// A cold sample restores all that the launches change, since its flush hides that work. A warm one could then
// be no graph, and would find other lines in L2. So it restores only what the spec promises, unless the rest turns out to matter.
func (r *Runner) timeWholeRuns(launches sampled) {
	plan, notes := r.job.Timing, len(r.outcome.Notes)
	timeRestoring := func(restored []leftover) {
		r.outcome.Notes = r.outcome.Notes[:notes]
		r.measure(launches, restored)
	}
	restoresAll := !plan.Warm || plan.Restored
	restored := r.changedLeftovers(nil)
	if !restoresAll {
		restored = onlyPromised(restored)
	}
	timeRestoring(restored)
	r.outcome.Restored = plan.Restored
	if plan.Proven || !r.deservesThoroughChecks() {
		return
	}
	rest := r.changedLeftovers(restored)
	if len(rest) == 0 {
		return
	}
	if !restoresAll {
		if !r.gainsFrom(launches, restored, rest, suspectingSamples) {
			return
		}
		for range confirmations {
			timeRestoring(restored) // a kernel may begin to gain only after many launches
			if !r.gainsFrom(launches, restored, rest, confirmingSamples) {
				return
			}
		}
	}
	timeRestoring(slices.Concat(restored, rest))
	if !restoresAll {
		r.outcome.Restored = true
		r.note("a launch is faster on what the last one left in " + namesOf(rest) + ", so each sample is one launch, with that restored first")
	}
}

// deservesThoroughChecks spares a sweep the costly checks of configurations that do not lead.
func (r *Runner) deservesThoroughChecks() bool {
	beat, times := r.job.Timing.Beat, r.outcome.Times
	return r.err == nil && (beat == 0 || len(times) == 0 || slices.Min(times) < max(beat, shortRun))
}

// gainsFrom reports whether a run is faster with the rest as the timed launches left it than with it restored.
// Disturbances only ever add to a time, so it compares the fastest samples.
func (r *Runner) gainsFrom(launches sampled, restored, rest []leftover, samples int) bool {
	fastest := func(restoreRest bool) (microseconds float64) {
		prepare := func(l leftover) {
			inRest := slices.Contains(rest, l)
			if restoreRest || !inRest {
				l.restore()
			}
			if inRest {
				r.rewrite(l)
			}
		}
		r.sample(launches, slices.Concat(restored, rest), prepare, func(work timing.Work) (err error) {
			microseconds, err = r.sampler.Undisturbed(work, samples, slices.Max(r.outcome.Times), r.deadline)
			return err
		})
		return microseconds
	}
	asLeft := fastest(false)
	afresh := fastest(true)
	return r.err == nil && afresh > asLeft*(1+gainShare)+gainMicroseconds
}

// rewrite writes a leftover's own content back, so that both kinds of sample find the same lines in L2.
func (r *Runner) rewrite(l leftover) {
	const vectorBytes = 16 // kerf_paint needs this alignment
	start, bytes := l.span()
	skipped := min(int64(-start%vectorBytes), bytes)
	r.fillPattern(start+device.Ptr(skipped), start+device.Ptr(skipped), bytes-skipped, 0)
}

func namesOf(leftovers []leftover) string {
	names := make([]string, len(leftovers))
	for i, l := range leftovers {
		names[i] = l.name()
	}
	return strings.Join(names, " or ")
}
