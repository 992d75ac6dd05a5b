package trial

import (
	"slices"
	"time"

	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
)

// follow runs a job whose launches are counted.
func (r *Runner) follow(routine *spec.Routine, started time.Time) {
	timer, keepsTime := r.dev.(device.Timer)
	flushes := keepsTime && routine.Flush != spec.NeverFlush
	r.runOneByOne(r.ready(r.job.Setup))
	r.launches = r.ready(r.job.Launches)
	if flushes {
		r.flush()
	}
	r.runOneByOne(r.launches)
	switch {
	case routine.Runs == spec.Adaptive || routine.Runs == 0:
	case keepsTime:
		if routine.Flush == spec.FlushAtStart {
			r.flush()
		}
		r.count(timer, routine)
	default:
		r.note("the emulator makes the timed launches, but keeps no time")
		for run := 0; run < routine.Runs && r.err == nil; run++ {
			r.runOneByOne(r.launches)
		}
	}
	if r.err != nil {
		return
	}
	r.outcome.Output = r.dev.Printed()
	r.describe()
	if routine.Dump != "" {
		r.dump(r.buffers[len(r.buffers)-1], routine.Dump, routine.DumpFormat)
	}
	if r.check(); routine.Runs == spec.Adaptive && keepsTime && r.err == nil {
		r.newSampler(timer, started, nil, nil).time()
		r.requireGuards()
		r.dev.Printed()
	}
}

// count times the routine's runs as they are, with no warm-up and nothing taken off.
func (r *Runner) count(timer device.Timer, routine *spec.Routine) {
	apart := routine.Apart || routine.Flush == spec.FlushEveryRun
	counted := &result.Counted{Runs: routine.Runs}
	for left := routine.Runs; left > 0 && r.err == nil; {
		// The runs of a batch are one sample, or one each.
		samples, runs := 1, min(left, opsPerBatch)
		if apart {
			samples, runs = min(left, opsPerBatch/4), 1
		}
		sample := device.Sample{Timed: func() error {
			for range runs {
				r.queue(r.launches...)
			}
			return r.err
		}}
		if routine.Flush == spec.FlushEveryRun {
			sample.Before = func() error {
				r.flush()
				return r.err
			}
		}
		times, total, err := timer.Time(slices.Repeat([]device.Sample{sample}, samples))
		if r.fail(err); apart {
			counted.Each, counted.Total = append(counted.Each, times...), counted.Total+total
		} else if err == nil {
			counted.Total += times[0]
		}
		left -= samples * runs
	}
	if r.err == nil {
		r.outcome.Counted = counted
		r.noteDisturbances(timer)
	}
}
