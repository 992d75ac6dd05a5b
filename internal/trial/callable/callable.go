package callable

import (
	"fmt"
	"math"
	"slices"
	"time"

	"kerf/internal/trial/timing"
)

// Refusal is a function whose time would mislead. Its Reason follows the function's name.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// Callable is one of a Peer's functions, once it has been found fit to time.
type Callable struct {
	timer    *Timer
	step     string
	hostTime time.Duration
	// mostLaunches bounds how many one call makes, so that a batch fits in the driver's queue.
	mostLaunches int
	notes        []string
}

// Examine runs the function with this index a few times. The error is a *Refusal if it cannot be timed rightly.
func (t *Timer) Examine(index int) (*Callable, error) {
	c := &Callable{timer: t, step: fmt.Sprint("call", index), hostTime: time.Hour}
	// A first call may compile, load or allocate, none of which may happen behind the gate.
	for range 2 {
		r, err := t.run([]string{c.step}, 0, 0)
		if err != nil {
			return nil, err
		}
		c.hostTime = min(c.hostTime, time.Duration(r.HostMicroseconds*float64(time.Microsecond)))
	}
	t.hostTime = c.hostTime
	if err := c.checkOtherStreams(); err != nil {
		return nil, err
	}
	readings, err := t.undisturbed(0, nil, []string{stepIdle}, []string{c.step})
	if err != nil {
		return nil, err
	}
	nothing, idle, own := readings[0], readings[1], readings[2]
	if own < (nothing+idle)/2 {
		return nil, &Refusal{"gives the GPU no work on the current stream, so there is nothing to time"}
	}
	// A launch costs the host at least 2 µs, and the card at least 1.
	c.mostLaunches = 1 + int(min(float64(c.hostTime.Microseconds())/2, max(own-idle, 0)))
	return c, nil
}

// checkOtherStreams times the function between two points that order all streams, and then as usual.
// The gate is held for a while, so that work which does not wait for it has finished by the time it opens.
// The hold is half of what the batches before it took by the host's clock, which includes any wait for another process's turn on the card.
func (c *Callable) checkOtherStreams() error {
	const share, microseconds, longestHold = 0.1, 4, 25 * time.Millisecond
	t := c.timer
	if !t.place.OrdersStreams {
		c.notes = append(c.notes, "work on another stream would go unnoticed: that check needs a driver for CUDA 12.5 or later")
		return nil
	}
	exceeds := func(a, b float64) bool { return a > b*(1+share)+microseconds }
	// A disturbance may lengthen any reading and then passes. Work on another stream does not.
	least := slices.Repeat([]float64{math.Inf(1)}, 4)
	var inAll, inOwn float64
	for range 3 {
		started := time.Now()
		all, err := t.undisturbed(0, []string{stepHoldAll, stepIdle, stepJoinAll}, []string{stepHoldAll, c.step, stepJoinAll})
		if err != nil {
			return err
		}
		own, err := t.undisturbed(min(time.Since(started)/2, longestHold), []string{stepIdle}, []string{c.step})
		if err != nil {
			return err
		}
		for i, reading := range slices.Concat(all, own) {
			least[i] = min(least[i], reading)
		}
		inAll, inOwn = least[1]-least[0], least[3]-least[2]
		if !exceeds(inAll, inOwn) && !exceeds(inOwn, inAll) {
			return nil
		}
	}
	if exceeds(inOwn, inAll) {
		c.notes = append(c.notes, "work on another stream would go unnoticed: the function's times varied too much for that check")
		return nil
	}
	return &Refusal{"works on another stream than the current one, which its time would leave out. " +
		"Make that stream the current one, or have it wait for the current stream first, and the current stream wait for it last"}
}

// undisturbed returns the least reading of each list of steps, over a few batches, or fewer if they take long.
func (t *Timer) undisturbed(hold time.Duration, lists ...[]string) (least []float64, err error) {
	const batches, mostMicroseconds = 4, 50_000
	var steps []string
	for _, list := range lists {
		steps = slices.Concat(steps, []string{stepMark}, list, []string{stepMark})
	}
	least = slices.Repeat([]float64{math.Inf(1)}, len(lists))
	for batch, spent := 0, 0.0; batch < batches && spent < mostMicroseconds; batch++ {
		gaps, err := t.runGated(steps, 1, hold)
		if err != nil {
			return nil, err
		}
		for i := range lists {
			least[i], spent = min(least[i], gaps[2*i]), spent+gaps[2*i]
		}
	}
	return least, nil
}

// Measure takes samples of single calls. A cold one follows a flush of L2.
func (c *Callable) Measure(warm bool, goal timing.Goal) (timing.Measurement, error) {
	t, prepare := c.timer, []string{stepRestore}
	t.hostTime = c.hostTime
	if !warm {
		prepare = append(prepare, stepFlush)
	}
	const preparing = 4 // the flush, and a few copies that restore
	work := timing.Work{Prepare: t.adding(prepare...), Run: t.adding(c.step), Operations: preparing + c.mostLaunches}
	m, err := t.sampler.Measure(work, goal)
	m.Notes = append(m.Notes, c.notes...)
	return m, err
}
