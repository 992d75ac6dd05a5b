// Package nvml binds NVIDIA's management library.
package nvml

import (
	"errors"
	"fmt"
	"unsafe"

	"kerf/internal/device/nvidia/ffi"
)

// Reasons for a clock below its maximum.
const (
	ReasonPower   = 0x04 | 0x80        // the power cap, or the supply's brake
	ReasonThermal = 0x08 | 0x20 | 0x40 // hardware or software slowdown
)

const (
	clockSM          = 1
	notSupported     = 3
	noPermission     = 4
	insufficientSize = 7
)

// Card is one GPU.
type Card struct {
	library                   ffi.Library
	handle                    uintptr
	clock, reasons, processes ffi.Func
}

// Open finds the card whose UUID is, say, "GPU-5f1c…".
func Open(uuid string) (*Card, error) {
	lib, err := ffi.Open("libnvidia-ml.so.1")
	if err != nil {
		return nil, fmt.Errorf("loading NVML: %w", err)
	}
	c := Card{library: lib}
	var start, find ffi.Func
	err = lib.Require(map[string]*ffi.Func{
		"nvmlInit_v2": &start, "nvmlDeviceGetHandleByUUID": &find, "nvmlDeviceGetClockInfo": &c.clock,
		"nvmlDeviceGetCurrentClocksThrottleReasons": &c.reasons, "nvmlDeviceGetComputeRunningProcesses_v3": &c.processes,
	})
	if err != nil {
		return nil, fmt.Errorf("loading NVML: %w", err)
	}
	if status := start.Call(); status != 0 {
		return nil, fmt.Errorf("starting NVML: status %d", status)
	}
	if status := find.Call(uintptr(unsafe.Pointer(ffi.CString(uuid))), uintptr(unsafe.Pointer(&c.handle))); status != 0 {
		return nil, fmt.Errorf("finding %s in NVML: status %d", uuid, status)
	}
	return &c, nil
}

// Reading is the card's state at one moment. A field that NVML does not report is zero.
type Reading struct {
	ClockMHz  int
	Reasons   uint64
	Processes int // with a compute context
}

// Read takes a Reading.
func (c *Card) Read() Reading {
	var mhz, processes uint32
	var reasons uint64
	c.clock.Call(c.handle, clockSM, uintptr(unsafe.Pointer(&mhz)))
	c.reasons.Call(c.handle, uintptr(unsafe.Pointer(&reasons)))
	// Asked with no room for the list, NVML gives its length.
	if c.processes.Call(c.handle, uintptr(unsafe.Pointer(&processes)), 0) != insufficientSize {
		processes = 0
	}
	return Reading{int(mhz), reasons, int(processes)}
}

// LockClock holds the SMs at this clock until UnlockClock, even after the process has ended.
func (c *Card) LockClock(mhz int) error {
	return c.change("nvmlDeviceSetGpuLockedClocks", uintptr(mhz), uintptr(mhz))
}

// UnlockClock lets the card choose its own clock again.
func (c *Card) UnlockClock() error { return c.change("nvmlDeviceResetGpuLockedClocks") }

func (c *Card) change(name string, args ...uintptr) error {
	f := c.library.Find(name)
	if f == 0 {
		return fmt.Errorf("NVML has no %s", name)
	}
	switch status := f.Call(append([]uintptr{c.handle}, args...)...); status {
	case 0:
		return nil
	case noPermission:
		return errors.New("only root may change a GPU's clock")
	case notSupported:
		return errors.New("this GPU's clock cannot be locked")
	default:
		return fmt.Errorf("%s: status %d", name, status)
	}
}
