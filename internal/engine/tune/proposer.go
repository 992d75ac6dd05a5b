package tune

import (
	"context"
	"iter"
	"math"

	"kerf/internal/engine/experiment"
	"kerf/internal/engine/tune/search"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
)

// Strategy is the order in which configurations are tried.
type Strategy string

const (
	Exhaustive Strategy = "exhaustive"
	Random     Strategy = "random"
	Auto       Strategy = "auto"
)

// Search says which configurations a sweep tries. The zero Search tries all.
type Search struct {
	Strategy Strategy
	// Budget's Count and Fraction are for each problem, and its Time is for all together.
	Budget spec.Budget
	Seed   uint64
	// Batch is how many configurations may be under way at once, or 0 for the default.
	Batch int
	// Finalists tries nothing new, and only holds the finals among the earlier results.
	Finalists bool
}

func (s Search) triesAll() bool {
	return (s.Strategy == "" || s.Strategy == Exhaustive) && s.Budget == spec.Budget{}
}

// quota is how many configurations to try of so many, where math.MaxInt stands for too many to list.
func (s Search) quota(size int) int {
	quota := min(size, experiment.MostTrials)
	if s.Budget.Count > 0 {
		quota = min(quota, s.Budget.Count)
	}
	if s.Budget.Fraction > 0 {
		quota = int(min(float64(quota), math.Ceil(s.Budget.Fraction*float64(size))))
	}
	return quota
}

// proposer gives one problem's configurations, until its quota is spent.
type proposer struct {
	*search.Search
	left int
	// next is set where the order is the spec's.
	next  func() (space.Point, error, bool)
	stop  func()
	turn  int
	shard Shard
	told  map[string]bool
}

// propose starts on a space. after is the proposer of the previous problem, or nil.
func (s Search) propose(ctx context.Context, configurations *space.Space, shard Shard, after *proposer) (*proposer, error) {
	options := search.Options{Seed: s.Seed, Random: s.Strategy != Auto}
	if s.Strategy != Exhaustive {
		options.Part, options.Parts = shard.Index, shard.Count
	}
	if after != nil {
		options.After = after.Search
	}
	found, err := search.New(configurations.Index(), options)
	if err != nil {
		return nil, err
	}
	p := &proposer{Search: found, left: s.quota(found.Size()), stop: func() {}, shard: shard, told: map[string]bool{}}
	switch {
	case s.Strategy == Exhaustive:
		p.next, p.stop = iter.Pull2(configurations.All(ctx))
		fallthrough
	case p.left < found.Size():
		p.left = shard.share(p.left)
	case s.Budget.Count > 0 && s.Budget.Time == 0:
		found.SwitchToRandom() // all will be tried, in whatever order
	}
	return p, nil
}

func (p *proposer) ask() (space.Point, bool, error) {
	if p.left <= 0 {
		return nil, false, nil
	}
	p.left--
	if p.next == nil {
		params, found := p.Ask()
		return params, found, nil
	}
	for {
		params, err, found := p.next()
		p.turn++
		if !found || err != nil || p.shard.takes(p.turn-1) && !p.told[params.Key()] {
			return params, found, err
		}
	}
}

// resume counts an earlier result against the quota.
func (p *proposer) resume(r *result.Result) {
	p.tell(r)
	p.left, p.told[r.Params.Key()] = p.left-1, true
}

func (p *proposer) tell(r *result.Result) {
	const tick = 1e-3 // keeps a time of 0 from being infinitely fast
	speed := 0.0
	if r.CanWin() {
		speed = 1 / max(r.Objective().Value, tick)
	} else if r.Status.Passed() {
		speed = 1
	}
	p.Tell(r.Params, speed)
}
