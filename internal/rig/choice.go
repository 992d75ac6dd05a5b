package rig

import (
	"strconv"
	"strings"

	"kerf/internal/blame"
	"kerf/internal/device"
)

// Choice is a device as --device names it. The zero Choice is the first GPU or, if there is none, the emulator.
type Choice struct {
	Kind    string
	Ordinal int
}

// ParseChoice takes "cuda", "cuda:N", "cpu" or "".
func ParseChoice(text string) (Choice, error) {
	kind, number, numbered := strings.Cut(text, ":")
	ordinal, err := strconv.ParseUint(number, 10, 16)
	if text == "" || text == device.KindCPU || kind == device.KindCUDA && (!numbered || err == nil) {
		return Choice{kind, int(ordinal)}, nil
	}
	return Choice{}, blame.Input.Errorf("--device %s: the devices are cuda, cuda:N and cpu", text)
}

func (c Choice) String() string {
	if c.Kind == device.KindCUDA {
		return c.Kind + ":" + strconv.Itoa(c.Ordinal)
	}
	return c.Kind
}
