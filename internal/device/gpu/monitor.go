package gpu

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/device/nvidia/nvml"
)

const (
	// readingMaxAge keeps NVML's cost out of a sweep of millisecond trials.
	readingMaxAge = 100 * time.Millisecond
	boostMaxAge   = 10 * time.Millisecond
	// droppedClock is the share of the best clock below which times shift noticeably.
	droppedClock = 0.97
)

// Monitor watches for outside causes of a change in a kernel's time: other processes, and a lower clock.
type Monitor struct {
	card       func() (*nvml.Card, error)
	ratedMHz   int
	bestMHz    int
	companions int
	readAt     time.Time
	notes      []string
	boost      device.Boost
	boostAt    time.Time
}

// StartMonitor needs only the card's UUID and ClockMHz.
func StartMonitor(info device.Info) *Monitor {
	card := sync.OnceValues(func() (*nvml.Card, error) { return nvml.Open(info.UUID) })
	go card() // NVML starts while the context does
	return &Monitor{card: card, ratedMHz: info.ClockMHz}
}

// ExpectCompanions says how many processes on the card, beside the one that is timed, only wait.
func (m *Monitor) ExpectCompanions(processes int) {
	if processes != m.companions {
		m.companions, m.readAt = processes, time.Time{}
	}
}

// Disturbances lists what makes the latest times less trustworthy.
func (m *Monitor) Disturbances() []string {
	card, err := m.card()
	if errors.Is(err, nvml.ErrUnavailable) {
		return nil // nothing can be done about it, and kerf doctor says so
	} else if err != nil {
		return []string{"a dropped clock or another process on the card would go unnoticed: " + err.Error()}
	}
	if time.Since(m.readAt) > readingMaxAge {
		m.notes, m.readAt = m.notesFor(card.Read()), time.Now()
	}
	return m.notes[:len(m.notes):len(m.notes)]
}

// notesFor leaves the current figures out of its notes, so that a sweep repeats one note, not hundreds.
func (m *Monitor) notesFor(r nvml.Reading) (notes []string) {
	if r.Processes > 1+m.companions {
		notes = append(notes, "another process is using this GPU, so times may be too long")
	}
	m.bestMHz = max(m.bestMHz, r.ClockMHz)
	below := func(mhz int) bool { return hasDropped(r, mhz) }
	switch {
	case r.Reasons&nvml.ReasonThermal != 0 && below(m.ratedMHz):
		notes = append(notes, fmt.Sprintf("the GPU's clock dropped below its %d MHz because the card is hot", m.ratedMHz))
	case r.Reasons&nvml.ReasonPower != 0 && below(m.ratedMHz):
		notes = append(notes, fmt.Sprintf("the GPU's clock dropped below its %d MHz at the power limit", m.ratedMHz))
	case below(m.bestMHz):
		notes = append(notes, fmt.Sprintf("the GPU's clock dropped below the %d MHz it had earlier in this run", m.bestMHz))
	}
	return notes
}

func (g *GPU) Disturbances() []string { return g.monitor.Disturbances() }

func hasDropped(r nvml.Reading, fromMHz int) bool {
	return r.ClockMHz > 0 && float64(r.ClockMHz) < droppedClock*float64(fromMHz)
}

// Boost says how fast the card's SMs run.
func (m *Monitor) Boost() device.Boost {
	if card, err := m.card(); err == nil && time.Since(m.boostAt) > boostMaxAge {
		m.boost, m.boostAt = m.boostFor(card.ReadClock()), time.Now()
	}
	return m.boost
}

func (m *Monitor) boostFor(r nvml.Reading) device.Boost {
	m.bestMHz = max(m.bestMHz, r.ClockMHz)
	limited := r.Reasons&nvml.ReasonPower != 0
	return device.Boost{AtPowerLimit: limited, Slowed: limited && hasDropped(r, max(m.ratedMHz, m.bestMHz)), HighestMHz: m.bestMHz}
}

func (g *GPU) Boost() device.Boost { return g.monitor.Boost() }

// Joules reads the card's energy counter. Any goroutine may call it.
func (m *Monitor) Joules() (joules float64, err error) {
	card, err := m.card()
	if err == nil {
		joules, err = card.Joules()
	}
	if err != nil {
		return 0, blame.Environment.Errorf("this card's energy cannot be read: %v", err)
	}
	return joules, nil
}

func (g *GPU) Joules() (float64, error) { return g.monitor.Joules() }
