package finding

import (
	"context"
	"errors"
	"testing"

	"kerf/internal/engine/diagnose/model"
	"kerf/internal/result"
)

func timed(before, after float64) run {
	return func(context.Context) (outcome, error) {
		return measured("less", Timing{Microseconds: before}, Timing{Microseconds: after}), nil
	}
}

func TestOnlyARunMakesAWorthMeasured(t *testing.T) {
	s := &Subject{Launch: &model.Launch{Launch: result.Launch{Time: &result.Time{Median: 100}}}, Text: func(result.Place) string { return "" }}
	refusal := failed(errors.New("it cannot be done"))
	slower := func(context.Context) (outcome, error) {
		return outcome{Experiment: &result.Experiment{Before: 100, After: 200}, ratio: 0.5, needed: convincing, whyEstimated: "it was slower"}, nil
	}
	slowerAtHalf := func(ctx context.Context) (outcome, error) {
		o, err := slower(ctx)
		return o.forShare(0.5), err
	}
	for name, c := range map[string]struct {
		outlook
		runs              []run
		speedup           float64
		measured, cleared bool
	}{
		"a run outweighs the model":             {outlook{speedup: 1.01}, []run{timed(100, 25)}, 4, true, false},
		"a run that gains nothing clears":       {outlook{speedup: 3}, []run{timed(100, 100)}, 1, true, true},
		"the best run counts":                   {outlook{speedup: 1}, []run{timed(100, 80), refusal, timed(100, 50)}, 2, true, false},
		"a slower run leaves a high estimate":   {outlook{speedup: 3}, []run{slower}, 3, false, false},
		"a slower run clears a low estimate":    {outlook{speedup: 1.2}, []run{slower}, 0.5, true, true},
		"a run of half the work counts half":    {outlook{speedup: 1.2}, []run{slowerAtHalf}, 0.25, true, true},
		"a refusal leaves the estimate":         {outlook{speedup: 1.5}, []run{refusal}, 1.5, false, false},
		"a general estimate must be convincing": {outlook{speedup: 1.5, generality: 0.3}, []run{refusal}, 1.5, false, true},
	} {
		a := s.assess(suspect{places: []result.Place{{}}, outlook: c.outlook}, best(t.Context(), c.runs))
		if *a.Speedup != c.speedup || a.Measured != c.measured || (a.WhyCleared != "") != c.cleared || (a.WhyEstimated == "") != c.measured {
			t.Errorf("%s: got %+v, worth %g", name, a.Finding, *a.Speedup)
		}
	}
}

func TestLossFromLengths(t *testing.T) {
	for _, c := range []struct {
		lengths []float64
		want    float64
	}{
		{[]float64{1, 1, 1, 1}, 1},
		{[]float64{1, 1, 1}, 1}, // that is a tail wave
		{[]float64{5, 1, 1, 1}, 1.25},
		{[]float64{1, 1, 1, 5}, 1.5},
	} {
		if got := lossFromLengths(c.lengths, 2); got != c.want {
			t.Errorf("%v: got %g, want %g", c.lengths, got, c.want)
		}
	}
}
