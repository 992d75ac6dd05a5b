package tune

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"kerf/internal/human"
	"kerf/internal/job"
	"kerf/internal/result"
	"kerf/internal/space"
	"kerf/internal/trial"
)

// ahead is how many configurations are compiled before the device needs them.
// It keeps every core busy, and bounds the binaries held in memory.
const ahead = 256

// Sweep tries every configuration of each problem, and names the winners. After
// an error the report holds what was found until then.
func Sweep(ctx context.Context, lab Lab, request Request, observer Observer) (*result.Report, error) {
	l := newLoop(lab, request, observer)
	l.sweeps = true
	return l.finish(l.sweep(ctx))
}

// entry is a configuration that has an earlier result, or else a draft that is compiling.
type entry struct {
	earlier *result.Result
	draft   *job.Draft
	err     error
}

func (l *loop) sweep(ctx context.Context) error {
	items, trials, err := l.agenda(ctx)
	if err != nil {
		return err
	}
	var feeding sync.WaitGroup
	defer feeding.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	entries := make(chan entry, ahead)
	done := map[string]*result.Result{}
	_, err = l.begin(ctx, "tune", items, func() {
		for _, it := range items {
			for _, params := range it.configs {
				if r := l.earlier(result.Key(it.problem, params)); r != nil {
					done[r.Key()] = r
				}
			}
		}
		feeding.Go(func() { l.feed(ctx, items, done, entries) })
	})
	if err != nil {
		return err
	}
	if len(done) > 0 {
		l.note(fmt.Sprintf("resuming: %s holds %s of the %s", l.Out, human.Count(len(done)), human.Of(trials, "result")))
	}
	l.observer.Planned(len(items), trials, len(done))
	for _, it := range items {
		if err := l.solve(ctx, it, entries); err != nil {
			return err
		}
	}
	return nil
}

// feed sends an entry for each configuration, in order.
func (l *loop) feed(ctx context.Context, items []item, done map[string]*result.Result, entries chan<- entry) {
	defer close(entries)
	for _, it := range items {
		for chunk := range slices.Chunk(it.configs, ahead) {
			for _, e := range l.submit(it.problem, chunk, done) {
				select {
				case entries <- e:
				case <-ctx.Done():
					return
				}
			}
		}
	}
}

func (l *loop) submit(problem space.Point, configs []space.Point, done map[string]*result.Result) []entry {
	entries := make([]entry, len(configs))
	var drafts []*job.Draft
	for i, params := range configs {
		e := &entries[i]
		if e.earlier = done[result.Key(problem, params)]; e.earlier == nil {
			if e.draft, e.err = l.draft(problem, params); e.err == nil {
				drafts = append(drafts, e.draft)
			}
		}
	}
	l.builder.Submit(drafts)
	return entries
}

// solve takes one problem's entries.
func (l *loop) solve(ctx context.Context, it item, entries <-chan entry) error {
	start, best := len(l.report.Results), 0.0
	for range it.configs {
		e := <-entries
		if ctx.Err() != nil {
			return ctx.Err()
		} else if e.err != nil {
			return e.err
		}
		r := e.earlier
		if r == nil {
			var err error
			if r, _, err = l.try(ctx, e.draft, func(j *trial.Job) { j.Timing.Beat = best }); err != nil {
				return err
			}
			if err := l.record(r); err != nil {
				return err
			}
			l.observer.Tried(r)
		}
		l.report.Results = append(l.report.Results, r)
		if r.Time != nil && (best == 0 || r.Time.Median < best) {
			best = r.Time.Median
		}
	}
	results := l.report.Results[start:]
	if err := l.decide(ctx, results); err != nil {
		return err
	}
	if winner, found := result.Best(results); found {
		l.report.Best = append(l.report.Best, winner)
		l.observer.Solved(results, &winner)
	} else {
		l.observer.Solved(results, nil)
	}
	return nil
}
