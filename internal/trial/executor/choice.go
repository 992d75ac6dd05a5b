package executor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
)

// Choice is a device as --device names it. The zero Choice is the first GPU or, if there is none, the emulator.
type Choice struct {
	Kind    string
	Ordinal int
	// CC is the compute capability that the emulator stands in for, if it is the device. 0 is the usual one.
	CC int
}

// EmulatedCC is never 0.
func (c Choice) EmulatedCC() int { return cmp.Or(c.CC, cpu.DefaultCC) }

// ParseChoice takes "cuda", "cuda:N", "cpu" or "".
func ParseChoice(text string) (Choice, error) {
	kind, number, numbered := strings.Cut(text, ":")
	ordinal, err := strconv.ParseUint(number, 10, 16)
	if text == "" || text == device.KindCPU || kind == device.KindCUDA && (!numbered || err == nil) {
		return Choice{Kind: kind, Ordinal: int(ordinal)}, nil
	}
	return Choice{}, blame.Input.Errorf("--device %s: the devices are cuda, cuda:N and cpu, and for tune also cuda:N,M and cuda:all", text)
}

// AllCards is the --device that names every GPU.
const AllCards = "cuda:all"

// ParseChoices also takes "cuda:0,1". For AllCards it returns none, since only the driver knows them.
func ParseChoices(text string) (choices []Choice, err error) {
	if text == AllCards {
		return nil, nil
	}
	for i, part := range strings.Split(text, ",") {
		if i > 0 && !strings.HasPrefix(part, device.KindCUDA) {
			part = device.KindCUDA + ":" + part
		}
		choice, err := ParseChoice(part)
		if err != nil || i > 0 && choices[0].Kind != device.KindCUDA {
			_, err = ParseChoice(text)
			return nil, err
		} else if slices.Contains(choices, choice) {
			return nil, blame.Input.Errorf("--device %s names %s twice, and two workers on one card would spoil each other's times", text, choice)
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

func (c Choice) String() string {
	if c.Kind == device.KindCUDA {
		return c.Kind + ":" + strconv.Itoa(c.Ordinal)
	}
	return c.Kind
}
