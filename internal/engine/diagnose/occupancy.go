package diagnose

import (
	"context"

	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial"
)

const (
	warpSize       = 32
	schedulers     = 4 // of an SM, each with its own registers
	registersEach  = 16 << 10
	registerUnit   = 8
	mostRegisters  = 255
	leastRegisters = 24 // that a call needs
	sharedUnit     = 128
)

// What can limit the blocks on an SM.
const (
	byThreads   = "threads"
	byBlocks    = "blocks"
	byRegisters = "registers"
	byShared    = "shared memory"
	byLaunch    = "carveout or barriers"
)

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// fit works out how many blocks an SM holds, and what stops another.
func (l *launch) fit(card device.Info) {
	l.BlocksPerSM, l.OccupancyLimit = card.ThreadsPerSM/warpSize/l.warps(), byThreads
	limit := func(blocks int, by string) {
		if blocks < l.BlocksPerSM {
			l.BlocksPerSM, l.OccupancyLimit = blocks, by
		}
	}
	l.blocksByThreads = l.BlocksPerSM
	limit(card.BlocksPerSM(), byBlocks)
	limit(registersEach/(warpSize*roundUp(max(l.Registers, 1), registerUnit))*schedulers/l.warps(), byRegisters)
	limit(card.SharedPerSM/roundUp(max(l.SharedBytes+card.ReservedSharedBytes(), 1), sharedUnit), byShared)
}

// readFromTrial takes what a trial saw of the launch.
func (l *launch) readFromTrial(seen trial.Launched, card device.Info) {
	needs := seen.Resources
	l.Grid = seen.Grid
	l.Resources = result.Resources{Registers: needs.Registers, SharedBytes: needs.SharedBytes + l.call.Shape.Shared, LocalBytes: needs.LocalBytes}
	l.fit(card)
	if seen.BlocksPerSM < l.BlocksPerSM {
		l.OccupancyLimit = byLaunch
	}
	l.occupy(seen.BlocksPerSM, card)
}

// readFromCompiler takes the same from ptxas's report, since the emulator knows of no registers.
func (l *launch) readFromCompiler(card device.Info) {
	l.Resources = result.Resources{Registers: l.usage.Registers, SharedBytes: l.usage.SharedBytes + l.call.Shape.Shared, LocalBytes: l.usage.LocalBytes}
	if l.threads() > 0 { // otherwise the trial refuses it
		l.fit(card)
	}
	grids := l.call.Shape.Grids
	l.Grid = grids[min(max(l.BlocksPerSM, 1), len(grids))-1]
	l.occupy(l.BlocksPerSM, card)
}

func (l *launch) occupy(blocksPerSM int, card device.Info) {
	l.BlocksPerSM = blocksPerSM
	l.Occupancy = round(float64(blocksPerSM*l.warps()*warpSize) / float64(card.ThreadsPerSM))
	l.Waves = round(float64(l.blocks()) / float64(max(blocksPerSM, 1)*card.SMs))
}

// registersToSpare is the most that the probed kernel may take, if as many blocks are to fit on an SM as must.
func (l *launch) registersToSpare(card device.Info) int {
	together := 1
	if l.needsAllBlocks() {
		together = min((l.blocks()+card.SMs-1)/card.SMs, l.BlocksPerSM)
	}
	warpsEach := (max(together*l.warps(), 1) + schedulers - 1) / schedulers
	return min(max(registersEach/warpSize/warpsEach/registerUnit*registerUnit, leastRegisters), mostRegisters)
}

// hasLowOccupancy reports whether half of an SM stays empty while blocks wait for a place.
func (l *launch) hasLowOccupancy() bool { return l.Occupancy <= 0.5 && l.Waves >= 1 }

// occupancyTrial is a launch at another occupancy.
type occupancyTrial struct {
	blocksPerSM int
	time        float64
	// unused is the dynamic shared memory that it went without.
	unused int
}

// tryOtherOccupancy finds out whether a low occupancy costs time. It changes only the dynamic shared memory,
// so it can reach no buffer that the launch did not, and it must pass the check.
func (l *launch) tryOtherOccupancy(ctx context.Context, s *diagnosis) error {
	if l.Time == nil || l.profile == nil || !l.hasLowOccupancy() {
		return nil
	}
	shape, trimmed := l.call.Shape, *l
	dynamic, unused := shape.Shared, 0
	if needed := l.profile.DynamicShared; needed >= 0 && needed < dynamic {
		trimmed.SharedBytes -= dynamic - needed
	}
	trimmed.fit(s.Device)
	if trimmed.BlocksPerSM > l.BlocksPerSM && l.OccupancyLimit == byShared {
		dynamic, unused = l.profile.DynamicShared, dynamic-l.profile.DynamicShared
	} else if fewer := l.BlocksPerSM / 2; fewer > 0 && (len(shape.Grids) > 1 || !l.needsAllBlocks() || l.Waves > 1) {
		// The least that keeps one more block out leaves the L1 cache the most.
		dynamic += s.Device.SharedPerSM/(fewer+1) - s.Device.ReservedSharedBytes() - l.SharedBytes + 2*sharedUnit
	} else {
		return nil
	}
	r, o, err := s.timeAlone(ctx, l, func(shape *spec.Shape) { shape.Shared = dynamic })
	if err == nil && r.Time != nil && r.Time.Median > 0 && o.Launched[l.index].BlocksPerSM != l.BlocksPerSM {
		l.occupancyTrial = &occupancyTrial{o.Launched[l.index].BlocksPerSM, r.Time.Median, unused}
	}
	return err
}
