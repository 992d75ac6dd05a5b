package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/result"
	"kerf/internal/result/report"
)

// ShowRequest asks for a Report that an earlier command returned, as people read it.
type ShowRequest struct {
	workspace.Workspace
	Report json.RawMessage `json:"report"`
	// Command is the method that gave the Report, and Title names what it ran.
	Command string `json:"command"`
	Title   string `json:"title,omitempty"`
	HTML    bool   `json:"html,omitempty"`
}

// Show gives the command line's tables, or the page of kerf report.
func (e *Engine) Show(ctx context.Context, r ShowRequest, listen event.Listener) (*Exported, error) {
	return perform(ctx, e, r.Workspace, listen, func(c *command) (*Exported, error) {
		if r.HTML {
			file, err := result.Parse(r.Title, r.Report)
			if err != nil {
				return nil, err
			}
			page, err := report.HTML([]report.Input{{Workspace: c.Workspace, Paths: []string{r.Title}, File: file}})
			return &Exported{string(page)}, err
		}
		var found result.Report
		if err := json.Unmarshal(r.Report, &found); err != nil {
			return nil, blame.Input.Errorf("report: %v", err)
		}
		var text strings.Builder
		switch table := (report.Text{To: &text}); {
		case found.Comparisons != nil:
			table.Comparisons(found.Comparisons)
		case r.Command == "diagnose":
			table.Diagnoses(found.Results)
		case r.Command == "tune":
			for _, results := range result.ByProblem(found.Results) {
				var winner *result.Winner
				if at := slices.IndexFunc(found.Best, func(w result.Winner) bool { return w.Problem.Key() == results[0].Problem.Key() }); at >= 0 {
					winner = &found.Best[at]
				}
				table.Problem(results, winner)
			}
			table.Winners(found.Best)
		default:
			table.Run(found.Results)
		}
		return &Exported{text.String()}, nil
	})
}
