package tune

import (
	"context"
	"slices"
	"time"

	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// Card is one of several devices that share a tuning.
type Card struct {
	UUID     string
	Executor experiment.Executor
}

// card runs trials beside the others.
type card struct {
	*experiment.Experiment
	label string
}

func (t *tuning) addCards(others []Card) {
	for _, c := range append([]Card{{t.Device.UUID, t.Executor}}, others...) {
		t.cards = append(t.cards, &card{t.On(c.Executor), c.UUID})
	}
}

// finished is a trial that a card has ended.
type finished struct {
	card   *card
	result *result.Result
	err    error
}

// workTogether gives each entry to an idle card.
func (t *tuning) workTogether(ctx context.Context, s *supply, results *tally) error {
	ctx, cancel := context.WithCancel(ctx)
	idle, done := slices.Clone(t.cards), make(chan finished, len(t.cards))
	defer func() {
		cancel()
		for len(idle) < len(t.cards) {
			idle = append(idle, (<-done).card)
		}
	}()
	for s.owed > 0 || len(idle) < len(t.cards) {
		entries, waited := s.entries, time.Now()
		if s.owed == 0 || len(idle) == 0 {
			entries = nil
		}
		select {
		case <-results.timeUp():
			s.owed, s.learn = 0, nil
		case e := <-entries:
			t.Totals.AddCompiling(time.Duration(len(idle)) * time.Since(waited))
			pending, err := results.take(ctx, e)
			if err != nil {
				return err
			} else if pending == nil {
				continue
			}
			c, beat := idle[0], cardsDiffer*results.toBeat(pending) // the best may be from a faster card
			idle = idle[1:]
			go func() {
				r, err := c.Queue(ctx, pending, func(j *trial.Job) { j.Timing.Beat = beat }).FinishOneOfMany(ctx)
				done <- finished{c, r, err}
			}()
		case f := <-done:
			idle = append(idle, f.card)
			if f.err != nil {
				return f.err
			}
			f.result.Card = f.card.label
			if err := results.add(f.result); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
