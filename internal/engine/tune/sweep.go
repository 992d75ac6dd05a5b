package tune

import (
	"context"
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
	submitted, entries := make(chan entry, experiment.Ahead), make(chan entry, experiment.Ahead)
	done := 0
	_, err = t.Begin(ctx, "tune", whole, func() {
		// They are looked up now, since the journal changes while feed runs.
		earlier := make([][]*result.Result, len(problems))
		for i, p := range problems {
			earlier[i] = make([]*result.Result, len(p.Configurations))
			for k, params := range p.Configurations {
				if earlier[i][k] = t.EarlierOf(p.Point, params); earlier[i][k] != nil {
					done++
				}
			}
		}
		feeding.Go(func() { t.feed(ctx, problems, earlier, submitted) })
	})
	if err != nil {
		return err
	}
	if err := t.planned(len(problems), trials, done); err != nil {
		return err
	}
	feeding.Go(func() { passWhenCompiled(ctx, submitted, entries) })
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
func (t *tuning) feed(ctx context.Context, problems []experiment.Problem, earlier [][]*result.Result, entries chan<- entry) {
	defer close(entries)
	for i, p := range problems {
		for start, end := 0, 0; start < len(p.Configurations); start = end {
			end = min(start+experiment.Ahead, len(p.Configurations))
			if i == 0 && start == 0 {
				end = 1 // the card starts on it while the others are looked up
			}
			for _, e := range t.submit(p.Point, p.Configurations[start:end], earlier[i][start:end]) {
				select {
				case entries <- e:
				case <-ctx.Done():
					return
				}
			}
		}
	}
}

// passWhenCompiled keeps the order of the entries.
func passWhenCompiled(ctx context.Context, submitted <-chan entry, compiled chan<- entry) {
	defer close(compiled)
	for e := range submitted {
		if e.pending != nil {
			e.pending.AwaitCompiles(ctx)
		}
		select {
		case compiled <- e:
		case <-ctx.Done():
			return
		}
	}
}

func (t *tuning) submit(problem space.Point, configs []space.Point, earlier []*result.Result) []entry {
	entries := make([]entry, len(configs))
	var jobs []*job.Pending
	for i, params := range configs {
		e := &entries[i]
		e.earlier = earlier[i]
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
