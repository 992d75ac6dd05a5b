package engine

import (
	"context"
	"errors"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/compare"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial/callable"
	"kerf/internal/trial/timing"
)

// Caller is the program that made a request, for a method that needs its help.
type Caller = callable.Peer

type callerKey struct{}

// WithCaller returns the context for a request of that Caller's.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// TimeRequest asks for the time of one function of the Caller's, or for a comparison of two.
type TimeRequest struct {
	workspace.Workspace
	// Names has one for each function, for messages.
	Names []string `json:"names"`
	Warm  bool     `json:"warm,omitempty"`
}

// callableBudget keeps a call of Time short enough to make in a loop.
const callableBudget = 85 * time.Millisecond

// Time takes no worker: the functions run in the Caller's process, on its card.
func (e *Engine) Time(ctx context.Context, r TimeRequest, listen event.Listener) (*Reply, error) {
	return performAndJudge(ctx, e, r.Workspace, listen, everyResult, func(c *command) (*result.Report, error) {
		caller, found := ctx.Value(callerKey{}).(Caller)
		if !found || len(r.Names) < 1 || len(r.Names) > 2 {
			return nil, blame.Input.Errorf("time takes the names of one or two functions, from a caller that can run them")
		}
		if err := c.timer.Open(caller, c.workersOnCards()); err != nil {
			return nil, err
		}
		t := &callerTiming{TimeRequest: r, Record: experiment.NewRecord(new(c.timer.Card()), c.listen)}
		for i := range r.Names {
			function, err := c.timer.Examine(i)
			if err != nil {
				return nil, t.explain(i, err)
			}
			t.functions = append(t.functions, function)
		}
		if len(t.functions) == 2 {
			return t.Finish(t.compare())
		}
		samples, err := t.measure(0, timing.Goal{Warmup: spec.Adaptive, Runs: spec.Adaptive, Careful: true, Sustain: timing.QuickSustain, Budget: callableBudget})
		if err == nil {
			t.add(samples, "")
		}
		return t.Finish(err)
	})
}

func (e *Engine) workersOnCards() (count int) {
	for _, d := range e.devices {
		if d.Running() && !d.Info.Emulated() {
			count++
		}
	}
	return count
}

// callerTiming is the work on one TimeRequest.
type callerTiming struct {
	TimeRequest
	*experiment.Record
	functions []*callable.Callable
}

func (t *callerTiming) explain(index int, err error) error {
	if refusal, is := errors.AsType[*callable.Refusal](err); is {
		return blame.Input.Errorf("%s %s", t.Names[index], refusal.Reason)
	}
	return err
}

func (t *callerTiming) measure(index int, goal timing.Goal) (timing.Samples, error) {
	m, err := t.functions[index].Measure(t.Warm, goal)
	t.Note(m.Notes...)
	return m.Samples, t.explain(index, err)
}

func (t *callerTiming) add(samples timing.Samples, side string) *result.Result {
	r := &result.Result{
		Problem: space.Point{}, Params: space.Point{}, Side: side, Time: new(samples.Summary()), Sustained: samples.Sustained,
		Status: result.Unchecked, Message: "a function is only timed",
	}
	t.Report.Results = append(t.Report.Results, r)
	return r
}

func (t *callerTiming) compare() error {
	var all [2]timing.Samples
	for side := range all {
		var err error
		if all[side], err = t.measure(side, timing.Goal{Warmup: spec.Adaptive, Runs: spec.Adaptive, Sustain: timing.FullSustain}); err != nil {
			return err
		}
	}
	pace := compare.Pace(all[0].Summary(), all[1].Summary())
	all[0].Times, all[1].Times = nil, nil
	ratio, err := compare.InTurns(func(side, round int) (*result.Time, error) {
		plan := experiment.TurnPlan(spec.TimingPlan{Warmup: spec.Adaptive, Runs: spec.Adaptive}, pace, round)
		samples, err := t.measure(side, timing.Goal{Warmup: plan.Warmup, Runs: plan.Runs})
		if err != nil {
			return nil, err
		}
		all[side].Times = append(all[side].Times, samples.Times...)
		return new(samples.Summary()), nil
	})
	if err != nil {
		return err
	}
	found := &result.Comparison{Problem: space.Point{}, A: t.add(all[0], result.SideA), B: t.add(all[1], result.SideB)}
	found.Judge(*ratio)
	t.Report.Comparisons = append(t.Report.Comparisons, found)
	return nil
}
