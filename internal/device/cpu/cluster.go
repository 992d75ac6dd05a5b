package cpu

import (
	"kerf/internal/device"
	"kerf/internal/device/cpu/race"
)

// cluster is blocks that run together, on one core. A launch without clusters has one block in each.
// It is reused for later clusters.
type cluster struct {
	*core
	index  int64
	id     device.Dim3
	blocks []block

	shared    []byte // of all its blocks
	races     *race.Detector
	flags     [flagsPerCluster]race.Clock
	mbarriers map[uint32]*mbarrier // by offset in shared
	barrier   clusterBarrier
	// unwritten is the fault for a read of shared memory that nothing wrote. It is deferred
	// until the next barrier: if a write comes before then, the real fault is a race.
	unwritten error
	// unsetShared has an unsetID for each byte of shared, once an unset value has been stored there.
	unsetShared []unsetID
	// stuckRounds counts the latest rounds in which every warp only waited, some of them for an mbarrier.
	stuckRounds int
}

// progress is what a warp or a cluster did with its turn.
type progress int

const (
	working progress = iota
	spinning
	waiting // for an mbarrier
	finished
)

func newCluster(c *core) *cluster {
	cl := &cluster{core: c, blocks: make([]block, c.clusterShape.Count()), mbarriers: map[uint32]*mbarrier{}}
	layout := &c.kernel.shared
	bytes := layout.bytesPerBlock(c.launch.SharedBytes)
	cl.shared = alignedBytes(bytes * len(cl.blocks))
	cl.races = race.New(len(cl.shared), layout.granularity, len(cl.blocks)*len(c.threadIDs))
	cl.races.WatchGlobal(int64(c.clusterGrid.Count()), len(c.threadIDs))
	for rank := range cl.blocks {
		cl.blocks[rank].prepare(cl, rank, cl.shared[rank*bytes:][:bytes])
	}
	return cl
}

func (cl *cluster) start(index int64) {
	cl.index, cl.id = index, unflatten(int(index), cl.clusterGrid)
	cl.races.Restart(index)
	cl.barrier, cl.stuckRounds, cl.unwritten, cl.unsetShared = clusterBarrier{}, 0, nil, nil
	clear(cl.mbarriers)
	if cl.kernel.fenced {
		clear(cl.flags[:])
	}
	for rank := range cl.blocks {
		cl.blocks[rank].start()
	}
}

// blockID is that of a block of any cluster.
func (g *grid) blockID(cluster int64, rank int) (id device.Dim3) {
	outer, inner := unflatten(int(cluster), g.clusterGrid), unflatten(rank, g.clusterShape)
	for axis := range id {
		id[axis] = outer[axis]*g.clusterShape[axis] + inner[axis]
	}
	return id
}

// firstLive returns nil once all warps have exited.
func (cl *cluster) firstLive() *warp {
	for rank := range cl.blocks {
		if b := &cl.blocks[rank]; b.live != 0 {
			return &b.warps[firstLane(b.live)]
		}
	}
	return nil
}

// eachLiveWarp is an iterator.
func (cl *cluster) eachLiveWarp(yield func(*warp) bool) {
	for rank := range cl.blocks {
		b := &cl.blocks[rank]
		for i := range b.warps {
			if b.warps[i].live != 0 && !yield(&b.warps[i]) {
				return
			}
		}
	}
}

// takeTurn runs the warps in rounds, until the cluster ends or has had its share of time.
func (cl *cluster) takeTurn() (state progress) {
	const rounds, idleRounds = 256, 4
	defer func() {
		if err := recoveredError(recover()); err != nil {
			cl.fail(cl.index, err)
			state = finished
		}
	}()
	idle, withSpins := 0, 0
	for round := 0; round < rounds && idle < idleRounds && cl.firstLive() != nil; round++ {
		worked, spun := cl.runRound()
		idle++
		if worked || !spun { // no other cluster can complete an mbarrier
			idle = 0
		}
		if spun {
			withSpins++
		}
	}
	cl.reportUnwritten()
	switch first := cl.firstLive(); {
	case first == nil:
		return finished
	case idle == idleRounds || withSpins > rounds/4 || first.spin.maySpin():
		return spinning
	}
	return working
}

func (cl *cluster) runRound() (worked, spun bool) {
	cl.stuckRounds++
	for w := range cl.eachLiveWarp {
		if w.atBarrier != nil {
			continue
		}
		state := w.takeTurn()
		if cl.observer != nil {
			cl.observer.countTurn(w)
		}
		worked, spun = worked || state == working || state == finished, spun || state == spinning
	}
	worked = cl.completeBarrier() || worked
	switch {
	case worked || spun:
		cl.stuckRounds = 0
	case cl.stuckRounds > mostStuckRounds || cl.allAtBarriers():
		cl.reportDeadlock()
	}
	return worked, spun
}

func (cl *cluster) reportUnwritten() {
	if cl.unwritten != nil {
		panic(cl.unwritten)
	}
}
