package gpu

import (
	"sync/atomic"
	"time"
	"unsafe"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/driver"
)

// gateTimeout is how long queueing may take before the gate is opened to end
// a deadlock. Queueing a batch takes about a millisecond.
const gateTimeout = time.Second

// timerState has the events and the gate. The gate is a flag in host memory on which the stream
// waits while samples are queued. The card then runs them back to back, whatever the host does.
type timerState struct {
	gate    *atomic.Uint32
	gatePtr uint64
	ungated bool
	events  []driver.Event
}

func (g *GPU) Time(samples []device.Sample) (times []float64, total float64, err error) {
	if err = g.prepareTimer(2*len(samples) + 1); err == nil {
		open := g.closeGate()
		err = g.queue(samples)
		open()
	}
	if err == nil {
		err = g.stream.Synchronize()
	}
	between := func(from, to int) float64 {
		var ms float32
		if err == nil {
			ms, err = driver.Milliseconds(g.events[from], g.events[to])
		}
		return 1000 * float64(ms)
	}
	for i := range samples {
		times = append(times, between(2*i+1, 2*i+2))
	}
	total = between(0, 2*len(samples))
	if err != nil {
		return nil, 0, classify(err)
	}
	return times, total, nil
}

func (g *GPU) QueuedAhead() bool { return !g.ungated }

// prepareTimer makes the gate and enough events.
func (g *GPU) prepareTimer(events int) error {
	if g.gate == nil {
		word, p, err := driver.AllocMapped(4) // it lives as long as the context
		if err != nil {
			return err
		}
		g.gate, g.gatePtr = (*atomic.Uint32)(unsafe.Pointer(&word[0])), p
		g.gate.Store(0)
	}
	for len(g.events) < events {
		event, err := driver.NewEvent()
		if err != nil {
			return err
		}
		g.events = append(g.events, event)
	}
	return nil
}

func (g *GPU) queue(samples []device.Sample) error {
	if err := g.stream.Record(g.events[0]); err != nil {
		return err
	}
	for i, s := range samples {
		if s.Before != nil {
			if err := s.Before(); err != nil {
				return err
			}
		}
		if err := g.stream.Record(g.events[2*i+1]); err != nil {
			return err
		}
		if err := s.Timed(); err != nil {
			return err
		}
		if err := g.stream.Record(g.events[2*i+2]); err != nil {
			return err
		}
	}
	return nil
}

func (g *GPU) Pause() (resume func(), err error) {
	if err := g.prepareTimer(0); err != nil {
		return nil, classify(err)
	}
	return g.closeGate(), nil
}

// closeGate holds the stream back until open is called. Under a profiler or
// CUDA_LAUNCH_BLOCKING a launch waits for the stream, and so for ever: a
// watchdog then opens the gate, and it is not used again.
func (g *GPU) closeGate() (open func()) {
	if g.ungated {
		return func() {}
	}
	openValue := g.gate.Load() + 1
	watchdog := time.AfterFunc(gateTimeout, func() { g.gate.Store(openValue) })
	closed := g.stream.WaitUntil(g.gatePtr, openValue) == nil
	return func() {
		g.ungated = !watchdog.Stop() || !closed
		g.gate.Store(openValue)
	}
}

type graph struct {
	stream driver.Stream
	handle driver.Graph
}

func (g *GPU) Record(queue func() error) (device.Graph, error) {
	handle, err := g.stream.Capture(queue)
	if err != nil {
		return nil, classify(err)
	}
	return graph{g.stream, handle}, nil
}

func (g graph) Replay() error { return classify(g.stream.Replay(g.handle)) }

// Destroy can fail only after a fault, which the next call reports.
func (g graph) Destroy() { _ = g.handle.Destroy() }
