package tune

import (
	"slices"

	"kerf/internal/engine/experiment"
	"kerf/internal/engine/tune/search"
	"kerf/internal/result"
	"kerf/internal/spec/space"
)

const (
	// Each variant gets equalTries before its speed decides its share, or failingTries while all of its results are failures.
	equalTries, failingTries = 4, 2
	// A slow variant gets leastShare of the tries of the fastest, and one that has only failed gets failingShare.
	leastShare, failingShare = 1.0 / 4, 1.0 / 16
)

// searchOrder searches each variant on its own, since their parameters differ, and divides the proposals among them.
// A variant's share does not depend on its size, so a small one is not starved by a large one.
type searchOrder struct {
	variants []*variantSearch
	size     int  // of all together
	bySpeed  bool // faster variants get more proposals
}

type variantSearch struct {
	*search.Search
	name      string
	tries     int             // the configurations that were proposed or told of
	pending   map[string]bool // those among them that have no result yet
	speed     float64         // of its best result, or 0
	exhausted bool
}

// newSearchOrder lets each variant learn from its search of the previous problem, if there is one.
func newSearchOrder(s Search, spaces []experiment.Space, shard Shard, previous *searchOrder) (*searchOrder, error) {
	o := &searchOrder{bySpeed: s.Strategy == Auto}
	for i := range spaces {
		// Shards start at different variants, since each may have fewer tries than there are variants.
		configurations := spaces[(i+shard.Index*len(spaces)/max(shard.Count, 1))%len(spaces)]
		options := search.Options{Seed: s.Seed, Random: s.Strategy != Auto, Part: shard.Index, Parts: shard.Count}
		if earlier := previous.find(configurations.Variant); earlier != nil {
			options.After = earlier.Search
		}
		found, err := search.New(configurations.Index(), options)
		if err != nil {
			return nil, err
		}
		o.variants = append(o.variants, &variantSearch{Search: found, name: configurations.Variant, pending: map[string]bool{}})
		o.size = addSizes(o.size, found.Size())
	}
	return o, nil
}

// find accepts a nil searchOrder.
func (o *searchOrder) find(variant string) *variantSearch {
	if o != nil {
		if at := slices.IndexFunc(o.variants, func(v *variantSearch) bool { return v.name == variant }); at >= 0 {
			return o.variants[at]
		}
	}
	return nil
}

func (o *searchOrder) next() (space.Point, bool, error) {
	for v := o.furthestBehind(); v != nil; v = o.furthestBehind() {
		if params, found := v.Ask(); found {
			v.tries, v.pending[params.Key()] = v.tries+1, true
			return params, true, nil
		}
		v.exhausted = true
	}
	return nil, false, nil
}

// furthestBehind returns the variant that has had the fewest tries for its share, or nil if all are exhausted.
func (o *searchOrder) furthestBehind() (behind *variantSearch) {
	fastest, least := 0.0, 0.0
	for _, v := range o.variants {
		fastest = max(fastest, v.speed)
	}
	for _, v := range o.variants {
		used := float64(v.tries)
		if o.bySpeed {
			used /= v.share(fastest)
		}
		if !v.exhausted && (behind == nil || used < least) {
			behind, least = v, used
		}
	}
	return behind
}

// share is the variant's number of tries for each try of the fastest variant.
func (v *variantSearch) share(fastest float64) float64 {
	switch hasResult := v.tries > len(v.pending); {
	case hasResult && v.speed == 0 && v.tries >= failingTries:
		return failingShare
	case v.speed == 0 || v.tries < equalTries:
		return 1
	}
	return max(v.speed/fastest, leastShare)
}

func (o *searchOrder) tell(r *result.Result) {
	const tick = 1e-3 // keeps a time of 0 from being infinitely fast
	speed := 0.0
	if r.CanWin() {
		speed = 1 / max(r.Objective().Value, tick)
	} else if r.Status.Passed() {
		speed = 1
	}
	v, key := o.find(r.Variant), r.Params.Key()
	if v == nil {
		return
	} else if !v.pending[key] {
		v.tries++
	}
	delete(v.pending, key)
	v.speed = max(v.speed, speed)
	v.Tell(r.Params, speed)
}

func (o *searchOrder) switchToRandom() {
	for _, v := range o.variants {
		v.SwitchToRandom()
	}
}

func (*searchOrder) stop() {}
