package cpu

import (
	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
)

// block is the state of one thread block. It is reused for later blocks.
type block struct {
	*cluster
	rank     int // in the cluster
	id       device.Dim3
	warps    []warp
	live     uint32 // a mask of warps
	barriers [barriersPerBlock]barrier
	exited   race.Clock // what the warps that have exited did

	ownShared     []byte
	sharedRegions []region // by window
	patterns      [patternsPerBlock]pattern
	// visits has, by warp of the cluster, the latest access from another block to this one's shared memory.
	visits []remoteAccess
}

func (b *block) prepare(cl *cluster, rank int, shared []byte) {
	c := cl.core
	*b = block{cluster: cl, rank: rank, warps: make([]warp, len(c.threadIDs)), ownShared: shared}
	b.sharedRegions = c.kernel.shared.regions(shared, c.launch.SharedBytes)
	if len(cl.blocks) > 1 {
		b.visits = make([]remoteAccess, len(cl.blocks)*len(b.warps))
	}
	for i := range b.warps {
		b.warps[i] = warp{
			block: b, core: c, races: cl.races, index: i, number: rank*len(b.warps) + i,
			constants: c.kernel.constants, deferredChecks: make([]deferredCheck, c.kernel.speculativeLoads),
		}
	}
}

func (b *block) start() {
	b.id, b.live = b.blockID(b.index, b.rank), 1<<len(b.warps)-1
	b.exited.Reset()
	clear(b.visits)
	for i := range b.barriers {
		b.barriers[i] = barrier{}
	}
	for i := range b.warps {
		b.warps[i].start(1<<min(alu.Lanes, b.launch.Block.Count()-i*alu.Lanes) - 1)
	}
}

func (b *block) warpExited(w *warp) {
	b.live &^= 1 << w.index
	if len(b.blocks) > 1 {
		b.races.Release(w.number, &b.exited)
		if b.live == 0 {
			w.checkVisitsEnded()
		}
	}
	for i := range b.barriers {
		if b.barriers[i].waiting != 0 {
			b.releaseIfComplete(&b.barriers[i])
		}
	}
}
