package trial

import (
	"kerf/internal/base/workspace"
	"kerf/internal/spec"
	"kerf/internal/spec/quickrun"
	"kerf/internal/trial/timing"
)

// QuickRun launches as QuickRunCUDA does: once, and then a counted number of times.
// All of those launches print, nothing is restored between them, and the check comes after the last.
type QuickRun struct {
	quickrun.Routine
	// Dir and Umask are those of the request, for the dump.
	Dir   string
	Umask []int // one or none; gob would send a pointer to 0 as nil
}

// NewQuickRun returns the Exercise whose dump goes to w.
func NewQuickRun(w workspace.Workspace, routine quickrun.Routine) QuickRun {
	q := QuickRun{Routine: routine, Dir: w.Dir}
	if w.Umask != nil {
		q.Umask = []int{*w.Umask}
	}
	return q
}

func (q QuickRun) workspace() workspace.Workspace {
	w := workspace.Workspace{Dir: q.Dir}
	if q.Umask != nil {
		w.Umask = &q.Umask[0]
	}
	return w
}

func (q QuickRun) run(r *Runner) {
	if r.sampler != nil && q.Flush != quickrun.NeverFlush {
		r.flush()
	}
	r.runOneByOne(r.launches)
	if q.Runs != spec.Adaptive && q.Runs != 0 {
		q.count(r)
	}
	if r.err != nil {
		return
	}
	r.outcome.Output = r.dev.Printed()
	r.recordResources()
	if q.Dump != "" {
		r.dump(r.buffers[len(r.buffers)-1], q.workspace(), q.Dump, q.DumpFormat)
	}
	r.check()
	if q.Runs == spec.Adaptive && r.sampler != nil {
		r.measure(sampled{timed: r.launches}, nil)
		r.requireGuards()
	}
}

func (q QuickRun) count(r *Runner) {
	if r.sampler == nil {
		r.note("the emulator makes the timed launches, but keeps no time")
		for run := 0; run < q.Runs && r.err == nil; run++ {
			r.runOneByOne(r.launches)
		}
		return
	}
	work := timing.Work{Run: r.asFunction(func() { r.queue(r.launches...) }), Operations: 2}
	switch q.Flush {
	case quickrun.FlushAtStart:
		r.flush()
	case quickrun.FlushEveryRun:
		work.Prepare = r.asFunction(r.flush)
	}
	r.do(func() (err error) {
		if q.Apart || work.Prepare != nil {
			r.outcome.Counted, err = r.sampler.CountApart(work, q.Runs)
		} else {
			r.outcome.Counted, err = r.sampler.CountTogether(work.Run, q.Runs)
		}
		return err
	})
	if r.err != nil {
		return
	}
	r.note(r.sampler.Disturbances()...)
	if q.Apart {
		r.outcome.Listed = r.outcome.Counted.Each
	}
}
