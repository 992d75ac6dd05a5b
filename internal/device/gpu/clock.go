package gpu

import (
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/device/deny"
	"kerf/internal/device/nvidia/nvml"
)

// UnlockedClock is the argument of SetClock that lets the card choose its own clock again.
const UnlockedClock = 1

// SetClock locks a card's SM clock, for all its users, until it is set again.
func SetClock(info device.Info, mhz int) error {
	if err := deny.Check(workspace.Workspace{}, deny.Clocks, "changing the clock"); err != nil {
		return err
	}
	card, err := nvml.Open(info.UUID)
	if err != nil {
		return err
	}
	if mhz == UnlockedClock {
		return card.UnlockClock()
	}
	return card.LockClock(mhz)
}
