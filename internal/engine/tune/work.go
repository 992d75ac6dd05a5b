package tune

import (
	"context"
	"time"

	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/trial"
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
)

// entry is a configuration that has an earlier result, or else a job that has been compiled.
type entry struct {
	earlier *result.Result
	pending *job.Pending
	err     error
	// localBytes is what a thread of the job needs, if the supply's postpone wants to know.
	localBytes int
}

// supply is where one problem's entries come from.
type supply struct {
	earlier []*result.Result // come ahead of them
	entries <-chan entry
	owed    int
	// spaceSize goes into each new result.
	spaceSize int
	// learn, if set, gets each new result, and may raise owed.
	learn func(*result.Result) error
	// postpone, if set, sees each new entry, and may put another in its place.
	postpone func(entry) (bool, error)
	// timeUp, if set, ends the work once there is a result. Trials that have begun are finished.
	timeUp <-chan time.Time
}

// tally adds one problem's results to the report.
type tally struct {
	tuning *tuning
	supply *supply
	// best is by variant: a trial may be dropped only for being behind its own, so that each variant's best is timed in full.
	best map[string]float64
	kept int
}

func (t *tally) keep(r *result.Result) {
	t.tuning.Report.Results, t.kept = append(t.tuning.Report.Results, r), t.kept+1
	if r.CanWin() && (t.best[r.Variant] == 0 || r.Objective().Value < t.best[r.Variant]) {
		t.best[r.Variant] = r.Objective().Value
	}
}

func (t *tally) toBeat(pending *job.Pending) float64 { return t.best[pending.Plan.Spec.VariantName()] }

func (t *tally) timeUp() <-chan time.Time {
	if t.kept == 0 {
		return nil
	}
	return t.supply.timeUp
}

// take returns an entry's job, or nil if it has a result already or is postponed.
func (t *tally) take(ctx context.Context, e entry) (*job.Pending, error) {
	t.supply.owed--
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if e.earlier != nil {
		t.keep(e.earlier)
	} else if t.supply.postpone != nil {
		if postponed, err := t.supply.postpone(e); postponed || err != nil {
			return nil, err
		}
	}
	return e.pending, e.err
}

// add records a new result.
func (t *tally) add(r *result.Result) error {
	r.SpaceSize = t.supply.spaceSize
	if err := t.tuning.RecordReads(); err != nil {
		return err
	}
	if err := t.tuning.Save(r); err != nil {
		return err
	}
	t.tuning.Listen(event.Tried{Result: r})
	t.keep(r)
	if t.supply.learn == nil {
		return nil
	}
	return t.supply.learn(r)
}

// work tries one problem's entries, and adds the results to the report.
func (t *tuning) work(ctx context.Context, s *supply) error {
	results := &tally{tuning: t, supply: s, best: map[string]float64{}}
	for _, r := range s.earlier {
		results.keep(r)
	}
	if len(t.cards) > 1 {
		return t.workTogether(ctx, s, results)
	}
	return t.workAlone(ctx, s, results)
}

// workAlone queues the next trial behind the one that runs, so that the card does not wait while a result is recorded.
func (t *tuning) workAlone(ctx context.Context, s *supply, results *tally) error {
	var queue []*experiment.Attempt
	defer func() {
		for _, attempt := range queue {
			attempt.Cancel()
		}
	}()
	finishOldest := func() error {
		r, err := queue[0].FinishOneOfMany(ctx)
		queue = queue[1:]
		if err != nil {
			return err
		}
		return results.add(r)
	}
	most := executor.MostQueued
	if s.timeUp != nil {
		most = 1 // a queued trial would begin after the time is up
	}
	var variant string // of the latest in the queue
	for s.owed > 0 || len(queue) > 0 {
		// Only this loop receives, so the next entry is at hand if the channel holds any.
		if len(queue) == most || len(queue) > 0 && (s.owed == 0 || len(s.entries) == 0) {
			if err := finishOldest(); err != nil {
				return err
			}
			continue
		}
		waited := time.Now()
		select {
		case <-results.timeUp():
			s.owed, s.learn = 0, nil
		case e := <-s.entries:
			t.Totals.AddCompiling(time.Since(waited))
			// Results keep the order of their entries, and host code must have the card to itself.
			// The trial under way may show that one with much local memory is not worth running.
			if len(queue) > 0 && (e.pending == nil || e.pending.HasHostCode() || e.localBytes >= heavySpill) {
				if err := finishOldest(); err != nil {
					return err
				}
			}
			pending, err := results.take(ctx, e)
			if err != nil {
				return err
			} else if pending == nil {
				continue
			}
			followsRival := len(queue) > 0 && queue[0].HasTrial() && variant == pending.Plan.Spec.VariantName()
			variant = pending.Plan.Spec.VariantName()
			queue = append(queue, t.Queue(ctx, pending, func(j *trial.Job) { j.Timing.Beat, j.Timing.FollowsRival = results.toBeat(pending), followsRival }))
		}
	}
	return ctx.Err()
}
