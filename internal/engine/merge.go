package engine

import (
	"context"
	"fmt"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
)

// MergeRequest names the result files of a tuning's shards.
type MergeRequest struct {
	workspace.Workspace
	Inputs []string `json:"inputs"`
	Out    string   `json:"out,omitempty"`
	Fresh  bool     `json:"fresh,omitempty"`
}

// Merge joins result files, with each configuration once.
func (e *Engine) Merge(ctx context.Context, r MergeRequest, listen event.Listener) (*Reply, error) {
	return performAndJudge(ctx, e, r.Workspace, listen, someOnEachProblem, func(c *command) (*result.Report, error) {
		if len(r.Inputs) == 0 {
			return nil, blame.Input.Errorf("the request names no result files to join")
		}
		merged, notes, err := result.Merge(c.Workspace, r.Inputs, r.Out, r.Fresh)
		if err != nil {
			return nil, err
		}
		if !merged.Decided() {
			notes = append(notes, fmt.Sprintf("the fastest have not been timed side by side on one card: kerf tune %s --out FILE --finalists does that to the merged FILE", merged.Spec))
		}
		c.listen(event.Started{Title: merged.Spec + " on " + merged.Device.Name + ", from " + human.Of(len(r.Inputs), "file"), Device: &merged.Device})
		found := tune.Show(merged, c.listen)
		found.Notes = notes
		c.note(notes...)
		return found, nil
	})
}
