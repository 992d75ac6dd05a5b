package standin

import (
	"cmp"
	"fmt"
)

// status is a cudaError_t.
type status int

const (
	invalidValue         status = 1
	outOfMemory          status = 2
	invalidConfiguration status = 9
	invalidPitch         status = 12
	invalidSymbol        status = 13
	invalidKernel        status = 98
	invalidDevice        status = 101
	outOfResources       status = 701
	assertFailed         status = 710
)

// statusTexts has the name and the description of each status that the stand-in returns.
var statusTexts = map[status][2]string{
	0:                    {"cudaSuccess", "no error"},
	invalidValue:         {"cudaErrorInvalidValue", "invalid argument"},
	outOfMemory:          {"cudaErrorMemoryAllocation", "out of memory"},
	invalidConfiguration: {"cudaErrorInvalidConfiguration", "invalid configuration argument"},
	invalidPitch:         {"cudaErrorInvalidPitchValue", "invalid pitch argument"},
	invalidSymbol:        {"cudaErrorInvalidSymbol", "invalid device symbol"},
	invalidKernel:        {"cudaErrorInvalidDeviceFunction", "invalid device function"},
	invalidDevice:        {"cudaErrorInvalidDevice", "invalid device ordinal"},
	outOfResources:       {"cudaErrorLaunchOutOfResources", "too many resources requested for launch"},
	assertFailed:         {"cudaErrorAssert", "device-side assert triggered"},
}

// failure is a call that a card's runtime would refuse too.
type failure struct {
	status status
	reason string
	kernel string // of a launch
}

func (f *failure) Error() string { return f.reason }

func (f *failure) subject(function string) string {
	if f.kernel != "" {
		return "the launch of " + f.kernel + " failed"
	}
	return function + " failed"
}

func fail(s status, format string, args ...any) error {
	return &failure{status: s, reason: fmt.Sprintf(format, args...)}
}

// errorFunctions still work after a failed assert.
var errorFunctions = map[string]function{
	"cudaGetLastError": func(r *Runtime, c *call) error {
		defer delete(r.lastErrors, c.Thread)
		return r.peekAtLastError(c)
	},
	"cudaPeekAtLastError": (*Runtime).peekAtLastError,
	"cudaGetErrorName":    func(r *Runtime, c *call) error { return r.describeStatus(c, 0) },
	"cudaGetErrorString":  func(r *Runtime, c *call) error { return r.describeStatus(c, 1) },
	"cudaDeviceReset": func(r *Runtime, _ *call) error {
		r.asserted = false
		return nil
	},
}

func (r *Runtime) peekAtLastError(c *call) error {
	c.result = uint64(r.lastErrors[c.Thread])
	if r.asserted {
		c.result = uint64(assertFailed)
	}
	return nil
}

func (r *Runtime) describeStatus(c *call, which int) error {
	c.result = r.text(c.Thread, cmp.Or(statusTexts[status(c.Int(0))][which], fmt.Sprint("CUDA error ", c.Int(0))))
	return nil
}
