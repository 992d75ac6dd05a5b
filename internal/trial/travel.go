package trial

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"kerf/internal/device"
	"kerf/internal/hostmem"
	"kerf/internal/human"
	"kerf/internal/nvidia/ffi"
	"kerf/internal/result"
	"kerf/internal/spec"
)

const (
	// The CPU's caches take several runs to settle, unless the data is so large that a run is slow.
	settlingRuns = 10
	settlingTime = 50 * time.Millisecond
	// runsPerCollection bounds the garbage that piles up while the collector is off.
	runsPerCollection = 1024
)

// traveller makes the runs of one Trip.
type traveller struct {
	*Runner
	Trip
	link     device.Link
	pageable hostmem.Arena
	// The buffers that travel: all, those that go in, and those that come out.
	cargo, inbound, outbound []*cargo
	sets, turn               int // how many sets of inputs there are, and which is next
	launches                 []*readyLaunch
	// staying is what the launches change and what does not travel. Each run starts with it restored.
	staying []leftover
}

// travel follows a first launch in the device's own memory, which has loaded the kernels.
func (r *Runner) travel(started time.Time) {
	t := &traveller{Runner: r, Trip: *r.job.Trip, link: r.dev.(device.Link), sets: 1}
	r.outcome.Transfer = &result.Transfer{Strategy: t.Name}
	r.do(t.link.Connect)
	changed := r.changedLeftovers(nil)
	t.listCargo()
	t.staying = slices.DeleteFunc(changed, func(l leftover) bool {
		b, isBuffer := l.(bufferLeftover)
		return isBuffer && t.travels(b.buffer)
	})
	t.prepareSecondSet()
	defer t.unload()
	if t.load(); r.err != nil {
		return
	}
	timer, keepsTime := r.dev.(device.Timer)
	if keepsTime {
		// Neither the collector nor its work in the background may fall into a run.
		debug.FreeOSMemory()
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
	}
	t.within("in a run to warm up", func() { t.warmUp(keepsTime) })
	laps := t.repeat(started)
	// The trial's own check knows only the first set.
	t.turn = 0
	t.within("in a last run", func() { t.checkedRun(true) })
	t.within("after the runs", t.checkEverything)
	if r.err != nil {
		return
	}
	if r.dev.Printed(); keepsTime {
		r.outcome.Transfer.Phases = result.NewPhases(laps)
		r.noteDisturbances(timer)
	}
}

// warmUp leaves each set's output checked, so that the check kernel stays out from between the counted runs.
func (t *traveller) warmUp(settle bool) {
	for range t.sets {
		t.checkedRun(true)
	}
	for run, start := 0, time.Now(); settle && run < settlingRuns && time.Since(start) < settlingTime; run++ {
		t.checkedRun(false)
	}
}

// repeat makes the counted runs, or as many as end before the time limit.
func (t *traveller) repeat(started time.Time) (laps []result.Lap) {
	usable := usableShare * t.job.Timing.Limit.Seconds()
	for run := 1; run <= t.Runs && t.err == nil; run++ {
		before := time.Now()
		t.within(fmt.Sprint("in run ", run), func() { laps = append(laps, t.checkedRun(false)) })
		// The next run and the last one must both fit.
		if usable > 0 && run < t.Runs && (time.Since(started)+2*time.Since(before)).Seconds() > usable {
			t.note(fmt.Sprintf("%s had time for only %s of its %s (--timeout allows more)", t.Name, human.Count(run), human.Of(t.Runs, "run")))
			break
		}
		if run%runsPerCollection == 0 {
			debug.FreeOSMemory()
		}
	}
	return laps
}

// checkedRun takes the next set of inputs. With poisonAll it shows even a stale element that both sets agree on.
func (t *traveller) checkedRun(poisonAll bool) result.Lap {
	set := t.turn
	t.turn = (set + 1) % t.sets
	restoreAll(t.staying)
	for _, c := range t.outbound {
		if c.role == spec.Out && (poisonAll || c.needsPoison) {
			t.poisonCargo(c, set)
		}
	}
	if t.sync(); t.err != nil {
		return result.Lap{}
	}
	lap := t.run(set)
	for _, c := range t.outbound {
		t.checkCargo(c, set)
	}
	return lap
}

// run is the timed steps.
func (t *traveller) run(set int) (lap result.Lap) {
	hinted, release := t.Memory == device.Hinted, func() {}
	moves := hinted || !t.Memory.Shared()
	clock := startHostClock()
	for _, c := range t.inbound {
		ffi.Memcpy(c.host, c.sets[set].content)
	}
	lap.Write = clock.split()
	if hinted && t.Async {
		if open, err := t.link.Hold(); err == nil {
			release = open
		} else {
			t.fail(err)
		}
		clock.split()
	}
	if moves {
		t.move(true)
		lap.CopyIn = clock.split()
	}
	t.queue(t.launches...)
	t.waitUnlessAsync()
	lap.Launch = clock.split()
	if moves {
		t.move(false)
		lap.CopyOut = clock.split()
	}
	if t.Async {
		release()
		t.sync()
		lap.Wait = clock.split()
	}
	if t.err != nil {
		return lap // managed memory may be out of the host's reach
	}
	for _, c := range t.outbound {
		ffi.Memcpy(c.received, c.host)
	}
	lap.Read = clock.split()
	return lap
}

// move takes the data to the device, or back.
func (t *traveller) move(toDevice bool) {
	switch {
	case t.Memory == device.Hinted:
		for _, c := range t.cargo {
			t.do(func() error { return t.link.Hint(c.block, c.shared.at, c.Bytes(), toDevice) })
		}
		t.waitUnlessAsync()
	case toDevice:
		for _, c := range t.inbound {
			t.do(func() error { return t.link.CopyIn(c.at, c.host, t.Async) })
		}
	default:
		for _, c := range t.outbound {
			t.do(func() error { return t.link.CopyOut(c.host, c.at, t.Async) })
		}
	}
}

func (t *traveller) waitUnlessAsync() {
	if !t.Async {
		t.sync()
	}
}

func (t *traveller) travels(b *buffer) bool {
	return slices.ContainsFunc(t.cargo, func(c *cargo) bool { return c.buffer == b })
}
