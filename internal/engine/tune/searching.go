package tune

import (
	"context"
	"math"
	"runtime"
	"sync"

	"kerf/internal/result"
)

// searching is the search of one problem, under way. Each result makes room for another proposal.
type searching struct {
	supply
	proposer *proposer
	cancel   context.CancelFunc
	waiting  sync.WaitGroup // for the proposals that are compiling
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

// startSearch starts compiling a problem's first proposals. after is the search of the previous problem, or nil.
func (t *tuning) startSearch(ctx context.Context, q *searched, after *searching) (*searching, error) {
	var previous *proposer
	if after != nil {
		previous = after.proposer
	}
	p, err := t.Search.propose(ctx, q.spaces, t.Shard, previous)
	if err != nil {
		return nil, err
	}
	for _, r := range q.earlier {
		p.resume(r)
	}
	batch := t.batch(p.left)
	ready := make(chan entry, batch)
	s := &searching{supply: supply{earlier: q.earlier, entries: ready, spaceSize: q.size}, proposer: p}
	ctx, s.cancel = context.WithCancel(ctx)
	if q.size == math.MaxInt {
		s.spaceSize = result.Unlisted
	}
	// Where no time decides what comes next, the same seed can give the same order. Elsewhere a slow compile holds up no other.
	inOrder := t.Search.Strategy != Auto || t.Device.Emulated()
	var latest chan struct{}
	others := t.otherShards(q.problem)
	refill := func() error {
		others.tell(p.order)
		params, found, err := p.ask()
		if !found || err != nil {
			return err
		}
		pending, err := t.NewJob(q.problem, params)
		if err != nil {
			return err
		}
		t.Submit(pending)
		err = t.AddInputs(pending)
		before, sent := latest, make(chan struct{})
		s.owed, latest = s.owed+1, sent
		s.waiting.Go(func() {
			defer close(sent)
			pending.AwaitCompiles(ctx)
			compiled := entry{pending: pending}
			if !inOrder {
				compiled.localBytes = pending.LocalBytes(ctx)
			} else if before != nil {
				<-before
			}
			ready <- compiled
		})
		return err
	}
	s.learn = func(r *result.Result) error {
		p.learn(r)
		return refill()
	}
	s.postpone = func(e entry) (bool, error) {
		if !p.postpone(e.pending.Plan, e.localBytes) {
			return false, nil
		}
		return true, refill()
	}
	for i := 0; i < batch && err == nil; i++ {
		err = refill()
	}
	return s, err
}

// stop accepts nil, and may be called again.
func (s *searching) stop() {
	if s != nil {
		s.cancel()
		s.waiting.Wait()
		s.proposer.stop()
	}
}
