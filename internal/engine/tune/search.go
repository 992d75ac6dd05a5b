package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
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
// It calls meanwhile with the first problem, while those configurations compile.
func (t *tuning) prepareSearch(ctx context.Context, meanwhile func(*searched) error) ([]*searched, error) {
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
	var laterErr error
	_, err = t.Begin(ctx, "tune", samples, func() {
		for i := 0; i < len(all) && t.Journal != nil && laterErr == nil; i++ {
			laterErr = t.takeEarlier(all[i])
		}
		if laterErr == nil {
			laterErr = meanwhile(all[0])
		}
	})
	return all, cmp.Or(err, laterErr)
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
		one := sampleOf(index, size)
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

// sampleOf prefers the first configuration, since the card waits for its compile. It tends to be small, and in the cache from a run.
func sampleOf(index *space.Index, size int) space.Choice {
	if size < math.MaxInt {
		return index.At(0)
	}
	return index.Sample(rand.New(rand.NewPCG(0, 0)))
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
	all, err := t.prepareSearch(ctx, func(*searched) error { return nil })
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
	var current *searching
	defer func() { current.stop() }()
	start := func(q *searched) (err error) {
		current.stop()
		current, err = t.startSearch(ctx, q, current)
		return err
	}
	all, err := t.prepareSearch(ctx, start)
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
	for i, q := range all {
		if i > 0 {
			if err := start(q); err != nil {
				return err
			}
		}
		if t.Search.Budget.Time > 0 {
			// What one problem leaves of its time goes to the later ones.
			current.timeUp = time.After(time.Until(deadline) / time.Duration(len(all)-i))
		}
		if err := t.solve(ctx, &current.supply); err != nil {
			return err
		}
		if len(current.proposer.postponed) > 0 {
			t.Note(fmt.Sprintf("the search ran no more kernels with %s or more of local memory, once those that it had run took over %d times as long as the best", human.Bytes(heavySpill), spillsCost))
		}
	}
	return nil
}
