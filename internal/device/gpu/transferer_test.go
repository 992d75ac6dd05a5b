package gpu

import (
	"testing"

	"kerf/internal/device"
)

// This GPU has no driver, so the refusal must come before any call.
func TestDeniedManagedMemoryNeverReachesTheDriver(t *testing.T) {
	t.Setenv("KERF_DENY", "managed")
	for _, kind := range []device.HostKind{device.Managed, device.Prefetched} {
		if _, err := new(GPU).AllocHost(kind, 1); !device.Is(err, device.Unsupported) {
			t.Errorf("kind %d: %v", kind, err)
		}
	}
}
