package tune

import (
	"context"
	"iter"
	"slices"

	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/space"
)

// listOrder is the spec's order. Variants take turns, so that a budget reaches them all.
type listOrder struct {
	waiting []pulled // the next in turn comes first
	turn    int
	shard   Shard
	told    map[string]bool
}

// pulled is what is left of one variant's configurations.
type pulled struct {
	next func() (space.Point, error, bool)
	stop func()
}

func newListOrder(ctx context.Context, spaces []experiment.Space, shard Shard) *listOrder {
	o := &listOrder{shard: shard, told: map[string]bool{}}
	for _, s := range spaces {
		next, stop := iter.Pull2(s.All(ctx))
		o.waiting = append(o.waiting, pulled{next, stop})
	}
	return o
}

func (o *listOrder) next() (space.Point, bool, error) {
	for len(o.waiting) > 0 {
		first := o.waiting[0]
		o.waiting = slices.Delete(o.waiting, 0, 1)
		params, err, found := first.next()
		if !found {
			continue
		}
		o.waiting, o.turn = append(o.waiting, first), o.turn+1
		if err != nil || o.shard.takes(o.turn-1) && !o.told[params.Key()] {
			return params, true, err
		}
	}
	return nil, false, nil
}

func (o *listOrder) tell(r *result.Result) { o.told[r.Params.Key()] = true }

func (o *listOrder) stop() {
	for _, rest := range o.waiting {
		rest.stop()
	}
}
