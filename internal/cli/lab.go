package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"kerf/internal/compile"
	"kerf/internal/device"
	"kerf/internal/rig"
	"kerf/internal/toolkit"
	"kerf/internal/tune"
)

// withLab starts the device and the compiler, and ends all their processes after use.
func withLab(ctx context.Context, c *console, f *trialFlags, use func(tune.Lab) error) error {
	choice, err := rig.ParseChoice(f.device)
	if err != nil {
		return err
	}
	r, err := rig.Start(ctx, choice)
	if err != nil {
		return err
	}
	var closing sync.WaitGroup
	defer closing.Wait()
	defer closing.Go(r.Close)
	if r.Note != "" {
		c.note(r.Note)
	}
	kit, err := toolkit.Find(needOf(r.Info))
	if err != nil {
		return err
	}
	var pool compile.Pool
	compiler, err := compile.New(&pool, kit, compile.TargetOf(r.Info), time.Duration(f.compileTimeout))
	if err != nil {
		return err
	}
	defer closing.Go(func() {
		if err := compiler.Close(); err != nil {
			c.note(err.Error())
		}
		pool.Close()
	})
	return use(tune.Lab{Device: r.Info, Rig: r, Compiler: compiler})
}

// needOf says which toolkits suit a device. Any suits the emulator.
func needOf(info device.Info) (need toolkit.Need) {
	if info.Kind == device.KindCUDA {
		need.CC = info.CC
		_, _ = fmt.Sscanf(info.Driver, "%d", &need.DriverMajor)
	}
	return need
}
