package tune

import (
	"context"
	"math"

	"kerf/internal/engine/experiment"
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
	order
	left int

	spills map[string]*spills // by variant
	// postponed were compiled and not run. They cost no quota, and come back once nothing else is left.
	postponed []space.Point
	// mayPostpone is how many more proposals may be postponed, since each costs a compile.
	mayPostpone int
}

func newProposer(o order, quota int) *proposer {
	return &proposer{order: o, left: quota, spills: map[string]*spills{}, mayPostpone: quota}
}

// order is a Strategy at work on the spaces of one problem: a listOrder or a searchOrder.
type order interface {
	// next returns a configuration that it has neither returned nor been told of, unless none is left.
	next() (params space.Point, found bool, err error)
	// tell gives the result of a configuration, whether next returned it or not.
	tell(r *result.Result)
	stop()
}

// propose starts on a problem's spaces. after is the proposer of the previous problem, or nil.
func (s Search) propose(ctx context.Context, spaces []experiment.Space, shard Shard, after *proposer) (*proposer, error) {
	if s.Strategy == Exhaustive {
		size, err := listedSize(spaces)
		return newProposer(newListOrder(ctx, spaces, shard), shard.share(s.quota(size))), err
	}
	var previous *searchOrder
	if after != nil {
		previous, _ = after.order.(*searchOrder)
	}
	o, err := newSearchOrder(s, spaces, shard, previous)
	if err != nil {
		return nil, err
	}
	quota := s.quota(o.size)
	if quota < o.size {
		quota = shard.share(quota)
	} else if s.Budget.Count > 0 && s.Budget.Time == 0 {
		o.switchToRandom() // all will be tried, in whatever order
	}
	return newProposer(o, quota), nil
}

func listedSize(spaces []experiment.Space) (total int, err error) {
	for _, s := range spaces {
		size, err := s.Index().List()
		if err != nil {
			return 0, err
		}
		total = addSizes(total, size)
	}
	return total, nil
}

// addSizes saturates at math.MaxInt, which stands for too many to list.
func addSizes(a, b int) int { return a + min(b, math.MaxInt-a) }

func (p *proposer) ask() (space.Point, bool, error) {
	if p.left <= 0 {
		return nil, false, nil
	}
	p.left--
	params, found, err := p.next()
	if !found && err == nil && len(p.postponed) > 0 {
		params, found = p.postponed[0], true
		p.postponed, p.mayPostpone = p.postponed[1:], 0
	}
	return params, found, err
}

// learn takes the result of a trial.
func (p *proposer) learn(r *result.Result) {
	p.tell(r)
	p.spillsOf(r.Variant).learn(r)
}

func (p *proposer) spillsOf(variant string) *spills {
	if p.spills[variant] == nil {
		p.spills[variant] = &spills{}
	}
	return p.spills[variant]
}

// postpone reports whether a proposal's local memory rules it out. The order then takes it for a failure.
func (p *proposer) postpone(plan *spec.Plan, localBytes int) bool {
	variant := plan.Spec.VariantName()
	if p.mayPostpone <= 0 || !p.spillsOf(variant).ruleOut(localBytes) {
		return false
	}
	p.tell(&result.Result{Variant: variant, Params: plan.Params})
	p.postponed, p.mayPostpone, p.left = append(p.postponed, plan.Params), p.mayPostpone-1, p.left+1
	return true
}

// resume counts an earlier result against the quota.
func (p *proposer) resume(r *result.Result) {
	p.learn(r)
	p.left--
}
