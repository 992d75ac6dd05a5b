package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/space"
)

// searched is a problem whose configurations are searched, and not listed.
type searched struct {
	problem space.Point
	spaces  []experiment.Space // none is empty
	size    int                // as far as the budget cares
	earlier []*result.Result
}

// prepareSearch finds one configuration of each problem and variant, to show the spec's errors, and then the earlier results.
func (t *tuning) prepareSearch(ctx context.Context) ([]*searched, error) {
	problems, err := t.Spec.Problems(t.Device, t.Pins)
	if err != nil {
		return nil, err
	}
	var all []*searched
	var samples []experiment.Problem
	for _, problem := range problems {
		q, configurations, err := t.sampleProblem(ctx, problem)
		if err != nil {
			return nil, err
		}
		all, samples = append(all, q), append(samples, experiment.Problem{Point: problem, Configurations: configurations})
	}
	if _, err := t.Begin(ctx, "tune", samples, func() {}); err != nil || t.Journal == nil {
		return all, err
	}
	for _, q := range all {
		if err := t.takeEarlier(q); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// sampleProblem also returns one configuration of each variant that has any.
func (t *tuning) sampleProblem(ctx context.Context, problem space.Point) (q *searched, samples []space.Point, err error) {
	spaces, err := t.SpacesOf(t.Device, problem)
	if err != nil {
		return nil, nil, err
	}
	q = &searched{problem: problem}
	for _, s := range spaces {
		index := s.Index()
		size, err := index.List()
		if err != nil || ctx.Err() != nil {
			return nil, nil, cmp.Or(err, ctx.Err())
		} else if size == 0 {
			continue
		}
		one := index.Sample(rand.New(rand.NewPCG(0, 0)))
		if one == nil {
			return nil, nil, experiment.InProblem(problem, blame.Input.Errorf("%s: the space is too large to list, and its valid configurations are too rare to find by chance: list fewer values, or group those that go together", t.Spec.Path))
		}
		q.spaces, q.size, samples = append(q.spaces, s), addSizes(q.size, size), append(samples, index.Point(one))
	}
	if q.size == 0 {
		return nil, nil, spaces[0].ExplainEmpty(problem)
	}
	return q, samples, nil
}

// takeEarlier takes the earlier results that belong to a problem, if their files are as they were.
func (t *tuning) takeEarlier(q *searched) error {
	indexes, problem := map[string]*space.Index{}, q.problem.Key()
	for _, s := range q.spaces {
		indexes[s.Variant] = s.Index()
	}
	for _, r := range t.Journal.Results {
		index := indexes[r.Variant]
		if index == nil || r.Problem.Key() != problem || t.Earlier(r.Key()) == nil {
			continue
		} else if _, valid := index.Find(r.Params); !valid {
			continue
		}
		pending, err := t.NewJob(r.Problem, r.Params)
		if err == nil {
			err = t.AddInputs(pending)
		}
		if err != nil {
			return err
		}
		q.earlier = append(q.earlier, r)
	}
	return nil
}

// finalsOnly holds each problem's final among the earlier results.
func (t *tuning) finalsOnly(ctx context.Context) error {
	all, err := t.prepareSearch(ctx)
	done := 0
	for _, q := range all {
		done += len(q.earlier)
	}
	if err != nil {
		return err
	} else if err := t.requireOwnObjective(); err != nil {
		return err
	} else if done == 0 {
		return blame.Input.Errorf("--finalists: %s holds no results of this spec", t.Out)
	}
	t.Listen(event.Planned{Problems: len(all), Trials: done, Done: done})
	for _, q := range all {
		if err := t.solve(ctx, &supply{earlier: q.earlier}); err != nil {
			return err
		}
	}
	return nil
}

func (t *tuning) search(ctx context.Context) error {
	deadline := time.Now().Add(t.Search.Budget.Time)
	all, err := t.prepareSearch(ctx)
	if err != nil {
		return err
	}
	trials, done := 0, 0
	for _, q := range all {
		trials, done = trials+max(t.Shard.share(t.Search.quota(q.size)), len(q.earlier)), done+len(q.earlier)
		if t.Search.quota(q.size) < len(q.spaces) {
			t.Note(fmt.Sprintf("the budget is less than the %s, so some are not tried", human.Of(len(q.spaces), "variant")))
		}
	}
	if t.Search.Budget.Time > 0 {
		trials = 0
	}
	if err := t.planned(len(all), trials, done); err != nil {
		return err
	}
	var p *proposer
	for i, q := range all {
		if p, err = t.Search.propose(ctx, q.spaces, t.Shard, p); err != nil {
			return err
		}
		// What one problem leaves of its time goes to the later ones.
		if err := t.searchOne(ctx, q, p, time.Until(deadline)/time.Duration(len(all)-i)); err != nil {
			return err
		}
	}
	return nil
}

// batch keeps every core compiling and every card busy, unless so small a budget would be spent before anything was learnt.
func (t *tuning) batch(quota int) int {
	if t.Search.Batch > 0 {
		return t.Search.Batch
	} else if t.Search.Strategy != Auto {
		return 2*runtime.GOMAXPROCS(0) + len(t.cards)
	}
	return min(runtime.GOMAXPROCS(0), max(quota/4, 1)) + len(t.cards)
}

// searchOne searches one problem. Each result makes room for another proposal.
func (t *tuning) searchOne(ctx context.Context, q *searched, p *proposer, allowed time.Duration) error {
	defer p.stop()
	var waiting sync.WaitGroup
	defer waiting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, r := range q.earlier {
		p.resume(r)
	}
	batch := t.batch(p.left)
	ready := make(chan entry, batch)
	s := &supply{earlier: q.earlier, entries: ready, spaceSize: q.size}
	if q.size == math.MaxInt {
		s.spaceSize = result.Unlisted
	}
	if t.Search.Budget.Time > 0 {
		s.timeUp = time.After(allowed)
	}
	// Where no time decides what comes next, the same seed can give the same order. Elsewhere a slow compile holds up no other.
	inOrder := t.Search.Strategy != Auto || t.Device.Emulated()
	var previous chan struct{}
	refill := func() error {
		params, found, err := p.ask()
		if !found || err != nil {
			return err
		}
		pending, err := t.NewJob(q.problem, params)
		if err != nil {
			return err
		}
		t.Submit(pending)
		before, sent := previous, make(chan struct{})
		s.owed, previous = s.owed+1, sent
		waiting.Go(func() {
			defer close(sent)
			pending.AwaitCompiles(ctx)
			if inOrder && before != nil {
				<-before
			}
			ready <- entry{pending: pending}
		})
		return t.AddInputs(pending)
	}
	s.learn = func(r *result.Result) error {
		p.tell(r)
		return refill()
	}
	for range batch {
		if err := refill(); err != nil {
			return err
		}
	}
	return t.solve(ctx, s)
}
