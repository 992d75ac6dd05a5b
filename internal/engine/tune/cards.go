package tune

import (
	"context"
	"time"

	"kerf/internal/result"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Card is one of several devices that share a sweep.
type Card struct {
	UUID string
	Rig  Rig
}

// card runs trials beside the others, on a copy of the loop.
type card struct {
	*loop
	label string // "" if it is alone
}

func (l *loop) hire(others []Card) {
	for _, c := range append([]Card{{l.Device.UUID, l.Rig}}, others...) {
		own := *l
		own.Rig = c.Rig
		if others == nil {
			c.UUID = ""
		}
		l.cards = append(l.cards, &card{&own, c.UUID})
	}
}

// entry is a configuration that has an earlier result, or else a draft that is compiling.
type entry struct {
	earlier *result.Result
	draft   *job.Draft
	err     error
}

// supply is where one problem's entries come from.
type supply struct {
	earlier []*result.Result // come ahead of them
	entries <-chan entry
	owed    int
	// learn, if set, gets each new result, and may raise owed.
	learn func(*result.Result) error
	// timeUp, if set, ends the work once there is a result. Trials that have begun are finished.
	timeUp <-chan time.Time
}

// verdict is a card's answer.
type verdict struct {
	card   *card
	result *result.Result
	err    error
}

func (c *card) judge(ctx context.Context, draft *job.Draft, beat float64, verdicts chan<- verdict) {
	r, _, err := c.try(ctx, draft, func(j *trial.Job) { j.Timing.Beat = beat })
	verdicts <- verdict{c, r, err}
}

// work gives each entry to an idle card, and adds the results to the report.
func (l *loop) work(ctx context.Context, s *supply) error {
	ctx, cancel := context.WithCancel(ctx)
	idle, verdicts := append([]*card(nil), l.cards...), make(chan verdict, len(l.cards))
	defer func() {
		for cancel(); len(idle) < len(l.cards); {
			idle = append(idle, (<-verdicts).card)
		}
	}()
	best, start := 0.0, len(l.report.Results)
	keep := func(r *result.Result) {
		l.report.Results = append(l.report.Results, r)
		if r.Time != nil && (best == 0 || r.Time.Median < best) {
			best = r.Time.Median
		}
	}
	for _, r := range s.earlier {
		keep(r)
	}
	for s.owed > 0 || len(idle) < len(l.cards) {
		entries, timeUp := s.entries, s.timeUp
		if s.owed == 0 || len(idle) == 0 {
			entries = nil
		}
		if len(l.report.Results) == start {
			timeUp = nil
		}
		select {
		case <-timeUp:
			s.owed, s.learn = 0, nil
		case e := <-entries:
			s.owed--
			if ctx.Err() != nil {
				return ctx.Err()
			} else if e.err != nil {
				return e.err
			} else if e.earlier != nil {
				keep(e.earlier)
				continue
			}
			if len(l.cards) == 1 {
				idle[0].judge(ctx, e.draft, best, verdicts) // waking another thread would keep the card waiting
			} else {
				go idle[0].judge(ctx, e.draft, best, verdicts)
			}
			idle = idle[1:]
		case v := <-verdicts:
			idle = append(idle, v.card)
			if v.err != nil {
				return v.err
			}
			v.result.Card = v.card.label
			if err := l.admitReads(); err != nil {
				return err
			}
			if err := l.record(v.result); err != nil {
				return err
			}
			l.observer.Tried(v.result)
			keep(v.result)
			if s.learn != nil {
				if err := s.learn(v.result); err != nil {
					return err
				}
			}
		}
	}
	return ctx.Err()
}
