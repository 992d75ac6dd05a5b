package diagnose

import (
	"kerf/internal/device"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/ptx/cubin"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// readFromTrial takes what a trial saw of the launch.
func (l *launch) readFromTrial(seen trial.Launched) {
	needs := seen.Resources
	l.Grid = seen.Grid
	l.Resources = result.Resources{Registers: needs.Registers, SharedBytes: needs.SharedBytes + l.call.Shape.Shared, LocalBytes: needs.LocalBytes}
	if threads := l.tileThreads(); threads > 1 {
		// The driver knows only of the one thread that such a kernel is launched with.
		l.Block = device.Dim3{threads, 1, 1}
		l.Occupy(l.Fit(l.Registers, l.SharedBytes))
		return
	}
	blocks, limit := l.Fit(l.Registers, l.SharedBytes)
	if seen.BlocksPerSM < blocks {
		limit = model.ByLaunch
	}
	l.Occupy(seen.BlocksPerSM, limit)
}

// tileThreads is the threads that the compiler gave a Tile kernel's block, and 0 for another kernel.
func (l *launch) tileThreads() int {
	if l.Threads() > 1 {
		return 0
	}
	file, err := cubin.Open(l.image.Bytes)
	if err != nil {
		return 0
	}
	return file.Kernel(l.call.Symbol).RequiredThreads
}

// readFromCompiler takes the same from ptxas's report, since the emulator knows of no registers.
func (l *launch) readFromCompiler() {
	l.Resources = result.Resources{Registers: l.usage.Registers, SharedBytes: l.usage.SharedBytes + l.call.Shape.Shared, LocalBytes: l.usage.LocalBytes}
	blocks, limit := 0, ""
	if l.Threads() > 0 { // otherwise the trial refuses it
		blocks, limit = l.Fit(l.Registers, l.SharedBytes)
	}
	grids := l.call.Shape.Grids
	l.Grid = grids[min(max(blocks, 1), len(grids))-1]
	l.Occupy(blocks, limit)
}

// registersToSpare is the most that the probed kernel may take, if as many blocks are to fit on an SM as must.
func (l *launch) registersToSpare() int {
	if l.needsAllBlocks() {
		return l.RegistersFor(l.Resident())
	}
	return l.RegistersFor(1)
}
