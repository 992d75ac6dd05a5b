package gpu

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/driver"
)

// timerState has the events and the gate.
type timerState struct {
	gate    gate
	ungated bool
	events  []driver.Event
}

func (g *GPU) Time(samples []device.Sample) (times []float64, total float64, err error) {
	open := func() {}
	err = g.makeEvents(2*len(samples) + 1)
	if err == nil && !slices.ContainsFunc(samples, func(s device.Sample) bool { return s.Untried }) {
		open, err = g.closeGate()
	}
	if err == nil {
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

func (g *GPU) makeEvents(events int) error {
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
	resume, err = g.closeGate()
	return resume, classify(err)
}

// VaryStart takes the gate that is a kernel, which ends whenever the host's write arrives. The stream's own wait may poll by the event clock.
func (g *GPU) VaryStart() { g.gate = &kernelGate{} }

// closeGate holds the stream back until open is called. Under a profiler or CUDA_LAUNCH_BLOCKING a launch
// waits for the stream, and so the gate times out. It is then not used again.
func (g *GPU) closeGate() (open func(), err error) {
	if g.ungated {
		return func() {}, nil
	}
	held, err := g.gate.close(g.stream)
	if _, isStreams := g.gate.(*streamGate); isStreams && device.Is(classify(err), device.Refused) {
		g.gate = &kernelGate{}
		return g.closeGate()
	}
	return func() { g.ungated = !held() }, err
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
