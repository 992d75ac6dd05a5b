package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/device"
	"kerf/internal/device/deny"
	"kerf/internal/device/gpu"
	"kerf/internal/engine/build"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/setup"
	"kerf/internal/record/launcher"
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
)

// ErrOtherDriverVariables is the cause of a request's error if its environment would have started the driver in another way.
var ErrOtherDriverVariables = errors.New("it has other CUDA_* or LD_* variables")

// openDevice is a device that an Engine has started, with a compiler for it.
type openDevice struct {
	*executor.Executor
	compiler *compile.Compiler // nil until a command has sources
	toolbox  job.Toolbox
	settings string // that compiler was made with
	search   toolkitSearch
}

// driverVariables picks what the driver and the loader read once, when a process starts.
func driverVariables(w workspace.Workspace) []string {
	picked := slices.DeleteFunc(w.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		isDriverOption := strings.HasPrefix(name, "CUDA_") && name != "CUDA_HOME" && name != "CUDA_PATH"
		return !isDriverOption && name != "LD_LIBRARY_PATH" && name != "LD_PRELOAD"
	})
	slices.Sort(picked)
	return picked
}

// Admit is an error if a request in w cannot have a device of this process's.
func Admit(w workspace.Workspace) error {
	if w.Env != nil && !slices.Equal(driverVariables(w), driverVariables(workspace.Workspace{})) {
		return blame.Environment.Errorf("this kerf was started in another environment than the request's: %w", ErrOtherDriverVariables)
	}
	return nil
}

// openDevice returns a device that may still be starting.
func (c *command) openDevice(choice executor.Choice, options executor.Options) (*openDevice, error) {
	if choice.Kind != device.KindCPU {
		if err := Admit(c.Workspace); err != nil {
			return nil, err
		}
	}
	options.InProcess = c.inProcess
	at := slices.IndexFunc(c.devices, func(d *openDevice) bool { return d.isNamedBy(choice) })
	if at >= 0 && options.UsualQueues && !c.devices[at].Options.UsualQueues {
		c.devices[at].Executor.Close() // the next trial starts another worker
		c.devices[at].Options = options
	} else if at < 0 {
		go worker.ReserveDescriptors() // for the compile workers, which start once the device is known
		started, err := executor.Start(c.ctx, choice, options)
		if err != nil {
			return nil, err
		}
		at, c.devices = len(c.devices), append(c.devices, &openDevice{Executor: started})
	}
	return c.devices[at], nil
}

// isNamedBy keeps one card from getting two contexts because it has two names.
func (d *openDevice) isNamedBy(choice executor.Choice) bool {
	if d.Info.Emulated() {
		return d.Info.CC == choice.EmulatedCC() && (choice.Kind == device.KindCPU || choice.Kind == "" && d.Note != "")
	}
	return choice.Kind != device.KindCPU && d.Choice.Ordinal == choice.Ordinal
}

// compilingBackend is a device with Code that compiles a spec's sources.
func (c *command) compilingBackend(o TrialOptions, options executor.Options) (experiment.Backend, *job.Sources, error) {
	choice, err := o.choice()
	if err != nil {
		return experiment.Backend{}, nil, err
	}
	return c.compilingBackendOn(choice, o, options)
}

func (c *command) compilingBackendOn(choice executor.Choice, o TrialOptions, options executor.Options) (experiment.Backend, *job.Sources, error) {
	d, err := c.openDevice(choice, options)
	if err != nil {
		return experiment.Backend{}, nil, err
	}
	err = c.openCompiler(d, o.compileTimeout())
	if err != nil {
		return experiment.Backend{}, nil, err
	}
	code := job.NewSources(d.compiler, d.toolbox)
	code.Recorder = &launcher.Recorder{Workspace: c.Workspace, Toolkit: d.compiler.Toolkit(), Device: d.Info, Timeout: time.Duration(cmp.Or(o.Timeout, DefaultTimeout))}
	return c.backend(o, d, code), code, nil
}

// openCompiler keeps a device's compiler if this request would get the same one.
func (c *command) openCompiler(d *openDevice, timeout time.Duration) error {
	err := d.search.update(c.Workspace, setup.NeedOf(d.Info))
	if err != nil {
		return err
	}
	settings := fmt.Sprint(timeout, d.search.identity, compile.CacheDir(c.Workspace), c.Getenv("KERF_CACHE_MB"), c.Getenv("PATH"))
	if d.settings == settings {
		return nil
	}
	d.closeCompiler(c.listen)
	d.compiler, err = compile.New(c.Workspace, &c.pool, d.search.found, compile.TargetOf(d.Info), timeout)
	if err != nil {
		return err
	}
	d.toolbox, d.settings = job.NewToolbox(d.compiler), settings
	return nil
}

// bundledBackend is a device with the Code that a bundle holds for it.
func (c *command) bundledBackend(o TrialOptions, options executor.Options, b *bundle.Bundle) (experiment.Backend, error) {
	choice, err := o.choice()
	if err != nil {
		return experiment.Backend{}, err
	}
	d, err := c.openDevice(choice, options)
	if err == nil {
		err = build.CheckSuits(b, d.Info)
	}
	if err != nil {
		return experiment.Backend{}, err
	}
	return c.backend(o, d, job.NewBundled(b, d.Info)), nil
}

func (c *command) backend(o TrialOptions, d *openDevice, code job.Code) experiment.Backend {
	if o.Device == "" {
		c.note(d.Note)
	}
	d.Companions = 0
	if o.CallerOnCard {
		d.Companions = 1
	}
	return experiment.Backend{Device: d.Info, Executor: d.Executor, Code: code}
}

func (d *openDevice) closeCompiler(listen event.Listener) {
	if d.compiler == nil {
		return
	}
	if err := d.compiler.Close(); err != nil {
		listen(event.Note{Text: err.Error()})
	}
	d.compiler, d.settings = nil, ""
}

// setClock does nothing for 0.
func (c *command) setClock(dev device.Info, mhz int) error {
	if mhz != 0 && dev.Emulated() {
		c.note("--clock-speed does nothing on the emulator")
	} else if mhz != 0 {
		if err := gpu.SetClock(dev, mhz); err != nil {
			return fmt.Errorf("--clock-speed %d: %w", mhz, err)
		}
	}
	return nil
}

func (c *command) checkClock(mhz int) error {
	if mhz < 0 {
		return blame.Input.Errorf("--clock-speed %d: it takes MHz, or 1 to unlock", mhz)
	} else if mhz > 0 {
		return deny.Check(c.Workspace, deny.Clocks, "--clock-speed")
	}
	return nil
}
