package cli

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"kerf/internal/compile"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/engine/tune"
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
)

// labs holds the devices and compilers that have been started, for one command or a server's many.
type labs struct {
	pool  compile.Pool
	open  []*lab
	local bool // kernels run in this process, for a profiler to see
}

type lab struct {
	tune.Lab
	rig *executor.Rig
	kit *toolkit.Toolkit // nil until a command has sources
	// settings are those that Compiler was made with.
	settings string
}

// get returns a Lab whose device may still be starting.
func (all *labs) get(ctx context.Context, c *console, f *trialFlags) (*lab, error) {
	choice, err := executor.ParseChoice(f.device)
	if err != nil {
		return nil, err
	}
	l, err := all.find(ctx, choice)
	if err != nil {
		return nil, err
	}
	if f.bundle == nil && l.kit == nil {
		if l.kit, err = toolkit.Find(needOf(l.Device)); err != nil {
			return nil, err
		}
	}
	if choice.Kind == "" && l.Device.Emulated() {
		c.note(l.rig.Note)
	}
	if f.bundle != nil {
		return l.stockedFrom(f.bundle)
	}
	settings := fmt.Sprint(f.compileTimeout, compile.CacheDir(), os.Getenv("KERF_CACHE_MB"), os.Getenv("PATH"))
	if l.settings != settings {
		l.closeCompiler(c)
		if l.Compiler, err = compile.New(&all.pool, l.kit, compile.TargetOf(l.Device), time.Duration(f.compileTimeout)); err != nil {
			return nil, err
		}
		l.Toolbox, l.settings = job.NewToolbox(l.Compiler), settings
	}
	return l, nil
}

// answers reports whether choice names this lab's device. One card must not get two contexts because it has two names.
func (l *lab) answers(choice executor.Choice) bool {
	if choice.Kind == "" {
		return l.rig.Choice == executor.Choice{Kind: device.KindCUDA} || l.rig.Note != ""
	}
	return l.rig.Choice == choice
}

// find starts a lab unless one is open for the device.
func (all *labs) find(ctx context.Context, choice executor.Choice) (*lab, error) {
	for _, l := range all.open {
		if l.answers(choice) {
			return l, nil
		}
	}
	r, err := executor.Start(ctx, choice, all.local)
	if err != nil {
		return nil, err
	}
	l := &lab{Lab: tune.Lab{Device: r.Info, Rig: r}, rig: r}
	all.open = append(all.open, l)
	return l, nil
}

func (l *lab) closeCompiler(c *console) {
	if l.settings == "" {
		return
	}
	if err := l.Compiler.Close(); err != nil {
		c.note(err.Error())
	}
	l.settings = ""
}

// rest readies the labs for another command: it ends what the last one left running, and replaces a spent worker.
func (all *labs) rest(c *console) {
	for _, l := range all.open {
		if l.settings != "" && (!l.Compiler.Forget() || l.Toolbox.Failed()) {
			l.closeCompiler(c)
		}
		_ = l.rig.Revive() // the next trial tries again, and reports it
	}
}

// close ends every process.
func (all *labs) close(c *console) {
	var closing sync.WaitGroup
	for _, l := range all.open {
		closing.Go(l.rig.Close)
		l.closeCompiler(c)
	}
	all.pool.Close()
	closing.Wait()
	all.open = nil
}

// needOf says which toolkits suit a device. Any suits the emulator.
func needOf(info device.Info) (need toolkit.Need) {
	if info.Kind == device.KindCUDA {
		need.CC = info.CC
		_, _ = fmt.Sscanf(info.Driver, "%d", &need.DriverMajor)
	}
	return need
}
