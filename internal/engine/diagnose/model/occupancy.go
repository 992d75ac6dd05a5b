package model

import (
	"kerf/internal/device"
	"kerf/internal/engine/diagnose/probe"
)

const (
	mostRegisters = 255
	// LeastRegisters is what a call needs.
	LeastRegisters = 24
)

// What can limit the blocks on an SM.
const (
	ByThreads   = "threads"
	ByBlocks    = "blocks"
	ByRegisters = "registers"
	ByShared    = "shared memory"
	ByLaunch    = "carveout or barriers"
)

// Fit works out how many blocks an SM would hold if each had these resources, and what would stop another.
func (l *Launch) Fit(registers, sharedBytes int) (blocks int, limit string) {
	blocks, limit = l.Card.ThreadsPerSM/probe.WarpSize/l.Warps(), ByThreads
	lower := func(to int, by string) {
		if to < blocks {
			blocks, limit = to, by
		}
	}
	lower(l.Card.BlocksPerSM(), ByBlocks)
	lower(device.WarpsByRegisters(registers)/l.Warps(), ByRegisters)
	lower(l.Card.BlocksByShared(sharedBytes), ByShared)
	return blocks, limit
}

// Occupy sets what follows from the blocks that an SM holds.
func (l *Launch) Occupy(blocksPerSM int, limit string) {
	l.BlocksPerSM, l.OccupancyLimit = blocksPerSM, limit
	l.Occupancy = Round(float64(blocksPerSM*l.Warps()*probe.WarpSize) / float64(l.Card.ThreadsPerSM))
	l.Waves = Round(float64(l.Blocks()) / float64(max(blocksPerSM, 1)*l.Card.SMs))
}

// Resident is how many blocks share the fullest SM.
func (l *Launch) Resident() int {
	return max(min((l.Blocks()+l.Card.SMs-1)/l.Card.SMs, l.BlocksPerSM), 1)
}

// RegistersFor is the most that a thread may have, if so many blocks are to fit on an SM.
func (l *Launch) RegistersFor(blocks int) int {
	warpsEach := (max(blocks*l.Warps(), 1) + device.Schedulers - 1) / device.Schedulers
	return min(max(device.RegistersEach/probe.WarpSize/warpsEach/device.RegisterUnit*device.RegisterUnit, LeastRegisters), mostRegisters)
}
