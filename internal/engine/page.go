package engine

import (
	"context"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/page"
)

// ReportRequest asks for a web page of results.
type ReportRequest struct {
	workspace.Workspace
	Inputs []string `json:"inputs"`
	Out    string   `json:"out"`
}

// Page says what a report holds.
type Page struct {
	Results int   `json:"results"`
	Bytes   int64 `json:"bytes"`
}

// Report writes one web page that works offline.
func (e *Engine) Report(ctx context.Context, r ReportRequest, listen event.Listener) (*Page, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*Page, error) {
		if len(r.Inputs) == 0 || r.Out == "" {
			return nil, blame.Input.Errorf("a report needs inputs and out")
		}
		results, bytes, err := page.Write(c.Workspace, r.Inputs, r.Out, c.listen)
		if err != nil {
			return nil, err
		}
		return &Page{results, bytes}, nil
	})
}
