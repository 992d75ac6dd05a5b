package gpu

import (
	"fmt"
	"sync"
	"time"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/nvml"
)

const (
	// readingMaxAge keeps NVML's cost out of a sweep of millisecond trials.
	readingMaxAge = 100 * time.Millisecond
	// droppedClock is the share of the best clock below which times shift noticeably.
	droppedClock = 0.97
)

// monitor watches for outside causes of a change in a kernel's time: other processes, and a lower clock.
type monitor struct {
	card     func() (*nvml.Card, error)
	ratedMHz int
	bestMHz  int
	readAt   time.Time
	notes    []string
}

func startMonitor(info device.Info) *monitor {
	card := sync.OnceValues(func() (*nvml.Card, error) { return nvml.Open(info.UUID) })
	go card() // NVML starts while the context does
	return &monitor{card: card, ratedMHz: info.ClockMHz}
}

func (m *monitor) disturbances() []string {
	card, err := m.card()
	if err != nil {
		return []string{"a dropped clock or another process on the card would go unnoticed: " + err.Error()}
	}
	if time.Since(m.readAt) > readingMaxAge {
		m.notes, m.readAt = m.notesFor(card.Read()), time.Now()
	}
	return m.notes[:len(m.notes):len(m.notes)]
}

// notesFor leaves the current figures out of its notes, so that a sweep repeats one note, not hundreds.
func (m *monitor) notesFor(r nvml.Reading) (notes []string) {
	if r.Processes > 1 {
		notes = append(notes, "another process is using this GPU, so times may be too long")
	}
	m.bestMHz = max(m.bestMHz, r.ClockMHz)
	below := func(mhz int) bool { return r.ClockMHz > 0 && float64(r.ClockMHz) < droppedClock*float64(mhz) }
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

func (g *GPU) Disturbances() []string { return g.monitor.disturbances() }
