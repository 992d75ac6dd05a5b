package tune

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/testkit/kerftest"
	"kerf/internal/trial"
	"kerf/internal/trial/executor"
)

// teammate is a card that is slower than the script by a factor, and whose first trial waits for that of every other.
type teammate struct {
	script
	factor float64
	first  func()
}

func team(times []float64, factors ...float64) (mates []*teammate, others []Card) {
	var all sync.WaitGroup
	all.Add(len(factors))
	for i, factor := range factors {
		mates = append(mates, &teammate{script{sweep: times, final: times}, factor, sync.OnceFunc(func() { all.Done(); all.Wait() })})
		others = append(others, Card{fmt.Sprint("card ", i), mates[i]})
	}
	return mates, others[1:]
}

func (m *teammate) Try(ctx context.Context, j trial.Job, timeout time.Duration) (*trial.Outcome, error) {
	m.first()
	o, err := m.script.Try(ctx, j, timeout)
	for i := range o.Times {
		o.Times[i] *= m.factor
	}
	return o, err
}

func eachOnce(t *testing.T, results []*result.Result, want int) {
	t.Helper()
	seen := map[string]bool{}
	for _, r := range results {
		seen[r.Key()] = true
	}
	if len(seen) != want || len(results) != want {
		t.Errorf("%d results of %d configurations, want %d", len(results), len(seen), want)
	}
}

func TestCardsShareTheWorkAndOneHoldsTheFinal(t *testing.T) {
	// The fastest falls to the slow card, where it looks 7% behind.
	times := []float64{101, 104, 100, 102, 105, 150, 150, 150, 150}
	mates, others := team(times, 1, 1, 1.08)
	report := tuneOn(t, mates[0], len(times), t.TempDir(), Search{}, others...)
	eachOnce(t, report.Results, len(times))
	for _, mate := range mates {
		if slices.ContainsFunc(mate.toBeat, func(beat float64) bool { return beat > 0 && beat < 108 }) {
			t.Errorf("the times to beat were %v, so the slow card could have dropped the fastest", mate.toBeat)
		}
	}
	if winner := report.Best[0]; winner.Params.String() != "K=2" || winner.Time.Median != 100 || winner.Card != "card 0" || mates[1].turns != nil || mates[2].turns != nil {
		t.Errorf("%s won at %v on %q, and the other cards took the turns %v and %v", winner.Params, winner.Time.Median, winner.Card, mates[1].turns, mates[2].turns)
	}
}

func TestABudgetFindsTheValley(t *testing.T) {
	times := make([]float64, 300)
	for k := range times {
		if k < 250 { // the rest are wrong
			times[k] = float64(100 + 10*max(k-171, 171-k))
		}
	}
	mates, others := team(times, 1, 1)
	report := tuneOn(t, mates[0], len(times), t.TempDir(), Search{Strategy: Auto, Budget: spec.Budget{Count: 50}, Batch: 3}, others...)
	eachOnce(t, report.Results, 50)
	if winner := report.Best[0]; winner.Time.Median > 120 || !winner.Finalist {
		t.Errorf("%s won at %v", winner.Params, winner.Time.Median)
	}
}

// broken fails once the other card is at work.
type broken struct{ other *stuck }

func (b broken) Try(context.Context, trial.Job, time.Duration) (*trial.Outcome, error) {
	<-b.other.begun
	return nil, fmt.Errorf("the card fell off the bus")
}

// stuck answers only when it is told to stop.
type stuck struct {
	begun   chan struct{}
	stopped bool
}

func (s *stuck) Try(ctx context.Context, _ trial.Job, _ time.Duration) (*trial.Outcome, error) {
	close(s.begun)
	<-ctx.Done()
	s.stopped = true
	return nil, ctx.Err()
}

func TestACardsErrorStopsTheOthers(t *testing.T) {
	first := &stuck{begun: make(chan struct{})}
	if _, err := attempt(t, standIn, first, 4, t.TempDir(), Search{}, Card{Executor: broken{first}}); err == nil || err.Error() != "the card fell off the bus" || !first.stopped {
		t.Errorf("got %v, and the other card stopped: %t", err, first.stopped)
	}
}

// TestTwoRealWorkers puts both on one device, since no test can count on a second.
func TestTwoRealWorkers(t *testing.T) {
	choice := executor.Choice{Kind: device.KindCPU}
	if kerftest.WantGPU() {
		choice.Kind = device.KindCUDA
	}
	var workers [2]*executor.Executor
	for i := range workers {
		var err error
		if workers[i], err = executor.Start(t.Context(), choice, executor.Options{}); err != nil {
			t.Fatal(err)
		}
		defer workers[i].Close()
	}
	report, err := attempt(t, workers[0].Info, workers[0], 12, t.TempDir(), Search{}, Card{"second", workers[1]})
	if err != nil {
		t.Fatal(err)
	}
	eachOnce(t, report.Results, 12)
	if slices.ContainsFunc(report.Results, func(r *result.Result) bool { return r.Status != result.Unchecked }) ||
		!slices.ContainsFunc(report.Results, func(r *result.Result) bool { return r.Card == "second" || r.Finalist }) {
		t.Errorf("got %+v", report.Results)
	}
}
