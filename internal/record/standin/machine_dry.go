package standin

import (
	"errors"

	"kerf/internal/device"
	"kerf/internal/record"
	"kerf/internal/record/remote"
)

// Dry is the Machine that runs nothing and holds no data, for host code that is only to be recorded.
type Dry struct{ allocations uint64 }

const (
	// dryAddresses is where a Dry's begin. No likely pair of numbers in a kernel's arguments looks like one.
	dryAddresses = 0x6B65 << 48
	// DryMargin is how far outside its allocation a Dry's address may lie, and still tell which one it came from.
	DryMargin = 1 << 36
)

func (d *Dry) Allocate(t *remote.Thread, bytes int64, residence record.Residence) (uint64, error) {
	const spacing = 1 << 40
	start := uint64(0)
	if residence != record.OnDevice {
		start = t.Invoke(t.Symbol("", "calloc"), uint64(bytes), 1)
	} else if bytes < spacing-2*DryMargin {
		d.allocations++
		start = dryAddresses + d.allocations*spacing
	}
	if start == 0 {
		return 0, device.Errorf(device.OutOfMemory, "%d bytes are wanted", bytes)
	}
	return start, nil
}

func (d *Dry) Variable(t *remote.Thread, _ *record.Module, _ string, bytes int64, residence record.Residence) (uint64, error) {
	return d.Allocate(t, bytes, residence)
}

func (*Dry) Free(*remote.Thread, record.Allocation) error { return nil }
func (*Dry) Move(record.Move) error                       { return nil }
func (*Dry) Launch(*record.Launch) (string, error)        { return "", nil }

func (*Dry) Read(uint64, int64, func([]byte) error) error {
	return errors.New("a recording that runs no kernels has no data to read")
}
