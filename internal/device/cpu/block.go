package cpu

import (
	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
)

// block is the state of one thread block. It is reused for later blocks.
type block struct {
	*core
	index    int64
	id       device.Dim3
	warps    []warp
	live     uint32 // a mask of warps
	barriers [barriersPerBlock]barrier

	shared        []byte
	sharedRegions []region // by window
	patterns      [patternsPerBlock]pattern
	races         *race.Detector
	released      race.Clock // by strong writes
	// unwritten is the fault for a read of shared memory that nothing wrote. It is deferred
	// until the next barrier: if a write comes before then, the real fault is a race.
	unwritten error
}

// progress is what a warp or a block did with its turn.
type progress int

const (
	working progress = iota
	spinning
	finished
)

func newBlock(c *core) *block {
	b := &block{core: c, warps: make([]warp, len(c.threadIDs))}
	b.shared, b.sharedRegions = c.kernel.shared.allocate(c.launch.SharedBytes)
	b.races = race.New(len(b.shared), c.kernel.shared.granularity, len(b.warps))
	for i := range b.warps {
		b.warps[i] = warp{block: b, core: c, index: i, constants: c.kernel.constants, deferredChecks: make([]deferredCheck, c.kernel.speculativeLoads)}
	}
	return b
}

func (b *block) start(index int64) {
	b.index, b.id = index, unflatten(int(index), b.launch.Grid)
	b.live = 1<<len(b.warps) - 1
	b.races.Restart()
	for i := range b.barriers {
		b.barriers[i].arrivals = arrivals{}
	}
	for i := range b.warps {
		b.warps[i].start(1<<min(alu.Lanes, b.launch.Block.Count()-i*alu.Lanes) - 1)
	}
}

// takeTurn runs the warps in rounds, until the block ends or has had its share of time.
func (b *block) takeTurn() (state progress) {
	const rounds, idleRounds = 256, 4
	defer func() {
		if err := recoveredError(recover()); err != nil {
			b.fail(b.index, err)
			state = finished
		}
	}()
	idle, withSpins := 0, 0
	for round := 0; round < rounds && idle < idleRounds && b.live != 0; round++ {
		worked, spun := b.runRound()
		idle++
		if worked {
			idle = 0
		}
		if spun {
			withSpins++
		}
	}
	b.reportUnwritten()
	switch {
	case b.live == 0:
		return finished
	case idle == idleRounds || withSpins > rounds/4 || b.warps[firstLane(b.live)].spin.maySpin():
		return spinning
	}
	return working
}

func (b *block) runRound() (worked, spun bool) {
	for i := range b.warps {
		if w := &b.warps[i]; w.live != 0 && w.atBarrier == nil {
			state := w.takeTurn()
			if b.observer != nil {
				b.observer.countTurn(w)
			}
			worked, spun = worked || state != spinning, spun || state == spinning
		}
	}
	if !worked && !spun {
		b.reportDeadlock()
	}
	return worked, spun
}

func (b *block) reportUnwritten() {
	if b.unwritten != nil {
		panic(b.unwritten)
	}
}
