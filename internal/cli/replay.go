package cli

import (
	"context"

	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/result/recording"
	"kerf/internal/spec"
)

func (c *console) replay(ctx context.Context, f *tuneFlags) error {
	file, err := recording.Read(f.replay)
	if err != nil {
		return err
	}
	c.noteLoss(file)
	recorded, request := tune.Recorded{Path: f.replay, File: file}, f.plainRequest(nil)
	if request.Pins, err = spec.ParsePins(f.set, f.replay, recorded.Names()); err != nil {
		return err
	}
	if f.dryRun {
		problems, err := recorded.Problems(request.Pins)
		if err != nil {
			return err
		}
		found := result.NewReport(&file.Device)
		found.Replayed = true
		return c.showSize(found, len(problems[0]), len(problems), f.json)
	}
	if err := refuseOverwrite("--out", f.out, f.replay); err != nil {
		return err
	}
	title := f.replay + ", replayed"
	if file.Device.Name != "" {
		title += " as recorded on " + file.Device.Name
	}
	request.Search = f.searchWith(c, spec.Budget{})
	o := c.sweepObserver(title, f.json, f.all, f.verbose)
	o.leavesOutput = true
	return o.conclude(tune.Replay(ctx, recorded, request, o))
}
