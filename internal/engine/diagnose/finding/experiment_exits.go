package finding

import (
	"context"

	"kerf/internal/engine/diagnose/alter"
)

// earlyExits has some blocks return at once. Its speed-up is that of the work in each microsecond.
type earlyExits struct {
	change string
	// exits returns a predicate that holds in those blocks.
	exits func(e *alter.Editor, s *alter.Snippet) string
	share float64 // of the work, that is left
}

func (x earlyExits) start(b *bench) run {
	const leastShare = 0.49
	switch {
	case b.NeedsAllBlocks || b.Shape.Cluster.Count() > 1:
		return refused("the blocks may wait for one another, so none can be left out").start(b)
	case x.share < leastShare:
		return refused("those blocks do most of the work, so a run without them would show nothing").start(b)
	}
	timed := edit{change: x.change, apply: func(e *alter.Editor) {
		s := e.For(&e.Kernel.Body[0])
		s.Emit("@%s ret", x.exits(e, s))
		s.AtStart()
	}}.start(b)
	return func(ctx context.Context) (outcome, error) {
		o, err := timed(ctx)
		return o.forShare(x.share), err
	}
}

// forShare corrects the outcome of a run that did only a share of the work.
func (o outcome) forShare(share float64) outcome {
	o.speedup, o.ratio = o.speedup*share, o.ratio*share
	return o
}
