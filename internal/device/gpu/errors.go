package gpu

import (
	"errors"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/driver"
)

// causes classifies the driver's statuses. Any other means that the card or the driver is broken.
var causes = map[int]device.Cause{
	driver.OutOfMemory: device.OutOfMemory,
	driver.NoDevice:    device.NoDevice,
	driver.StubLibrary: device.NoDevice,

	driver.InvalidValue: device.Refused,
	driver.NotFound:     device.Refused,
	200:                 device.Refused, // invalid image
	209:                 device.Refused, // no binary for this GPU
	218:                 device.Refused, // invalid PTX
	701:                 device.Refused, // out of resources
	720:                 device.Refused, // cooperative launch too large
	801:                 device.Refused, // not supported
	900:                 device.Refused, // cannot be captured
	912:                 device.Refused, // invalid cluster size

	700: device.Fault, // illegal address
	702: device.Fault, // the display's watchdog
	710: device.Fault, // assert
	714: device.Fault, // stack
	715: device.Fault, // illegal instruction
	716: device.Fault, // misaligned address
	717: device.Fault, // wrong address space
	718: device.Fault, // invalid program counter
	719: device.Fault, // trap, and the like
	721: device.Fault, // tensor memory leak
}

// IsFault reports whether a status of the driver's means that a kernel did something illegal.
func IsFault(status int) bool { return causes[status] == device.Fault }

func classify(err error) error {
	if errors.Is(err, driver.ErrNotInstalled) {
		return device.Errorf(device.NoDevice, "%v", err)
	}
	failed, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return err
	}
	cause := causes[failed.Status]
	if cause == device.Fault || cause == device.NoDevice {
		// The name of the call is left out: it only happened to be the first to fail.
		return device.Errorf(cause, "%s", failed.Text())
	}
	return device.Errorf(cause, "%v", failed)
}
