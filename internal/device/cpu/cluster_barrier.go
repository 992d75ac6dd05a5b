package cpu

import (
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
)

// clusterBarrier is barrier.cluster. A warp arrives, may go on working, and then waits.
type clusterBarrier struct {
	phase    int
	inUse    bool // some warp has arrived in this phase
	arrivals race.Clock
	// completed has the arrivals of the phase before.
	completed race.Clock
}

var clusterWait = &barrierWait{}

// clusterBarrier takes a relaxed arrival for a release if the kernel has any fence.
func (l *lowerer) clusterBarrier() {
	c := &collective{members: l.constant(allLanes)}
	arrives := l.Need("arrive wait") == "arrive"
	isRelaxed := l.Take("release relaxed acquire") == "relaxed"
	if !l.Has("aligned") {
		c.kind = l.in.Name()
	}
	l.operands(0)
	c.apply = func(w *warp, lanes uint32, _, _ []alu.Vec) {
		if arrives {
			w.arriveInCluster(firstLane(lanes), !isRelaxed || w.core.kernel.fenced)
		} else {
			w.waitInCluster(firstLane(lanes))
		}
	}
	l.emitCollective(c)
}

func (w *warp) arriveInCluster(lane int, releases bool) {
	bar := &w.block.barrier
	if w.clusterArrivals > bar.phase {
		w.stop(w.fault(lane, "a second barrier.cluster.arrive, with no barrier.cluster.wait between"))
	}
	w.clusterArrivals, bar.inUse = bar.phase+1, true
	if releases {
		w.races.Release(w.number, &bar.arrivals)
	}
}

func (w *warp) waitInCluster(lane int) {
	bar := &w.block.barrier
	if w.clusterWaits == w.clusterArrivals {
		w.stop(w.fault(lane, "a barrier.cluster.wait with no barrier.cluster.arrive before it"))
	}
	w.clusterWaits = w.clusterArrivals
	if bar.phase < w.clusterArrivals {
		w.atBarrier, w.stopAt = clusterWait, 0
	} else {
		w.races.Acquire(w.number, &bar.completed)
	}
}

// completeBarrier ends the phase if all live warps have arrived, and reports whether it did.
func (cl *cluster) completeBarrier() bool {
	bar := &cl.barrier
	if !bar.inUse {
		return false
	}
	for w := range cl.eachLiveWarp {
		if w.clusterArrivals <= bar.phase {
			return false
		}
	}
	for rank := range cl.blocks {
		bar.arrivals.Join(&cl.blocks[rank].exited)
	}
	*bar = clusterBarrier{phase: bar.phase + 1, completed: bar.arrivals}
	for w := range cl.eachLiveWarp {
		if w.atBarrier == clusterWait {
			w.atBarrier = nil
			cl.races.Acquire(w.number, &bar.completed)
		}
	}
	return true
}
