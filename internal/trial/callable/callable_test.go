package callable

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"kerf/internal/spec"
	"kerf/internal/trial/timing"
)

// model is a Peer whose function takes so many microseconds. A sample costs 2 by itself, and each launch 0.5 more.
type model struct {
	cold, warm float64
	// elsewhere is work that the function leaves on another stream.
	elsewhere float64
	// expiries is how many gates open by themselves.
	expiries int
	// disturbed is the gap, counted from 1, in which another process takes the card.
	disturbed int
	graphs    map[string]float64
}

func (m *model) Ask(method string, params, reply any) error {
	var p struct {
		Steps    []string
		Name     string
		Launches float64
		Gate     int64 `json:"gate_ns"`
	}
	text, _ := json.Marshal(params)
	if err := json.Unmarshal(text, &p); err != nil {
		return err
	}
	switch method {
	case "timer/open":
		m.graphs, *reply.(*place) = map[string]float64{stepIdle: 0.5}, place{OrdersStreams: true}
	case "timer/record":
		m.graphs[p.Name] = 0.5 * p.Launches
	default:
		*reply.(*ran) = m.run(p.Steps, p.Gate > 0)
	}
	return nil
}

func (m *model) run(steps []string, gated bool) ran {
	r, gap, flushed, called := ran{HostMicroseconds: 20}, math.NaN(), false, false
	for _, step := range steps {
		switch step {
		case stepMark:
			if !math.IsNaN(gap) {
				m.disturbed--
				r.Gaps = append(r.Gaps, gap+map[bool]float64{true: 6000}[m.disturbed == 0])
			}
			gap, called = 2, false
		case stepFlush:
			flushed = true
		case "call0":
			gap += map[bool]float64{true: m.cold, false: m.warm}[flushed]
			flushed, called = false, true
		case stepJoinAll:
			gap += 7 + map[bool]float64{true: m.elsewhere}[called]
		default:
			gap += m.graphs[step]
		}
	}
	if gated && m.expiries > 0 {
		r.Expired = true
		m.expiries--
	}
	return r
}

func measure(m *model, warm bool) ([]float64, error) {
	var timer Timer
	if err := timer.Open(m, 0); err != nil {
		return nil, err
	}
	c, err := timer.Examine(0)
	if err != nil {
		return nil, err
	}
	found, err := c.Measure(warm, timing.Goal{Warmup: spec.Adaptive, Runs: spec.Adaptive, Careful: true})
	return found.Times, err
}

func TestATimeIsTheFunctionsAlone(t *testing.T) {
	for warm, want := range map[bool]float64{false: 9, true: 4} {
		// A host that is busy once does not make a function one that waits.
		times, err := measure(&model{cold: 9, warm: 4, expiries: 1}, warm)
		if err != nil || len(times) < 30 || math.Abs(times[0]-want) > 1e-9 {
			t.Errorf("warm %t: %v, %v; want %g", warm, times, err, want)
		}
	}
}

func TestWhatWouldMisleadIsRefused(t *testing.T) {
	for reason, m := range map[string]*model{
		"waits for the GPU":       {cold: 9, warm: 4, expiries: 1000},
		"works on another stream": {cold: 9, warm: 4, elsewhere: 10},
		"gives the GPU no work":   {},
	} {
		_, err := measure(m, false)
		if refusal, is := errors.AsType[*Refusal](err); !is || !strings.HasPrefix(refusal.Reason, reason) {
			t.Errorf("got %v, want a refusal: %s", err, reason)
		}
	}
}

func TestADisturbanceNeitherHidesNorFeignsAnotherStream(t *testing.T) {
	for gap := 1; gap < 80; gap++ {
		for elsewhere, wantRefusal := range map[float64]bool{0: false, 100: true} {
			_, err := measure(&model{cold: 9, warm: 4, elsewhere: elsewhere, disturbed: gap}, false)
			if (err != nil) != wantRefusal {
				t.Errorf("with %g µs on another stream and gap %d disturbed: %v", elsewhere, gap, err)
			}
		}
	}
}

func TestADisturbanceIsNotTakenForWork(t *testing.T) {
	for gap := 1; gap < 80; gap++ {
		if _, err := measure(&model{disturbed: gap}, false); err == nil || !strings.Contains(err.Error(), "no work") {
			t.Errorf("with gap %d disturbed: %v", gap, err)
		}
	}
}
