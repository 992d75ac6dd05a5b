package gpu

import (
	"errors"
	"fmt"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/driver"
)

// Count starts the driver and returns the number of cards, at least one.
func Count() (int, error) {
	if err := driver.Init(); err != nil {
		if err = classify(err); device.Is(err, device.NoDevice) {
			return 0, err
		}
		return 0, device.Errorf(device.Broken, "the NVIDIA driver is installed but does not start: %v", err)
	}
	count, err := driver.DeviceCount()
	if err == nil && count == 0 {
		return 0, device.Errorf(device.NoDevice, "the NVIDIA driver sees no GPU")
	}
	return count, classify(err)
}

// Describe returns a card's Info, without the cost of creating a context.
func Describe(ordinal int) (device.Info, error) {
	_, info, err := describe(ordinal)
	return info, err
}

func describe(ordinal int) (driver.Device, device.Info, error) {
	count, err := Count()
	if err != nil {
		return 0, device.Info{}, err
	}
	if ordinal >= count {
		return 0, device.Info{}, device.Errorf(device.Broken, "there is no cuda:%d: the last GPU here is cuda:%d", ordinal, count-1)
	}
	card, failure := driver.DeviceAt(ordinal)
	get := func(a driver.DeviceAttribute) int {
		value, err := card.Attribute(a)
		failure = errors.Join(failure, err)
		return value
	}
	get3 := func(x driver.DeviceAttribute) device.Dim3 { return device.Dim3{get(x), get(x + 1), get(x + 2)} }
	info := device.Info{
		Kind:            device.KindCUDA,
		CC:              10*get(driver.CapabilityMajor) + get(driver.CapabilityMinor),
		SMs:             get(driver.SMCount),
		ThreadsPerSM:    get(driver.MaxThreadsPerSM),
		ThreadsPerBlock: get(driver.MaxThreadsPerBlock),
		MaxBlock:        get3(driver.MaxBlockDimX),
		MaxGrid:         get3(driver.MaxGridDimX),
		SharedPerBlock:  get(driver.MaxSharedPerBlockOptIn),
		SharedPerSM:     get(driver.MaxSharedPerSM),
		L2Bytes:         int64(get(driver.L2Bytes)),
		ClockMHz:        get(driver.ClockKHz) / 1000,
	}
	// A Jetson's driver gives the GPU's clock as the memory's, and half of the bus.
	if get(driver.Integrated) == 0 {
		const transfersPerClock = 2
		info.PeakGBps = transfersPerClock * float64(get(driver.MemoryClockKHz)) * float64(get(driver.MemoryBusBits)/8) / 1e6
	}
	var nameErr, uuidErr, memoryErr error
	info.Name, nameErr = card.Name()
	info.UUID, uuidErr = card.UUID()
	info.MemoryBytes, memoryErr = card.TotalMemory()
	major, minor, versionErr := driver.Version()
	info.Driver = fmt.Sprintf("%d.%d", major, minor)
	info.Arch = fmt.Sprintf("sm_%d", info.CC)
	info.PeakGFlops = peakGFlops(info)
	if err := errors.Join(failure, nameErr, uuidErr, memoryErr, versionErr); err != nil {
		return 0, info, device.Errorf(device.Broken, "asking the driver about cuda:%d: %v", ordinal, err)
	}
	return card, info, nil
}
