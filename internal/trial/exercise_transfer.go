package trial

import (
	"fmt"
	"slices"
	"time"

	"kerf/internal/base/human"
	"kerf/internal/device"
	"kerf/internal/device/hostmem"
	"kerf/internal/device/nvidia/ffi"
	"kerf/internal/device/transfer"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial/timing"
)

const (
	// The CPU's caches take several runs to settle, unless the data is so large that a run is slow.
	settlingRuns = 10
	settlingTime = 50 * time.Millisecond
)

// Transfer makes runs in which the data starts and ends on the host, and times their steps by the host's clock.
type Transfer struct {
	transfer.Strategy
	Runs int
}

// transferCache is what a Runner keeps from one Transfer to the next.
type transferCache struct {
	second *Runner       // holds the second inputs, and their right answers
	copies hostmem.Arena // what the CPU writes from and reads into
}

// transferRuns is the state of one Transfer.
type transferRuns struct {
	*Runner
	Transfer
	link     device.Transferer
	pageable hostmem.Arena
	// The buffers that move: all, those that go to the device, and those that come back.
	moving, inbound, outbound []*hostBuffer
	sets, turn                int // how many sets of inputs there are, and which is next
	launches                  []*readyLaunch
	// staying is what the launches change and what does not move. Each run starts with it restored.
	staying []leftover
	tables  []pointerTable
}

func (plan Transfer) run(r *Runner) {
	r.launchFirst() // in the device's own memory, which loads the kernels
	if r.err != nil {
		return
	}
	t := &transferRuns{Runner: r, Transfer: plan, link: r.dev.(device.Transferer), sets: 1}
	r.outcome.Transfer = &result.Transfer{Strategy: t.Name}
	r.do(t.link.BeginTransfers)
	changed := r.changedLeftovers(nil)
	t.listMoving()
	t.staying = slices.DeleteFunc(changed, func(l leftover) bool {
		b, isBuffer := l.(bufferLeftover)
		return isBuffer && t.moves(b.buffer)
	})
	t.prepareSecondSet()
	defer t.freeOnHost()
	t.placeOnHost()
	if r.err != nil {
		return
	}
	keepsTime := r.sampler != nil
	if keepsTime {
		defer timing.PauseCollector()()
	}
	t.within("in a run to warm up", func() { t.warmUp(keepsTime) })
	laps := t.repeat()
	// The trial's own check knows only the first set.
	t.turn = 0
	t.within("in a last run", func() { t.checkedRun(true) })
	t.within("after the runs", t.checkEverything)
	if r.err == nil && keepsTime {
		r.outcome.Transfer.Phases = result.NewPhases(laps)
		r.note(r.sampler.Disturbances()...)
	}
}

// warmUp leaves each set's output checked, so that the check kernel stays out from between the counted runs.
func (t *transferRuns) warmUp(settle bool) {
	for range t.sets {
		t.checkedRun(true)
	}
	for run, start := 0, time.Now(); settle && run < settlingRuns && time.Since(start) < settlingTime; run++ {
		t.checkedRun(false)
	}
}

// repeat makes the counted runs, or as many as end before the time limit.
func (t *transferRuns) repeat() (laps []result.Lap) {
	made := timing.RepeatOnHost(t.Runs, t.deadline, func(number int) bool {
		t.within(fmt.Sprint("in run ", number), func() { laps = append(laps, t.checkedRun(false)) })
		return t.err == nil
	})
	if made < t.Runs && t.err == nil {
		t.note(fmt.Sprintf("%s had time for only %s of its %s (--timeout allows more)", t.Name, human.Count(made), human.Of(t.Runs, "run")))
	}
	return laps
}

// checkedRun takes the next set of inputs. With poisonAll it shows even a stale element that both sets agree on.
func (t *transferRuns) checkedRun(poisonAll bool) result.Lap {
	set := t.turn
	t.turn = (set + 1) % t.sets
	restoreAll(t.staying)
	for _, c := range t.outbound {
		if c.role == spec.Out && (poisonAll || c.needsPoison) {
			t.poisonOnHost(c, set)
		}
	}
	t.sync()
	if t.err != nil {
		return result.Lap{}
	}
	lap := t.timedRun(set)
	for _, c := range t.outbound {
		t.checkReceived(c, set)
	}
	return lap
}

// timedRun makes the steps of one run, and times each.
func (t *transferRuns) timedRun(set int) (lap result.Lap) {
	hinted, release := t.Memory == device.Prefetched, func() {}
	copies := hinted || !t.Memory.DeviceAccessible()
	clock := timing.StartHostClock()
	for _, c := range t.inbound {
		ffi.Memcpy(c.host, c.sets[set].content)
	}
	lap.Write = clock.Split()
	if hinted && t.Async {
		if open, err := t.link.Pause(); err == nil {
			release = open
		} else {
			t.fail(err)
		}
		clock.Split()
	}
	if copies {
		t.move(true)
		lap.CopyIn = clock.Split()
	}
	t.queue(t.launches...)
	t.waitUnlessAsync()
	lap.Launch = clock.Split()
	if copies {
		t.move(false)
		lap.CopyOut = clock.Split()
	}
	if t.Async {
		release()
		t.sync()
		lap.Wait = clock.Split()
	}
	if t.err != nil {
		return lap // managed memory may be out of the host's reach
	}
	for _, c := range t.outbound {
		ffi.Memcpy(c.received, c.host)
	}
	lap.Read = clock.Split()
	return lap
}

// move takes the data to the device, or back.
func (t *transferRuns) move(toDevice bool) {
	switch {
	case t.Memory == device.Prefetched:
		for _, c := range t.moving {
			t.do(func() error { return t.link.Prefetch(c.block, c.shared.at, c.Bytes(), toDevice) })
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

func (t *transferRuns) waitUnlessAsync() {
	if !t.Async {
		t.sync()
	}
}

func (t *transferRuns) moves(b *buffer) bool {
	return slices.ContainsFunc(t.moving, func(c *hostBuffer) bool { return c.buffer == b })
}
