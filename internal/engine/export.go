package engine

import (
	"context"
	"strings"

	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/export"
)

// ExportFormats lists what an ExportRequest's Format may be.
var ExportFormats = export.Formats

// ExportRequest asks for a tuning's winners or results in another format. Each field stands for the flag of its name.
type ExportRequest struct {
	workspace.Workspace
	// Input is a result file, or any recording that a replay takes.
	Input     string `json:"input"`
	Format    string `json:"format"`
	Out       string `json:"out,omitempty"`
	Spec      string `json:"spec,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Overall   bool   `json:"overall,omitempty"`
}

// Exported holds the export, unless that went to a file.
type Exported struct {
	Text string `json:"text"`
}

// Export writes the winners as C++ or JSON, or all results as T4 or CSV.
func (e *Engine) Export(ctx context.Context, r ExportRequest, listen event.Listener) (*Exported, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*Exported, error) {
		write, err := export.Request(r).Read(c.listen)
		if err != nil {
			return nil, err
		} else if r.Out != "" {
			return &Exported{}, outfile.WriteWith(c.Workspace, r.Out, write)
		}
		var text strings.Builder
		if err := write(&text); err != nil {
			return nil, err
		}
		return &Exported{text.String()}, nil
	})
}
