package tune

import (
	"cmp"
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/result"
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"
)

// quest is a problem whose configurations are not listed.
type quest struct {
	problem space.Point
	space   *space.Space
	size    int // as far as the budget cares
	earlier []*result.Result
}

// survey finds one configuration of each problem, to show the spec's errors, and then the earlier results.
func (l *loop) survey(ctx context.Context) ([]*quest, error) {
	problems, err := l.Spec.Problems(l.Device, l.Pins)
	if err != nil {
		return nil, err
	}
	var quests []*quest
	var items []item
	for _, problem := range problems {
		configurations, pins, err := l.spaceOf(l.Device, problem)
		if err != nil {
			return nil, err
		}
		index := configurations.Index()
		size, err := index.List()
		if err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		} else if size == 0 {
			return nil, l.Spec.ExplainEmpty(configurations, problem, pins)
		}
		one := index.Sample(rand.New(rand.NewPCG(0, 0)))
		if one == nil {
			return nil, at(problem, blame.Input.Errorf("%s: the space is too large to list, and its valid configurations are too rare to find by chance: list fewer values, or group those that go together", l.Spec.Path))
		}
		quests, items = append(quests, &quest{problem: problem, space: configurations, size: size}), append(items, item{problem, []space.Point{index.Point(one)}})
	}
	if _, err := l.begin(ctx, "tune", items, func() {}); err != nil || l.journal == nil {
		return quests, err
	}
	for _, q := range quests {
		if err := l.recall(q); err != nil {
			return nil, err
		}
	}
	return quests, nil
}

// recall takes the earlier results that belong to a quest, if their files are as they were.
func (l *loop) recall(q *quest) error {
	index, problem := q.space.Index(), q.problem.Key()
	for _, r := range l.journal.Results {
		if _, valid := index.Find(r.Params); !valid || r.Problem.Key() != problem || l.earlier(r.Key()) == nil {
			continue
		}
		draft, err := l.draft(r.Problem, r.Params)
		if err == nil {
			err = l.admit(draft)
		}
		if err != nil {
			return err
		}
		q.earlier = append(q.earlier, r)
	}
	return nil
}

// finalsOnly holds each problem's final among the earlier results.
func (l *loop) finalsOnly(ctx context.Context) error {
	quests, err := l.survey(ctx)
	done := 0
	for _, q := range quests {
		done += len(q.earlier)
	}
	if err != nil {
		return err
	} else if done == 0 {
		return blame.Input.Errorf("--finalists: %s holds no results of this spec", l.Out)
	}
	l.observer.Planned(len(quests), done, done)
	for _, q := range quests {
		if err := l.solve(ctx, &supply{earlier: q.earlier}); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) search(ctx context.Context) error {
	deadline := time.Now().Add(l.Search.Budget.Time)
	quests, err := l.survey(ctx)
	if err != nil {
		return err
	}
	trials, done := 0, 0
	for _, q := range quests {
		trials, done = trials+max(l.Shard.share(l.Search.quota(q.size)), len(q.earlier)), done+len(q.earlier)
	}
	if l.Search.Budget.Time > 0 {
		trials = 0
	}
	if err := l.planned(len(quests), trials, done); err != nil {
		return err
	}
	var p *proposer
	for i, q := range quests {
		if p, err = l.Search.propose(ctx, q.space, l.Shard, p); err != nil {
			return err
		}
		// What one problem leaves of its time goes to the later ones.
		if err := l.pursue(ctx, q, p, time.Until(deadline)/time.Duration(len(quests)-i)); err != nil {
			return err
		}
	}
	return nil
}

// batch keeps every core compiling and every card busy, unless so small a budget would be spent before anything was learnt.
func (l *loop) batch(quota int) int {
	if l.Search.Batch > 0 {
		return l.Search.Batch
	} else if l.Search.Strategy != Auto {
		return 2*runtime.GOMAXPROCS(0) + len(l.cards)
	}
	return min(runtime.GOMAXPROCS(0), max(quota/4, 1)) + len(l.cards)
}

// pursue searches one problem. Each result makes room for another proposal.
func (l *loop) pursue(ctx context.Context, q *quest, p *proposer, allowed time.Duration) error {
	defer p.stop()
	var waiting sync.WaitGroup
	defer waiting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, r := range q.earlier {
		p.resume(r)
	}
	batch := l.batch(p.left)
	ready := make(chan entry, batch)
	s := &supply{earlier: q.earlier, entries: ready}
	if l.Search.Budget.Time > 0 {
		s.timeUp = time.After(allowed)
	}
	// Where no time decides what comes next, the same seed can give the same order. Elsewhere a slow compile holds up no other.
	inOrder := l.Search.Strategy != Auto || l.Device.Emulated()
	var previous chan struct{}
	refill := func() error {
		params, found, err := p.ask()
		if !found || err != nil {
			return err
		}
		draft, err := l.draft(q.problem, params)
		if err != nil {
			return err
		}
		l.builder.Submit([]*job.Draft{draft})
		before, sent := previous, make(chan struct{})
		s.owed, previous = s.owed+1, sent
		waiting.Go(func() {
			defer close(sent)
			_, _, _ = draft.Job(ctx)
			if inOrder && before != nil { // its trial meets any error again
				<-before
			}
			ready <- entry{draft: draft}
		})
		return l.admit(draft)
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
	return l.solve(ctx, s)
}
