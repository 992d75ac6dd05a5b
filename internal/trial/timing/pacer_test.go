package timing

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"kerf/internal/device"
	"kerf/internal/spec"
)

// hotCard models a power limit in the test's own time. Its runs take 200 µs, and a tenth longer while its recent load is over the limit.
type hotCard struct {
	// limit is the share of the time that it can be busy.
	limit, load float64
	updated     time.Time
	// slowedAt is when it last ran slowly. NVML shows that for a while.
	slowedAt time.Time
	queued   float64
}

func (c *hotCard) pass(busy float64) {
	const memory = 40 * time.Millisecond
	kept := math.Exp(-float64(time.Since(c.updated)) / float64(memory))
	c.load, c.updated = c.load*kept+busy*(1-kept), time.Now()
}

func (c *hotCard) run() error {
	c.queued += 200
	return nil
}

func (c *hotCard) Time(samples []device.Sample) (times []float64, total float64, err error) {
	c.pass(0)
	for _, s := range samples {
		c.queued = 0
		_ = s.Timed()
		if c.load > c.limit {
			c.queued, c.slowedAt = 1.1*c.queued, time.Now()
		}
		time.Sleep(time.Duration(c.queued) * time.Microsecond)
		c.pass(1)
		times, total = append(times, c.queued+2), total+c.queued+2.033
	}
	return times, total, nil
}

type emptyGraph struct{}

func (emptyGraph) Replay() error { return nil }
func (emptyGraph) Destroy()      {}

func (*hotCard) Record(func() error) (device.Graph, error) { return emptyGraph{}, nil }
func (*hotCard) VaryStart()                                {}
func (*hotCard) QueuedAhead() bool                         { return true }
func (*hotCard) Disturbances() []string                    { return nil }

func (c *hotCard) Boost() device.Boost {
	since := time.Since(c.slowedAt)
	return device.Boost{Slowed: since < 100*time.Millisecond, AtPowerLimit: since < 500*time.Millisecond}
}

func TestATimeIsThatBelowThePowerLimit(t *testing.T) {
	for limit, sustained := range map[float64]float64{1: 0, 0.7: 220, 0.35: 220} {
		synctest.Test(t, func(t *testing.T) {
			card := &hotCard{limit: limit, updated: time.Now()}
			sampler, work := NewSampler(card, func() error { return nil }), Work{Run: card.run, Operations: 1}
			measure := func(goal Goal) Measurement {
				m, err := sampler.Measure(work, goal)
				if err != nil || math.Abs(m.Summary().Median-200) > 0.5 {
					t.Fatalf("with a limit of %g: %+v for %+v, %v", limit, m.Summary(), goal, err)
				}
				return m
			}
			started := time.Now()
			m := measure(Goal{Warmup: spec.Adaptive, Runs: spec.Adaptive, Careful: true, Sustain: QuickSustain})
			if math.Abs(m.Sustained-sustained) > 0.5 || sustained == 0 && time.Since(started) > 2*QuickSustain {
				t.Errorf("with a limit of %g: %g sustained after %v", limit, m.Sustained, time.Since(started))
			}
			// Turns follow each other for far longer than the card could keep up.
			for range 200 {
				measure(Goal{Warmup: 1, Runs: 4})
			}
		})
	}
}
