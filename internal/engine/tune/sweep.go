package tune

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"kerf/internal/base/human"
	"kerf/internal/result"
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"
)

// ahead is how many configurations are compiled before the device needs them.
// It keeps every core busy, and bounds the binaries held in memory.
const ahead = 256

// Sweep tries the configurations of each problem, all of them unless the request has a Search, and names the winners.
// The others are cards of the same model as the lab's. After an error the report holds what was found until then.
func Sweep(ctx context.Context, lab Lab, request Request, observer Observer, others ...Card) (*result.Report, error) {
	l := newLoop(lab, request, observer)
	l.sweeps = true
	l.hire(others)
	way := l.sweep
	if request.Search.Finalists {
		way = l.finalsOnly
	} else if !request.Search.triesAll() {
		way = l.search
	}
	err := way(ctx)
	if err == nil {
		err = l.closeShard()
	}
	return l.finish(err)
}

func (l *loop) sweep(ctx context.Context) error {
	whole, trials, err := l.agenda(ctx)
	if err != nil {
		return err
	}
	items := whole
	if l.Shard.Count > 0 {
		items, trials = l.Shard.of(whole)
	}
	var feeding sync.WaitGroup
	defer feeding.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	entries := make(chan entry, ahead)
	done := map[string]*result.Result{}
	_, err = l.begin(ctx, "tune", whole, func() {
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
	if err := l.planned(len(items), trials, len(done)); err != nil {
		return err
	}
	for _, it := range items {
		if err := l.solve(ctx, &supply{entries: entries, owed: len(it.configs)}); err != nil {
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
		e.earlier = done[result.Key(problem, params)]
		if e.earlier == nil {
			e.draft, e.err = l.draft(problem, params)
			if e.err == nil {
				drafts = append(drafts, e.draft)
			}
		}
	}
	l.builder.Submit(drafts)
	return entries
}

// solve takes one problem's entries.
func (l *loop) solve(ctx context.Context, s *supply) error {
	start := len(l.report.Results)
	if err := l.work(ctx, s); err != nil {
		return err
	}
	results := l.report.Results[start:]
	if l.Shard.Count == 0 {
		if err := l.decide(ctx, results); err != nil {
			return err
		}
	}
	conclude(l.report, results, l.observer)
	return nil
}

// conclude names the winner among one problem's results, if there are any.
func conclude(report *result.Report, results []*result.Result, observer Observer) {
	if winner, found := result.Best(results); found {
		report.Best = append(report.Best, winner)
		observer.Solved(results, &winner)
	} else if len(results) > 0 {
		observer.Solved(results, nil)
	}
}

// Show takes an observer through results that are known already.
func Show(f *result.File, observer Observer) *result.Report {
	report := result.NewReport(&f.Device)
	for _, results := range result.ByProblem(f.Results) {
		report.Results = append(report.Results, results...)
		conclude(report, results, observer)
	}
	return report
}

// planned tells the observer, and a shard's file, how much there is to do.
func (l *loop) planned(problems, trials, done int) error {
	if done > 0 && trials > 0 {
		l.note(fmt.Sprintf("resuming: %s holds %s of the %s", l.Out, human.Count(done), human.Of(trials, "result")))
	} else if done > 0 {
		l.note(fmt.Sprintf("resuming: %s holds %s", l.Out, human.Of(done, "result")))
	}
	l.observer.Planned(problems, trials, done)
	return l.openShard(trials)
}
