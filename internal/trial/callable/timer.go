// Package callable times functions that queue work on a card from another process, such as a PyTorch operation.
// That process only runs lists of steps. The method is package timing's.
package callable

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/trial/timing"
)

//go:embed kernels.ptx
var kernelText string

// kernelsByCard has the PTX for any card, and that for sm_80 and later, which keeps the lines that begin with "//80".
var kernelsByCard = map[string]string{
	"ptx":       kernelText + gpu.GatePTX,
	"ptx_sm_80": strings.NewReplacer("//80", "", ".version 7.0", ".version 7.4", "sm_60", "sm_80").Replace(kernelText) + gpu.GatePTX,
}

// Peer is the process that has the functions. docs/protocol.md lists what it is asked.
type Peer interface {
	Ask(method string, params, reply any) error
}

// The steps, beside a function's and a graph's own.
const (
	stepMark    = "mark" // records an event
	stepIdle    = "idle"
	stepFlush   = "flush"
	stepRestore = "restore"
	// Every stream of the context waits for this one, and this one for every stream.
	stepHoldAll = "hold_all"
	stepJoinAll = "join_all"
)

// place is where a Peer's functions run.
type place struct {
	Card   device.Info `json:"card"`
	Stream uint64      `json:"stream"`
	// OrdersStreams is set if the driver has what stepHoldAll and stepJoinAll need.
	OrdersStreams bool `json:"orders_streams"`
}

// Timer is a device.Timer for one Peer. It keeps what a sample itself costs, so that the times of separate calls agree.
type Timer struct {
	peer    Peer
	place   place
	monitor *gpu.Monitor
	sampler *timing.Sampler

	steps []string // of the batch or the graph that is being made
	// hostTime is how long the Peer takes to queue one sample.
	hostTime time.Duration
}

// Open readies the Peer's card, on which so many other processes only wait.
func (t *Timer) Open(peer Peer, companions int) error {
	var now place
	if err := peer.Ask("timer/open", kernelsByCard, &now); err != nil {
		return err
	}
	if now.Card.UUID != t.place.Card.UUID || t.monitor == nil {
		t.monitor, t.sampler = gpu.StartMonitor(now.Card), nil
	}
	if now.Stream != t.place.Stream || t.sampler == nil {
		t.sampler = timing.NewSampler(t, t.adding(stepIdle))
	}
	t.peer, t.place = peer, now
	t.monitor.ExpectCompanions(companions)
	return nil
}

// Card is the one that was opened. Only its name, UUID, clock, SMs and L2 are known.
func (t *Timer) Card() device.Info { return t.place.Card }

func (t *Timer) adding(steps ...string) func() error {
	return func() error {
		t.steps = append(t.steps, steps...)
		return nil
	}
}

// ran is what a Peer says of a list of steps.
type ran struct {
	// Gaps has the microseconds from each stepMark to the next.
	Gaps             []float64 `json:"gaps_us"`
	HostMicroseconds float64   `json:"host_us"`
	// Expired is set if the gate opened by itself, before all the steps were queued.
	Expired bool `json:"expired"`
}

// run has the steps queued behind a gate that lasts so long, or with 0 behind none. The Peer waits for hold before it opens that.
func (t *Timer) run(steps []string, gate, hold time.Duration) (r ran, err error) {
	err = t.peer.Ask("timer/run", map[string]any{"steps": steps, "gate_ns": (gate + hold).Nanoseconds(), "hold_ns": hold.Nanoseconds()}, &r)
	if marks := len(slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return step != stepMark })); err == nil && len(r.Gaps) != max(marks-1, 0) {
		err = fmt.Errorf("timer/run gave %d gaps for %d marks", len(r.Gaps), marks)
	}
	return r, err
}

// runGated tries again with a longer gate, since the host may only have been busy.
func (t *Timer) runGated(steps []string, samples int, hold time.Duration) ([]float64, error) {
	const tries, least, most = 3, 30 * time.Millisecond, 1500 * time.Millisecond // a display's watchdog allows 2 s
	gate := least + 3*time.Duration(samples)*t.hostTime
	for range tries {
		if r, err := t.run(steps, min(gate, most), hold); err != nil || !r.Expired {
			return r.Gaps, err
		}
		gate *= 3
	}
	return nil, &Refusal{"waits for the GPU, as .item(), .cpu() and synchronize() do, or makes over a thousand launches. " +
		"Its time would be partly the host's: time the part that only launches, or replay a CUDA graph of it"}
}

func (t *Timer) Time(samples []device.Sample) (times []float64, total float64, err error) {
	t.steps = nil
	for _, s := range samples {
		if s.Before != nil {
			_ = s.Before() // it only adds steps
		}
		t.steps = append(t.steps, stepMark)
		_ = s.Timed()
		t.steps = append(t.steps, stepMark)
	}
	gaps, err := t.runGated(t.steps, len(samples), 0)
	for i, gap := range gaps {
		total += gap
		if i%2 == 0 {
			times = append(times, gap)
		}
	}
	return times, total, err
}

// QueuedAhead is always true, since a batch that was not is never used.
func (t *Timer) QueuedAhead() bool { return true }

// VaryStart has nothing to do, since the gate is a kernel that the host ends.
func (t *Timer) VaryStart() {}

func (t *Timer) Boost() device.Boost { return t.monitor.Boost() }

func (t *Timer) Disturbances() []string { return t.monitor.Disturbances() }

// graph is one that the Peer keeps under its name.
type graph struct{ replay func() error }

func (g graph) Replay() error { return g.replay() }
func (graph) Destroy()        {}

// Record is only for the empty kernels with which the Sampler finds a sample's own cost.
func (t *Timer) Record(queue func() error) (device.Graph, error) {
	t.steps = nil
	_ = queue()
	name := fmt.Sprint("graph", len(t.steps))
	return graph{t.adding(name)}, t.peer.Ask("timer/record", map[string]any{"name": name, "launches": len(t.steps)}, nil)
}
