package tune

import (
	"context"
	"fmt"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/engine/event"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// Objective is what a tuning minimizes.
type Objective string

// The objectives. "" is Time.
const (
	Time   Objective = "time"
	Energy Objective = "energy"
)

// leastPowerShare is the share of the lowest power so far that a slower configuration is taken to need at least.
const leastPowerShare = 0.75

// meterFastest measures energies, from the fastest configuration on, for as long as one could still use the least.
func (t *tuning) meterFastest(ctx context.Context, results []*result.Result) error {
	ranked := result.Ranked(results)
	for i, r := range ranked {
		if r.Energy != nil {
			continue
		} else if !couldUseLeast(r, ranked[:i]) {
			t.Note(fmt.Sprintf("energy is measured only while a configuration could use the least, at %.0f%% of the lowest power so far", 100*leastPowerShare))
			break
		}
		t.Listen(event.Working{Text: fmt.Sprintf("measuring the energy of the %s fastest", human.Count(i+1))})
		if err := t.meter(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// couldUseLeast scales the energy of each faster result by the times, since metered runs are warm and the times may not be.
func couldUseLeast(r *result.Result, faster []*result.Result) bool {
	metered := result.ByEnergy(faster)
	return len(metered) == 0 || slices.ContainsFunc(metered, func(other *result.Result) bool {
		return leastPowerShare*other.Energy.Joules*r.Behind(other) < metered[0].Energy.Joules
	})
}

// meter gives a result its energy, or else the failure that it met.
func (t *tuning) meter(ctx context.Context, r *result.Result) error {
	pending, err := t.NewJob(r.Problem, r.Params)
	if err != nil {
		return err
	}
	t.Submit(pending)
	isFunction := false
	latest, o, err := t.Try(ctx, pending, func(j *trial.Job) {
		if _, isFunction = j.Exercise.(trial.Rival); !isFunction {
			j.Exercise = trial.Metered{}
		}
	})
	switch {
	case err != nil:
		return err
	case isFunction:
		t.Note("a Python function has a time, but no energy")
		return nil
	case latest.Status.Passed():
		r.Energy = o.Energy
		r.Notes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Notes, latest.Notes))))
	default:
		latest.SpaceSize, latest.Card = r.SpaceSize, r.Card
		*r = *latest
	}
	return t.Save(r)
}

// requireOwnObjective keeps a tuning for time from naming the winners of one for energy.
func (t *tuning) requireOwnObjective() error {
	if t.Objective != Energy && t.Journal != nil && slices.ContainsFunc(t.Journal.Results, func(r *result.Result) bool { return r.Energy != nil }) {
		return blame.Input.Errorf("%s holds a tuning for energy: give --objective energy, or name another file", t.Out)
	}
	return nil
}
