package device

import (
	"errors"
	"fmt"
)

// Cause classifies a device's errors by what the caller should do about them.
type Cause int

const (
	// Broken: the driver or the card failed, through no fault of the kernel.
	Broken Cause = iota
	// Refused: a launch or a name was rejected, and the device is still usable.
	Refused
	// Fault: a running kernel did something illegal. Only a new process recovers.
	Fault
	// OutOfMemory: an allocation did not fit.
	OutOfMemory
	// Unsupported: the kernel uses a feature that this device lacks.
	Unsupported
	// NoDevice: there is no driver or no card.
	NoDevice
)

// Error is a failure of a Device.
type Error struct {
	Cause   Cause
	Message string
	// Assertion is set for a Fault that is a failed assert.
	Assertion bool
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(cause Cause, format string, args ...any) error {
	return &Error{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// Is reports whether err is, or wraps, an *Error with this cause.
func Is(err error, cause Cause) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Cause == cause
}
