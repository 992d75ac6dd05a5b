package standin

import (
	"errors"
	"fmt"

	"kerf/internal/device"
	"kerf/internal/record"
)

// launchConfig is a cudaLaunchConfig_t.
type launchConfig struct {
	Grid, Block               [3]uint32
	Shared, Stream, Attribute uint64
	Attributes                uint32
}

func (r *Runtime) launch(c *call) error {
	k, err := r.kernel(c.Thread, c.Args[1])
	if err != nil {
		return err
	}
	var config launchConfig
	c.Get(c.Args[0], &config)
	l := &record.Launch{Module: k.module.Module, Symbol: k.symbol, Stream: config.Stream, Launch: device.Launch{
		Grid: record.Dim3(config.Grid), Block: record.Dim3(config.Block), SharedBytes: int(config.Shared), Carveout: k.carveout,
	}}
	l.ReadAttributes(c.Thread, config.Attribute, int(config.Attributes))
	if s, reason := r.refusal(k, l); s != 0 {
		return &failure{s, reason, k.name()}
	}
	l.Args = record.ReadArguments(c.Thread, c.Args[2], k.ParamSizes)
	r.copyMirrors(c.Thread, true)
	launched, err := r.observer.Launching(l, r.machine)
	if err != nil {
		return err
	}
	printed, err := r.machine.Launch(l)
	printIn(c.Thread, "stdout", printed)
	r.copyMirrors(c.Thread, false)
	fault, _ := errors.AsType[*device.Error](err)
	switch {
	case fault != nil && fault.Assertion:
		// As on a card, the launch itself succeeds, and every later call fails.
		printIn(c.Thread, "stderr", fault.Message+"\n")
		r.asserted = true
		return r.observer.Failed(fault)
	case fault != nil && fault.Cause == device.Refused:
		return &failure{invalidConfiguration, fault.Message, k.name()}
	case err != nil || launched == nil:
		return err
	}
	return launched()
}

// refusal returns 0 for a launch that a card would take.
func (r *Runtime) refusal(k *kernel, l *record.Launch) (s status, reason string) {
	for axis := range 3 {
		if l.Grid[axis] < 1 || l.Grid[axis] > r.info.MaxGrid[axis] {
			return invalidConfiguration, fmt.Sprintf("the grid's %c is %d, and must be from 1 to %d", "xyz"[axis], l.Grid[axis], r.info.MaxGrid[axis])
		} else if l.Block[axis] < 1 || l.Block[axis] > r.info.MaxBlock[axis] {
			return invalidConfiguration, fmt.Sprintf("the block's %c is %d, and must be from 1 to %d", "xyz"[axis], l.Block[axis], r.info.MaxBlock[axis])
		}
	}
	switch threads := l.Block.Count(); {
	case threads > r.info.ThreadsPerBlock:
		return invalidConfiguration, fmt.Sprintf("the block has %d threads, and the limit is %d", threads, r.info.ThreadsPerBlock)
	case threads > k.MaxThreads:
		return outOfResources, fmt.Sprintf("the block has %d threads, and the kernel's %d registers and any __launch_bounds__ allow %d", threads, k.Registers, k.MaxThreads)
	case l.SharedBytes < 0 || l.SharedBytes > k.maxDynamicShared:
		return invalidValue, fmt.Sprintf("it asks for %d bytes of dynamic shared memory, and may have %d: cudaFuncAttributeMaxDynamicSharedMemorySize raises that", l.SharedBytes, k.maxDynamicShared)
	}
	return 0, ""
}
