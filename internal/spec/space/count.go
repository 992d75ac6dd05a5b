package space

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"kerf/internal/base/blame"
)

// ErrUncountable is the error of a Size that no int holds.
var ErrUncountable = blame.Input.Errorf("the space has over 9e18 configurations, too many to count; --budget searches it all the same")

// Size counts the points, factor by factor.
func (x *Index) Size(ctx context.Context) (int, error) {
	size := 1
	var failure error
	for _, f := range x.factors {
		c := counter{Index: x, ctx: ctx, steps: f.steps, memos: newMemos(f.steps)}
		n, err := c.count(0)
		size, failure = product(size, n), cmp.Or(failure, err)
	}
	switch {
	case ctx.Err() != nil || size == 0:
		return 0, ctx.Err()
	case size == math.MaxInt:
		return 0, ErrUncountable
	}
	return size, failure
}

// product multiplies, and saturates at math.MaxInt.
func product(a, b int) int {
	if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 && low < math.MaxInt {
		return int(low)
	}
	return math.MaxInt
}

// memo holds the counts from one step on. They depend only on the earlier columns that a constraint has yet to read.
type memo struct {
	live   []int
	counts map[string]int
}

// newMemos returns a memo for each step, or nil for a step at which no count could be asked for twice.
func newMemos(steps []*step) []*memo {
	memos := make([]*memo, len(steps))
	var live []int
	for depth := 1; depth < len(steps); depth++ {
		live = slices.Concat(live, steps[depth-1].columns)
		before := len(live)
		live = slices.DeleteFunc(live, func(column int) bool {
			return !slices.ContainsFunc(steps[depth:], func(s *step) bool {
				return slices.ContainsFunc(s.due, func(t *check) bool { return slices.Contains(t.columns, column) })
			})
		})
		if len(live) < before {
			memos[depth] = &memo{live, map[string]int{}}
		}
	}
	return memos
}

type counter struct {
	*Index
	ctx   context.Context
	steps []*step
	memos []*memo
	calls int
}

func (c *counter) count(depth int) (n int, failure error) {
	const maxMemoized = 1 << 20
	if depth == len(c.steps) {
		return 1, nil
	}
	c.calls++
	if c.calls%1024 == 0 && c.ctx.Err() != nil {
		c.calls-- // so that every later call ends here too
		return 0, nil
	}
	m, key := c.memos[depth], ""
	if m != nil {
		state := make(Choice, len(m.live))
		for i, column := range m.live {
			state[i] = c.at[column]
		}
		key = state.Key()
		if n, known := m.counts[key]; known {
			return n, nil
		}
	}
	s := c.steps[depth]
	for _, row := range s.rows {
		if holds, own := c.bind(s, row); holds {
			if more, later := c.count(depth + 1); more > 0 {
				n += min(more, math.MaxInt-n)
				if failure == nil {
					failure = cmp.Or(own, later)
				}
			}
		}
	}
	if m != nil && failure == nil && len(m.counts) < maxMemoized {
		m.counts[key] = n
	}
	return n, failure
}
