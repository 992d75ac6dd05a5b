package timing

import (
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// meteredCard draws 100 W, and 400 more while it is busy. Its counter moves every 100 ms.
type meteredCard struct {
	sync.Mutex
	started time.Time
	queued  time.Duration
	busy    [][2]time.Time
	stuck   bool
}

func (c *meteredCard) wait() error {
	c.Lock()
	c.busy = append(c.busy, [2]time.Time{time.Now(), time.Now().Add(c.queued)})
	c.Unlock()
	time.Sleep(c.queued + 10*time.Microsecond)
	c.queued = 0
	return nil
}

func (c *meteredCard) Joules() (float64, error) {
	c.Lock()
	defer c.Unlock()
	span := time.Since(c.started).Truncate(100 * time.Millisecond)
	joules := 100 * span.Seconds()
	for _, b := range c.busy {
		joules += 400 * max(min(b[1].Sub(b[0]), span-b[0].Sub(c.started)), 0).Seconds()
	}
	if c.stuck {
		joules = 1
	}
	return joules, nil
}

func TestEnergyIsThatOfOneRun(t *testing.T) {
	for _, length := range []time.Duration{100 * time.Microsecond, 7 * time.Millisecond, 330 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			card := &meteredCard{started: time.Now().Add(-37 * time.Millisecond)}
			run := func() error {
				card.queued += length
				return nil
			}
			measure := func() (float64, error) {
				e, err := NewSampler(nil, nil).Energy(Work{Run: run, Operations: 1}, 1e6*length.Seconds(), card, card.wait)
				if err != nil {
					return 0, err
				}
				return e.Joules, nil
			}
			if got, err := measure(); err != nil || math.Abs(got/(500*length.Seconds())-1) > 0.01 {
				t.Errorf("a run of %v: %g J, %v", length, got, err)
			}
			card.stuck = true
			if _, err := measure(); err == nil {
				t.Error("a counter that stands still gave an energy")
			}
		})
	}
}
