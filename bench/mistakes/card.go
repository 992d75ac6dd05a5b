package main

import (
	"fmt"
	"slices"

	"kerf/internal/result"
)

// onCard is what kerf's own check of the output shows on a card.
type onCard struct {
	device        string
	twin, mistake *result.Result
}

// runOnCard takes both versions in one command, since opening the card costs more than the kernels do.
func runOnCard(c *planted) onCard {
	report := runKerf(2, "tune", c.spec, "--device", "cuda", "--warmup", "0", "--iters", "3", "--timeout", "10s")
	card := onCard{device: report.Device.Name}
	for _, r := range report.Results {
		if fmt.Sprint(r.Params) == "MISTAKE=0" {
			card.twin = r
		} else {
			card.mistake = r
		}
	}
	return card
}

// shows is true of a wrong output, a fault and a hang.
func (o onCard) shows() bool {
	return slices.Contains([]result.Status{result.Wrong, result.Fault, result.Timeout}, o.mistake.Status)
}
