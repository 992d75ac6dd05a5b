package engine

import (
	"context"

	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/setup"
	"kerf/internal/result/report"
)

// SetupRequest says which of NVIDIA's compilers to install, where the machine lacks them. Each field stands for the flag of its name.
type SetupRequest struct {
	workspace.Workspace
	CUDA  int      `json:"cuda,omitempty"`
	NVCC  bool     `json:"nvcc,omitempty"`
	Tile  bool     `json:"tile,omitempty"`
	SASS  bool     `json:"sass,omitempty"`
	With  []string `json:"with,omitempty"`
	Force bool     `json:"force,omitempty"`
}

// Setup installs compilers into the user's own folder. Its events say what it did.
func (e *Engine) Setup(ctx context.Context, r SetupRequest, listen event.Listener) (*struct{}, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*struct{}, error) {
		return &struct{}{}, setup.Installer{Workspace: c.Workspace, Listen: c.listen}.Install(c.ctx, setup.Parts{NVCC: r.NVCC, Tile: r.Tile, SASS: r.SASS, Libraries: r.With, Major: r.CUDA}, r.Force)
	})
}

// DoctorRequest asks what the machine has.
type DoctorRequest struct{ workspace.Workspace }

// Doctor describes the driver, the GPUs and the compilers. It returns an error too if no kernel could run here.
func (e *Engine) Doctor(ctx context.Context, r DoctorRequest, listen event.Listener) (*report.Machine, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*report.Machine, error) { return setup.Examine(c.Workspace) })
}
