package callable

import (
	"fmt"
	"slices"
	"time"

	"kerf/internal/result"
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
	notes    []string
}

// Examine runs the function with this index a few times. The error is a *Refusal if it cannot be timed rightly.
func (t *Timer) Examine(index int) (*Callable, error) {
	c := &Callable{timer: t, step: fmt.Sprint("call", index), hostTime: time.Hour}
	// A first call may compile, load or allocate, none of which may happen behind the gate.
	for range 2 {
		r, err := t.run([]string{c.step}, 0)
		if err != nil {
			return nil, err
		}
		c.hostTime = min(c.hostTime, time.Duration(r.HostMicroseconds*float64(time.Microsecond)))
	}
	t.hostTime = c.hostTime
	nothing, err := t.typical()
	if err != nil {
		return nil, err
	}
	idle, err := t.typical(stepIdle)
	if err != nil {
		return nil, err
	}
	own, err := t.typical(c.step)
	if err != nil {
		return nil, err
	}
	if err := c.checkOtherStreams(own - idle); err != nil {
		return nil, err
	} else if own < (nothing+idle)/2 {
		return nil, &Refusal{"gives the GPU no work on the current stream, so there is nothing to time"}
	}
	return c, nil
}

// checkOtherStreams times the function again, between two points that order all streams. beyondIdle is its time without them, less an empty kernel's.
func (c *Callable) checkOtherStreams(beyondIdle float64) error {
	const share, microseconds = 0.1, 4
	t := c.timer
	if !t.place.OrdersStreams {
		c.notes = append(c.notes, "work on another stream would go unnoticed: that check needs a driver for CUDA 12.5 or later")
		return nil
	}
	// Disturbances pass, and work on another stream does not.
	for range 3 {
		idle, err := t.typical(stepHoldAll, stepIdle, stepJoinAll)
		if err != nil {
			return err
		}
		all, err := t.typical(stepHoldAll, c.step, stepJoinAll)
		if err != nil || all-idle <= beyondIdle*(1+share)+microseconds {
			return err
		}
	}
	return &Refusal{"works on another stream than the current one, which its time would leave out. " +
		"Make that stream the current one, or have it wait for the current stream first, and the current stream wait for it last"}
}

// typical returns the median reading of a few samples of these steps, or of one if that is long.
func (t *Timer) typical(steps ...string) (float64, error) {
	const slow, more = 300, 4 // microseconds, and samples
	sample := slices.Concat([]string{stepMark}, steps, []string{stepMark})
	readings, err := t.runGated(sample, 1)
	if err != nil {
		return 0, err
	} else if readings[0] < slow && t.hostTime < slow*time.Microsecond {
		var gaps []float64
		gaps, err = t.runGated(slices.Repeat(sample, more), more)
		for i := 0; i < len(gaps); i += 2 {
			readings = append(readings, gaps[i])
		}
	}
	return result.Summarize(readings, 1).Median, err
}

// Measure takes samples of single calls. A cold one follows a flush of L2.
func (c *Callable) Measure(warm bool, goal timing.Goal) (timing.Measurement, error) {
	// The host takes at least this long for each launch, which bounds how many a call can make.
	const perLaunch = 2 * time.Microsecond
	t, samples := c.timer, 0
	t.hostTime = c.hostTime
	prepare := func() error {
		t.steps = append(t.steps, stepRestore)
		samples++
		if !warm && timing.NeedsEmptyLaunch(samples) {
			t.steps = append(t.steps, stepIdle)
		}
		if !warm {
			t.steps = append(t.steps, stepFlush)
		}
		return nil
	}
	m, err := t.sampler.Measure(timing.Work{Prepare: prepare, Run: t.adding(c.step), Operations: 3 + int(c.hostTime/perLaunch)}, goal)
	m.Notes = append(m.Notes, c.notes...)
	return m, err
}
