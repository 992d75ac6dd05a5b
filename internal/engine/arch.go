package engine

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/trial/executor"
)

// emulatedCC reads an architecture that the emulator can stand in for.
func emulatedCC(arch string) (int, error) {
	if cc, named := device.ParseArch(arch); named && slices.Contains(cpu.Architectures(), cc) {
		return cc, nil
	}
	var names []string
	for _, cc := range cpu.Architectures() {
		names = append(names, fmt.Sprint("sm_", cc))
	}
	return 0, blame.Input.Errorf("--arch %s: the emulator stands in for %s", arch, strings.Join(names, ", "))
}

// choices lists the devices that the options name, which are none for every card. Only a tuning takes several.
func (o TrialOptions) choices() ([]executor.Choice, error) {
	choices, err := executor.ParseChoices(o.Device)
	if err != nil || o.Arch == "" {
		return choices, err
	} else if o.Device != "" && o.Device != device.KindCPU {
		return nil, blame.Input.Errorf("--arch %s is for the emulator, and --device %s has an architecture of its own: keep one", o.Arch, o.Device)
	}
	cc, err := emulatedCC(o.Arch)
	return []executor.Choice{{Kind: device.KindCPU, CC: cc}}, err
}

// choice is the one device that the options name.
func (o TrialOptions) choice() (executor.Choice, error) {
	if _, err := executor.ParseChoice(o.Device); err != nil {
		return executor.Choice{}, err
	}
	choices, err := o.choices()
	if err != nil {
		return executor.Choice{}, err
	}
	return choices[0], nil
}

// programChoice is choice for a program, whose Arch is first of all an option of nvcc's. It leaves the program on a card, if there is one.
func (o TrialOptions) programChoice() (executor.Choice, error) {
	choice, err := executor.ParseChoice(o.Device)
	if choice.Kind != device.KindCUDA {
		choice.CC, _ = emulatedCC(o.Arch)
	}
	return choice, err
}
