package gpu

import (
	"strings"
	"testing"

	"kerf/internal/device/nvidia/nvml"
)

func TestMonitorNotices(t *testing.T) {
	m := Monitor{ratedMHz: 1980}
	for i, c := range []struct {
		reading nvml.Reading
		want    string
	}{
		{nvml.Reading{ClockMHz: 1755, Processes: 1}, ""}, // a card that never boosts is steady
		{nvml.Reading{ClockMHz: 1980, Processes: 1, Reasons: nvml.ReasonPower}, ""},
		{nvml.Reading{ClockMHz: 1980, Processes: 2}, "another process"},
		{nvml.Reading{ClockMHz: 1700, Processes: 1, Reasons: nvml.ReasonPower}, "at the power limit"},
		{nvml.Reading{ClockMHz: 1700, Processes: 1, Reasons: nvml.ReasonThermal}, "the card is hot"},
		{nvml.Reading{ClockMHz: 1700, Processes: 1}, "the 1980 MHz it had earlier"},
		{nvml.Reading{}, ""},
	} {
		if got := strings.Join(m.notesFor(c.reading), "; "); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("reading %d: got %q, want %q", i, got, c.want)
		}
	}
}
