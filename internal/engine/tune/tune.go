// Package tune finds each problem's fastest configuration: by trying all, by a search, or in a recording.
package tune

import (
	"context"
	"fmt"
	"time"

	"kerf/internal/base/human"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
)

// Task says which of a spec's configurations a tuning tries. The zero Task tries all.
type Task struct {
	Search    Search
	Shard     Shard
	Objective Objective
	// Overall asks for a figure, on every problem, of each problem's best configurations.
	Overall bool
	Started time.Time // for the totals
}

// tuning is an Experiment that tries many configurations of each problem.
type tuning struct {
	*experiment.Experiment
	Task
	cards []*card
}

// Run tries the configurations of each problem, and names the winners. The others are cards of the same model
// as the Experiment's. After an error the report holds what was found until then.
func Run(ctx context.Context, x *experiment.Experiment, task Task, others ...Card) (*result.Report, error) {
	t := &tuning{Experiment: x, Task: task}
	t.addCards(others)
	way := t.sweep
	if task.Search.Finalists {
		way = t.finalsOnly
	} else if !task.Search.triesAll() {
		way = t.search
	}
	err := way(ctx)
	if err == nil && task.Overall && task.Shard.Count == 0 {
		err = t.tryLeadersEverywhere(ctx)
	}
	if err == nil {
		err = t.closeShard()
		t.Listen(t.Totals.Event(time.Since(task.Started), len(t.cards)))
	}
	return t.Finish(err)
}

// Show takes a listener through results that are known already.
func Show(f *result.File, listen event.Listener) *result.Report {
	record, problems := experiment.NewRecord(&f.Device, listen), result.ByProblem(f.Results)
	listen(event.Loaded{Problems: len(problems), Results: len(f.Results)})
	for _, results := range problems {
		record.Report.Results = append(record.Report.Results, results...)
		record.NameWinner(results)
	}
	return record.Report
}

// solve takes one problem's entries.
func (t *tuning) solve(ctx context.Context, s *supply) error {
	start := len(t.Report.Results)
	if err := t.work(ctx, s); err != nil {
		return err
	}
	results := t.Report.Results[start:]
	if t.Shard.Count == 0 {
		if err := t.decide(ctx, results); err != nil {
			return err
		}
	}
	if t.Shard.Count == 0 && t.Objective == Energy {
		if err := t.meterFastest(ctx, results); err != nil {
			return err
		}
	}
	t.NameWinner(results)
	return nil
}

// planned tells the listener, and a shard's file, how much there is to do.
func (t *tuning) planned(problems, trials, done int) error {
	if err := t.requireOwnObjective(); err != nil {
		return err
	} else if done > 0 && trials > 0 {
		t.Note(fmt.Sprintf("resuming: %s holds %s of the %s", t.Out, human.Count(done), human.Of(trials, "result")))
	} else if done > 0 {
		t.Note(fmt.Sprintf("resuming: %s holds %s", t.Out, human.Of(done, "result")))
	}
	t.Listen(event.Planned{Problems: problems, Trials: trials, Done: done})
	return t.openShard(trials)
}
