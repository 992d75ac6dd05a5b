package cpu

import (
	"fmt"
	"slices"
)

// mostStuckRounds lets a loop that gives up after some thousands of tries do so.
const mostStuckRounds = 1 << 13

func (cl *cluster) allAtBarriers() bool {
	for w := range cl.eachLiveWarp {
		if w.atBarrier == nil {
			return false
		}
	}
	return true
}

// reportDeadlock faults a cluster in which every live warp waits for another.
func (cl *cluster) reportDeadlock() {
	var stuck []*warp
	for w := range cl.eachLiveWarp {
		if w.atBarrier == nil {
			stuck = append(stuck, w)
		}
	}
	if stuck != nil {
		reportStuckWaits(stuck)
	}
	first := cl.firstLive()
	for w := range cl.eachLiveWarp {
		if first.needs(w) {
			first.reportUnreached(first.barrierPath(), w, w.barrierPath(), firstLane(w.live))
		}
	}
	why := "the other warps of its warpgroup have exited"
	if bar := first.namedBarrier(); bar != nil {
		why = fmt.Sprintf("it waits for %d threads, and the block has %d", bar.expected, cl.launch.Block.Count())
	}
	first.reportBarrier(first.barrierPath(), why)
}

// namedBarrier is the one of its block's at which the warp waits, or nil.
func (w *warp) namedBarrier() *barrier {
	all := w.block.barriers[:]
	if at := slices.IndexFunc(all, func(bar barrier) bool { return bar.waiting>>w.index&1 != 0 }); at >= 0 {
		return &all[at]
	}
	return nil
}

// needs reports whether a waiting warp could go on if other joined it.
func (w *warp) needs(other *warp) bool {
	switch bar := w.namedBarrier(); {
	case w.atBarrier == clusterWait:
		return other.clusterArrivals < w.clusterArrivals
	case other.block != w.block:
		return false
	case bar != nil:
		return bar.waiting>>other.index&1 == 0
	}
	return other.index/warpsPerGroup == w.index/warpsPerGroup && other.atBarrier != w.atBarrier
}
