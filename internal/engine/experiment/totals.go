package experiment

import (
	"sync"
	"time"

	"kerf/internal/engine/event"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Totals adds up where a command's time goes. The cards of a tuning share one.
type Totals struct {
	mutex     sync.Mutex
	compiling time.Duration
	trial.Spent
	// compilerWork gives the compiler's time since the command began.
	compilerWork func() time.Duration
}

func newTotals(code job.Code) *Totals {
	sources, compiles := code.(*job.Sources)
	if !compiles {
		return &Totals{compilerWork: func() time.Duration { return 0 }}
	}
	before := sources.Compiler.Worked()
	return &Totals{compilerWork: func() time.Duration { return sources.Compiler.Worked() - before }}
}

// AddCompiling counts a time in which a card had to wait for the compiler.
func (t *Totals) AddCompiling(span time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.compiling += span
}

func (t *Totals) addTrial(spent trial.Spent) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.Preparing, t.Checking, t.Timing = t.Preparing+spent.Preparing, t.Checking+spent.Checking, t.Timing+spent.Timing
}

// Event gives the mean over so many cards, of a command that has taken so long.
func (t *Totals) Event(all time.Duration, cards int) event.Totals {
	each := func(span time.Duration) float64 { return span.Seconds() / float64(cards) }
	e := event.Totals{Compiling: each(t.compiling), Preparing: each(t.Preparing), Checking: each(t.Checking), Timing: each(t.Timing), CompilerWork: t.compilerWork().Seconds()}
	e.Waiting = max(all.Seconds()-e.Compiling-e.Preparing-e.Checking-e.Timing, 0)
	return e
}
