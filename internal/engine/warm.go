package engine

import (
	"context"

	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/trial/executor"
)

// WarmRequest names the device that later commands will use.
type WarmRequest struct {
	workspace.Workspace
	Device         string   `json:"device,omitempty"`
	CompileTimeout Duration `json:"compile_timeout_s,omitempty"`
	// ClockMHz locks the card's clock, and 1 unlocks it.
	ClockMHz int `json:"clock_mhz,omitempty"`
}

// Warmed is a device that is ready.
type Warmed struct {
	Device device.Info `json:"device"`
	// Name is the device as a request names it, such as cuda:0.
	Name string `json:"name"`
}

// Warm starts a device, and a compile worker with its compiler loaded, so that the next command need not.
func (e *Engine) Warm(ctx context.Context, r WarmRequest, listen event.Listener) (*Warmed, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*Warmed, error) {
		if err := c.checkClock(r.ClockMHz); err != nil {
			return nil, err
		}
		_, code, err := c.compilingBackend(TrialOptions{Device: r.Device, CodeOptions: CodeOptions{CompileTimeout: r.CompileTimeout}}, executor.Options{})
		if err != nil {
			return nil, err
		}
		code.Compiler.Warm(c.ctx)
		c.needsRest = false                         // a Rest would discard kerf's own kernels while they compile
		choice, _ := executor.ParseChoice(r.Device) // it has been read above
		d, err := c.openDevice(choice, executor.Options{})
		if err == nil {
			err = d.Ready(c.ctx)
		}
		if err != nil {
			return nil, err
		}
		return &Warmed{d.Info, d.Choice.String()}, c.setClock(d.Info, r.ClockMHz)
	})
}
