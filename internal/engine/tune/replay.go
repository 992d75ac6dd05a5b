package tune

import (
	"context"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// Recorded is a space whose results are known.
type Recorded struct {
	Path string
	*result.File
}

// Names lists those of the problems and the parameters.
func (rec Recorded) Names() (names []string) {
	for _, own := range result.ByVariant(rec.Results) {
		for _, b := range slices.Concat(own[0].Problem, own[0].Params) {
			if !slices.Contains(names, b.Name) {
				names = append(names, b.Name)
			}
		}
	}
	return names
}

// Selector is the parameter that holds each result's variant, or "".
func (rec Recorded) Selector() string {
	if len(rec.Results) == 0 || rec.Results[0].Variant == "" || len(rec.Results[0].Params) == 0 {
		return ""
	}
	return rec.Results[0].Params[0].Name
}

// Problems groups the results that agree with the pins. A variant need not have every pinned parameter.
func (rec Recorded) Problems(pins space.Point) ([][]*result.Result, error) {
	if len(rec.Results) == 0 {
		return nil, blame.Input.Errorf("%s holds no results", rec.Path)
	} else if r := rec.Results[0]; r.Transfer != nil {
		return nil, blame.Input.Errorf("%s comes from kerf memory, and --replay takes a tuning", rec.Path)
	} else if r.Side != "" {
		return nil, blame.Input.Errorf("%s comes from kerf compare, and --replay takes a tuning", rec.Path)
	}
	kept := slices.DeleteFunc(slices.Clone(rec.Results), func(r *result.Result) bool {
		return slices.ContainsFunc(pins, func(pin space.Binding) bool {
			value, has := slices.Concat(r.Problem, r.Params).Get(pin.Name)
			return (has || r.Variant == "") && !expr.Equal(value, pin.Value)
		})
	})
	if len(kept) == 0 {
		return nil, blame.Input.Errorf("%s has no result with %s", rec.Path, pins)
	}
	return result.ByProblem(kept), nil
}

// spacesOf holds the configurations of one problem, and nothing of how they fared.
func (rec Recorded) spacesOf(results []*result.Result) (spaces []experiment.Space, err error) {
	for _, own := range result.ByVariant(results) {
		configurations, err := rec.spaceOf(own)
		if err != nil {
			return nil, err
		}
		spaces = append(spaces, experiment.Space{Space: configurations, Variant: own[0].Variant})
	}
	return spaces, nil
}

func (rec Recorded) spaceOf(results []*result.Result) (*space.Space, error) {
	var axis space.Axis
	for _, b := range results[0].Params {
		axis.Names = append(axis.Names, b.Name)
	}
	for _, r := range results {
		row := make([]expr.Value, 0, len(axis.Names))
		for _, name := range axis.Names {
			value, _ := r.Params.Get(name)
			row = append(row, value)
		}
		if rec.Find(result.Key(r.Problem, axis.Extend(nil, row))) != r {
			return nil, blame.Input.Errorf("%s is not one space: it has both %s and %s", rec.Path, results[0].Params, r.Params)
		}
		axis.Values = append(axis.Values, row)
	}
	return &space.Space{Axes: []space.Axis{axis}}, nil
}

// Replay is a search of a recording.
type Replay struct {
	Recorded
	Pins   space.Point
	Search Search
	// Out is a result file in Workspace, or "". Fresh lets it be overwritten.
	Workspace workspace.Workspace
	Out       string
	Fresh     bool
}

// Run searches the recording as a tuning searches a spec.
func (r Replay) Run(ctx context.Context, listen event.Listener) (*result.Report, error) {
	t := &replaying{r, experiment.NewRecord(&r.Device, listen)}
	t.Report.Replayed = true
	return t.Finish(t.replay(ctx, r.Recorded))
}

type replaying struct {
	Replay
	*experiment.Record
}

func (t *replaying) replay(ctx context.Context, rec Recorded) error {
	problems, err := rec.Problems(t.Pins)
	if err != nil {
		return err
	}
	if t.Out != "" {
		header := result.Header{Format: result.Format, Command: "tune --replay", Device: rec.Device, Spec: rec.Path, SpecDigest: rec.SpecDigest}
		if t.Journal, err = result.OpenJournal(t.Workspace, t.Out, header, t.Fresh); err != nil {
			return err
		}
	}
	trials, deadline := 0, time.Now().Add(t.Search.Budget.Time)
	for _, results := range problems {
		if t.Search.Budget.Time == 0 {
			trials += t.Search.quota(len(results))
		}
	}
	t.Listen(event.Planned{Problems: len(problems), Trials: trials})
	var p *proposer
	for i, results := range problems {
		spaces, err := rec.spacesOf(results)
		if err == nil {
			p, err = t.Search.propose(ctx, spaces, Shard{}, p)
		}
		if err != nil {
			return err
		}
		start, end := len(t.Report.Results), time.Now().Add(time.Until(deadline)/time.Duration(len(problems)-i))
		replayed := func(params space.Point) *result.Result {
			r := *rec.Find(result.Key(results[0].Problem, params))
			r.Replayed, r.SpaceSize, r.Energy = true, len(results), nil
			return &r
		}
		if err := t.answerProposals(ctx, p, end, replayed); err != nil {
			return err
		}
		t.NameWinner(t.Report.Results[start:])
	}
	return nil
}

// answerProposals answers proposals from a recording, a batch behind.
func (t *replaying) answerProposals(ctx context.Context, p *proposer, end time.Time, replayed func(space.Point) *result.Result) error {
	defer p.stop()
	var awaited []space.Point
	for ctx.Err() == nil {
		if params, found, _ := p.ask(); found { // with no constraints there are no errors
			awaited = append(awaited, params)
			if len(awaited) < t.Search.Batch {
				continue
			}
		} else if len(awaited) == 0 {
			break
		}
		r := replayed(awaited[0])
		awaited, t.Report.Results = awaited[1:], append(t.Report.Results, r)
		if err := t.Save(r); err != nil {
			return err
		}
		t.Listen(event.Tried{Result: r})
		p.tell(r)
		if t.Search.Budget.Time > 0 && time.Now().After(end) {
			break
		}
	}
	return ctx.Err()
}
