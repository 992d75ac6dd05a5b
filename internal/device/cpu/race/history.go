package race

import "slices"

const (
	historyBits = 3
	historyFan  = 1 << historyBits
)

// history is a vector clock over all clusters of a launch: a tree whose leaves have the ticks of one cluster's warps.
// It never changes, so that clocks share most of their nodes, and joining two that differ little takes little time.
type history struct {
	children [historyFan]*history
	ticks    []uint64
}

// newHistory knows of one cluster. All histories of a launch have the same depth.
func newHistory(depth int, cluster int64, ticks []uint64) *history {
	h := &history{ticks: ticks}
	for range depth {
		parent := &history{}
		parent.children[cluster%historyFan] = h
		h, cluster = parent, cluster/historyFan
	}
	return h
}

// tick is the one before which a warp's accesses are known to be over.
func (h *history) tick(depth int, cluster int64, warp int) uint64 {
	for ; h != nil && depth > 0; depth-- {
		h = h.children[cluster>>(historyBits*(depth-1))%historyFan]
	}
	if h == nil {
		return 0
	}
	return h.ticks[warp]
}

// join returns one of the two if that knows all that the other does.
func (h *history) join(other *history) *history {
	if h == nil {
		return other
	}
	if other == nil || other == h {
		return h
	}
	joined := history{ticks: slices.Clone(h.ticks)}
	for i, tick := range other.ticks {
		joined.ticks[i] = max(joined.ticks[i], tick)
	}
	for i, child := range h.children {
		joined.children[i] = child.join(other.children[i])
	}
	for _, known := range [...]*history{other, h} {
		if joined.children == known.children && slices.Equal(joined.ticks, known.ticks) {
			return known
		}
	}
	return new(joined)
}
