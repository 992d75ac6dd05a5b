package tune

import (
	"context"
	"slices"
	"sync"

	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"
)

func (t *tuning) sweep(ctx context.Context) error {
	whole, trials, err := t.AllConfigurations(ctx)
	if err != nil {
		return err
	}
	problems := whole
	if t.Shard.Count > 0 {
		problems, trials = t.Shard.of(whole)
	}
	var feeding sync.WaitGroup
	defer feeding.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	entries := make(chan entry, experiment.Ahead)
	done := map[string]*result.Result{}
	_, err = t.Begin(ctx, "tune", whole, func() {
		for _, p := range problems {
			for _, params := range p.Configurations {
				if r := t.Earlier(result.Key(p.Point, params)); r != nil {
					done[r.Key()] = r
				}
			}
		}
		feeding.Go(func() { t.feed(ctx, problems, done, entries) })
	})
	if err != nil {
		return err
	}
	if err := t.planned(len(problems), trials, len(done)); err != nil {
		return err
	}
	sizes := map[string]int{} // a shard has only a part of each
	for _, p := range whole {
		sizes[p.Point.Key()] = len(p.Configurations)
	}
	for _, p := range problems {
		if err := t.solve(ctx, &supply{entries: entries, owed: len(p.Configurations), spaceSize: sizes[p.Point.Key()]}); err != nil {
			return err
		}
	}
	return nil
}

// feed sends an entry for each configuration, in order.
func (t *tuning) feed(ctx context.Context, problems []experiment.Problem, done map[string]*result.Result, entries chan<- entry) {
	defer close(entries)
	for _, p := range problems {
		for chunk := range slices.Chunk(p.Configurations, experiment.Ahead) {
			for _, e := range t.submit(p.Point, chunk, done) {
				select {
				case entries <- e:
				case <-ctx.Done():
					return
				}
			}
		}
	}
}

func (t *tuning) submit(problem space.Point, configs []space.Point, done map[string]*result.Result) []entry {
	entries := make([]entry, len(configs))
	var jobs []*job.Pending
	for i, params := range configs {
		e := &entries[i]
		e.earlier = done[result.Key(problem, params)]
		if e.earlier == nil {
			e.pending, e.err = t.NewJob(problem, params)
			if e.err == nil {
				jobs = append(jobs, e.pending)
			}
		}
	}
	t.Submit(jobs...)
	return entries
}
