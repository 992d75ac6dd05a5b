package conformance

import (
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/gpu"

	"golang.org/x/sys/unix"
)

// withConsole returns what kernels print during work. A GPU prints to this
// process's own output, which the test needs back afterwards.
func withConsole(t *testing.T, d device.Device, work func() error) (string, error) {
	if card, ok := d.(*gpu.GPU); ok {
		for _, descriptor := range []int{unix.Stdout, unix.Stderr} {
			saved, err := unix.Dup(descriptor)
			must(t, err)
			defer func() {
				must(t, unix.Dup3(saved, descriptor, 0))
				must(t, unix.Close(saved))
			}()
		}
		must(t, card.CaptureOutput())
	}
	err := work()
	return d.Printed(), err
}
