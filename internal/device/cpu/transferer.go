package cpu

import "kerf/internal/device"

// All of the emulator's memory is the host's, so its kinds differ only in how a trial uses them.

func (e *emulator) BeginTransfers() error { return nil }

func (e *emulator) AllocHost(kind device.HostKind, bytes int64) (device.HostBlock, error) {
	a, err := e.allocate(bytes)
	if err != nil {
		return device.HostBlock{}, device.Errorf(device.Unsupported, "%v", err)
	}
	return device.HostBlock{Kind: kind, Bytes: a.whole, At: device.Ptr(a.start)}, nil
}

func (e *emulator) FreeHost(block device.HostBlock) error { return e.Free(block.At) }

func (e *emulator) CopyIn(dst device.Ptr, src []byte, _ bool) error { return e.Write(dst, src) }

func (e *emulator) CopyOut(dst []byte, src device.Ptr, _ bool) error { return e.Read(dst, src) }

func (e *emulator) Prefetch(device.HostBlock, device.Ptr, int64, bool) error { return nil }

func (e *emulator) Pause() (resume func(), err error) { return func() {}, nil }
