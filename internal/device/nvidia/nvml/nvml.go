// Package nvml binds NVIDIA's management library.
package nvml

import (
	"errors"
	"fmt"
	"strings"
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
	invalidArgument  = 2
	notSupported     = 3
	noPermission     = 4
	notFound         = 6
	insufficientSize = 7
)

// statusTexts has the failures that a user may meet.
var statusTexts = map[int]string{
	invalidArgument: "not known", notSupported: "not supported", noPermission: "no permission", notFound: "not found",
	9: "the driver is not loaded", 15: "the GPU is lost", 17: "the operating system blocks the GPU", 18: "the library and the driver are of different releases",
}

// Card is one GPU.
type Card struct {
	library                   ffi.Library
	handle, whole             uintptr // they differ for a MIG slice
	clock, reasons, processes ffi.Func
}

// ErrUnavailable means that NVML is not installed or does not serve this card, as on a Jetson.
var ErrUnavailable = errors.New("NVML does not serve this card")

// Open finds the card or the MIG slice whose UUID is, say, "GPU-5f1c…". A slice has the clock of its whole card.
func Open(uuid string) (*Card, error) {
	lib, err := ffi.Open("libnvidia-ml.so.1")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	c := Card{library: lib}
	var start, find ffi.Func
	err = lib.Require(map[string]*ffi.Func{
		"nvmlInit_v2": &start, "nvmlDeviceGetHandleByUUID": &find, "nvmlDeviceGetClockInfo": &c.clock,
		"nvmlDeviceGetCurrentClocksThrottleReasons": &c.reasons, "nvmlDeviceGetComputeRunningProcesses_v3": &c.processes,
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if status := start.Call(); status != 0 {
		return nil, failure("starting NVML", status)
	}
	lookUp := func(name string) int {
		return find.Call(uintptr(unsafe.Pointer(ffi.CString(name))), uintptr(unsafe.Pointer(&c.handle)))
	}
	status := lookUp(uuid)
	c.whole = c.handle
	// The driver gives a slice's UUID as it does a card's, and NVML knows it by another prefix.
	if parent := lib.Find("nvmlDeviceGetDeviceHandleFromMigDeviceHandle"); status != 0 && parent != 0 {
		if status = lookUp(strings.Replace(uuid, "GPU-", "MIG-", 1)); status == 0 {
			status = parent.Call(c.handle, uintptr(unsafe.Pointer(&c.whole)))
		}
	}
	if status != 0 {
		return nil, failure("finding "+uuid+" in NVML", status)
	}
	return &c, nil
}

func failure(action string, status int) error {
	reason, known := statusTexts[status]
	switch {
	case status == notSupported || status == notFound || status == invalidArgument:
		return fmt.Errorf("%w: %s: %s", ErrUnavailable, action, reason)
	case !known:
		reason = fmt.Sprint("its error ", status)
	}
	return fmt.Errorf("%s: %s", action, reason)
}

// Reading is the card's state at one moment. A field that NVML does not report is zero.
type Reading struct {
	ClockMHz  int
	Reasons   uint64
	Processes int // with a compute context
}

// ReadClock takes a Reading without Processes, in some 10 µs.
func (c *Card) ReadClock() Reading {
	var mhz uint32
	var reasons uint64
	c.clock.Call(c.whole, clockSM, uintptr(unsafe.Pointer(&mhz)))
	c.reasons.Call(c.whole, uintptr(unsafe.Pointer(&reasons)))
	return Reading{ClockMHz: int(mhz), Reasons: reasons}
}

// Read takes a Reading.
func (c *Card) Read() Reading {
	reading := c.ReadClock()
	var processes uint32
	// Asked with no room for the list, NVML gives its length.
	if c.processes.Call(c.handle, uintptr(unsafe.Pointer(&processes)), 0) == insufficientSize {
		reading.Processes = int(processes)
	}
	return reading
}

// Joules is what the card has used since its driver was loaded.
func (c *Card) Joules() (float64, error) {
	read := c.library.Find("nvmlDeviceGetTotalEnergyConsumption")
	if c.handle != c.whole {
		return 0, errors.New("a MIG slice shares its counter with the other slices")
	} else if read == 0 {
		return 0, errors.New("NVML has no counter of it")
	}
	var millijoules uint64
	if status := read.Call(c.handle, uintptr(unsafe.Pointer(&millijoules))); status != 0 {
		return 0, failure("reading the counter", status)
	}
	return float64(millijoules) / 1e3, nil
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
		return failure(name, status)
	}
}
