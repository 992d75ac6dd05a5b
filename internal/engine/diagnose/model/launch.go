// Package model works out how long each unit of a card needs for what a launch was counted to do.
package model

import (
	"kerf/internal/device"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

// Rates is what a card does in a microsecond, at best.
type Rates struct {
	DRAM, L2 float64 // bytes
	Scatters float64 // stores to a part of a sector
	Atomics  float64 // on one address
	Starts   float64 // of blocks
	Cycles   float64
	Flops    [probe.Maths]float64 // 0 where not measured
}

// Nominal is roughly an H100's. On the emulator it weighs suspects against each other, and no figure comes of it.
var Nominal = Rates{
	DRAM: 3e6, L2: 5e6, Scatters: 60e3, Atomics: 550, Starts: 1500, Cycles: 1800,
	Flops: [probe.Maths]float64{60e6, 30e6, 120e6, 60e6, 400e6, 800e6, 1600e6, 3200e6},
}

// Ceilings gives the rates that a user sees.
func (r Rates) Ceilings() *result.Ceilings {
	c := &result.Ceilings{DRAMGBps: Round(r.DRAM / 1e3), L2GBps: Round(r.L2 / 1e3), GFlops: map[string]float64{}}
	for math := range probe.Maths {
		if r.Flops[math] > 0 {
			c.GFlops[math.String()] = Round(r.Flops[math] / 1e3)
		}
	}
	return c
}

// Launch is a launch on a card, with what is known of it. Its Time is nil on the emulator.
type Launch struct {
	result.Launch
	Card      device.Info
	Rates     Rates
	Warm      bool
	Footprint float64        // the bytes of its buffers
	Profile   *probe.Profile // nil if there is no PTX
	Places    map[*ptx.Instruction]result.Place
}

// Blocks is those of the grid.
func (l *Launch) Blocks() int { return l.Grid.Count() }

// Threads is those of a block.
func (l *Launch) Threads() int { return l.Block.Count() }

// Warps is those of a block.
func (l *Launch) Warps() int { return (l.Threads() + probe.WarpSize - 1) / probe.WarpSize }

// LeavesSMsIdle reports whether a quarter of them or more get no block.
func (l *Launch) LeavesSMsIdle() bool { return 4*l.Blocks() < 3*l.Card.SMs }

// Microseconds is the measured time, and never 0. On the emulator it is the model's, which serves only for comparing.
func (l *Launch) Microseconds() float64 {
	if l.Time == nil {
		return l.Demand(l.Profile).Blend()
	}
	return max(l.Time.Median, 0.01)
}
