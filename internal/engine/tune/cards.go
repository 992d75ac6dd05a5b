package tune

import (
	"context"
	"time"

	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Card is one of several devices that share a tuning.
type Card struct {
	UUID     string
	Executor experiment.Executor
}

// card runs trials beside the others.
type card struct {
	*experiment.Experiment
	label string // "" if it is alone
}

func (t *tuning) addCards(others []Card) {
	for _, c := range append([]Card{{t.Device.UUID, t.Executor}}, others...) {
		if others == nil {
			c.UUID = ""
		}
		t.cards = append(t.cards, &card{t.On(c.Executor), c.UUID})
	}
}

// entry is a configuration that has an earlier result, or else a job that is compiling.
type entry struct {
	earlier *result.Result
	pending *job.Pending
	err     error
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
	// timeUp, if set, ends the work once there is a result. Trials that have begun are finished.
	timeUp <-chan time.Time
}

// finished is a trial that a card has ended.
type finished struct {
	card   *card
	result *result.Result
	err    error
}

func (c *card) try(ctx context.Context, pending *job.Pending, beat float64, done chan<- finished) {
	r, err := c.TryOneOfMany(ctx, pending, func(j *trial.Job) { j.Timing.Beat = beat })
	done <- finished{c, r, err}
}

// work gives each entry to an idle card, and adds the results to the report.
func (t *tuning) work(ctx context.Context, s *supply) error {
	ctx, cancel := context.WithCancel(ctx)
	idle, done := append([]*card(nil), t.cards...), make(chan finished, len(t.cards))
	defer func() {
		cancel()
		for len(idle) < len(t.cards) {
			idle = append(idle, (<-done).card)
		}
	}()
	// A trial may be dropped early only for being behind its own variant, so that each variant's best is timed in full.
	best, start := map[string]float64{}, len(t.Report.Results)
	keep := func(r *result.Result) {
		t.Report.Results = append(t.Report.Results, r)
		if r.CanWin() && (best[r.Variant] == 0 || r.Objective().Value < best[r.Variant]) {
			best[r.Variant] = r.Objective().Value
		}
	}
	for _, r := range s.earlier {
		keep(r)
	}
	for s.owed > 0 || len(idle) < len(t.cards) {
		entries, timeUp := s.entries, s.timeUp
		if s.owed == 0 || len(idle) == 0 {
			entries = nil
		}
		if len(t.Report.Results) == start {
			timeUp = nil
		}
		waited := time.Now()
		select {
		case <-timeUp:
			s.owed, s.learn = 0, nil
		case e := <-entries:
			s.owed--
			t.Totals.AddCompiling(time.Duration(len(idle)) * time.Since(waited))
			if ctx.Err() != nil {
				return ctx.Err()
			} else if e.err != nil {
				return e.err
			} else if e.earlier != nil {
				keep(e.earlier)
				continue
			}
			beat := best[e.pending.Plan.Spec.VariantName()]
			if len(t.cards) == 1 {
				idle[0].try(ctx, e.pending, beat, done) // waking another thread would keep the card waiting
			} else {
				go idle[0].try(ctx, e.pending, beat, done)
			}
			idle = idle[1:]
		case f := <-done:
			idle = append(idle, f.card)
			if f.err != nil {
				return f.err
			}
			f.result.Card, f.result.SpaceSize = f.card.label, s.spaceSize
			if err := t.RecordReads(); err != nil {
				return err
			}
			if err := t.Save(f.result); err != nil {
				return err
			}
			t.Listen(event.Tried{Result: f.result})
			keep(f.result)
			if s.learn != nil {
				if err := s.learn(f.result); err != nil {
					return err
				}
			}
		}
	}
	return ctx.Err()
}
