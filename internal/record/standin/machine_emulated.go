package standin

import (
	"errors"
	"fmt"
	"time"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/record"
	"kerf/internal/record/remote"
)

// ErrTimeout is the error of a launch that is still running. The Emulated can do nothing more, and its process must end.
var ErrTimeout = errors.New("still running")

// Emulated is the Machine that runs kernels on the emulator.
type Emulated struct {
	dev     device.Device
	dir     string
	timeout time.Duration

	modules map[*record.Module]device.Module
	shared  map[uint64]*remote.Shared
	// spare holds low addresses for shared memory, since a process can map only the emulator's first few hundred.
	spare       []device.Ptr
	allocations int
}

// NewEmulated keeps the files of shared memory in dir. timeout limits each launch.
func NewEmulated(cc int, allowed []device.Hazard, dir string, timeout time.Duration) *Emulated {
	const spares = 200
	e := &Emulated{dev: cpu.OpenAs(cc), dir: dir, timeout: timeout, modules: map[*record.Module]device.Module{}, shared: map[uint64]*remote.Shared{}}
	e.dev.(device.Checker).Allow(allowed)
	for range spares {
		p, _ := e.dev.Alloc(0) // it cannot fail
		e.spare = append(e.spare, p)
	}
	return e
}

func (e *Emulated) Allocate(t *remote.Thread, bytes int64, residence record.Residence) (uint64, error) {
	var p device.Ptr
	var err error
	switch {
	case residence == record.OnDevice:
		p, err = e.dev.Alloc(bytes)
	case len(e.spare) > 0:
		p, e.spare = e.spare[0], e.spare[1:]
	default:
		p, err = e.dev.Alloc(0)
	}
	if err == nil && residence != record.OnDevice {
		err = e.share(t, p, nil, bytes)
	}
	e.allocations++
	e.dev.Label(fmt.Sprint("allocation ", e.allocations), p, bytes)
	return uint64(p), err
}

// share gives an allocation memory that the process has at the same address, and that starts with content.
func (e *Emulated) share(t *remote.Thread, p device.Ptr, content []byte, bytes int64) error {
	shared, err := t.Share(e.dir, uint64(p), bytes)
	if err != nil {
		return device.Errorf(device.OutOfMemory, "%v", err)
	}
	copy(shared.Data, content)
	e.shared[uint64(p)] = shared
	e.dev.(device.Lender).Lend(p, shared.Data)
	return nil
}

func (e *Emulated) Free(t *remote.Thread, a record.Allocation) error {
	shared := e.shared[a.Start]
	if shared == nil {
		return e.dev.Free(device.Ptr(a.Start))
	}
	e.dev.(device.Lender).Lend(device.Ptr(a.Start), nil)
	shared.Release(t)
	delete(e.shared, a.Start)
	e.spare = append(e.spare, device.Ptr(a.Start))
	return nil
}

func (e *Emulated) module(m *record.Module) (loaded device.Module, err error) {
	if e.modules[m] == nil {
		if m.PTX == nil {
			return nil, device.Errorf(device.Unsupported, "the emulator needs PTX, and an object file or a library of the program's has none; run this on a GPU")
		}
		e.modules[m], err = e.dev.Load(m.PTX)
	}
	return e.modules[m], err
}

func (e *Emulated) Variable(t *remote.Thread, m *record.Module, name string, _ int64, residence record.Residence) (uint64, error) {
	loaded, err := e.module(m)
	if err != nil {
		return 0, err
	}
	p, bytes, err := loaded.Variable(name)
	if err != nil || residence == record.OnDevice {
		return uint64(p), err
	}
	content := make([]byte, bytes)
	return uint64(p), errors.Join(e.dev.Read(content, p), e.share(t, p, content, bytes))
}

func (e *Emulated) Read(start uint64, bytes int64, take func([]byte) error) error {
	const partBytes = 1 << 20
	part := make([]byte, min(bytes, partBytes))
	for done := int64(0); done < bytes; done += partBytes {
		part = part[:min(bytes-done, partBytes)]
		if err := e.dev.Read(part, device.Ptr(start)+device.Ptr(done)); err != nil {
			return err
		}
		if err := take(part); err != nil {
			return err
		}
	}
	return nil
}

func (e *Emulated) Move(m record.Move) (err error) {
	rows := device.Rows{Start: device.Ptr(m.To), Width: m.Width, Count: m.Rows, Pitch: m.ToPitch}
	switch {
	case m.Pattern != nil:
		return e.dev.Fill(rows, m.Pattern)
	case m.Data == nil:
		return e.dev.CopyRows(rows, device.Ptr(m.From), m.FromPitch)
	}
	for row := int64(0); row < m.Rows && err == nil; row++ {
		err = e.dev.Write(rows.Start+device.Ptr(row*m.ToPitch), m.Data[row*m.Width:][:m.Width])
	}
	return err
}

func (e *Emulated) Launch(l *record.Launch) (string, error) {
	loaded, err := e.module(l.Module)
	if err != nil {
		return "", err
	}
	launch := l.Launch
	if launch.Kernel, err = loaded.Kernel(l.Symbol); err != nil {
		return "", err
	}
	done := make(chan error, 1)
	go func() { done <- e.dev.Launch(&launch) }()
	select {
	case err := <-done:
		return e.dev.Printed(), err
	case <-time.After(e.timeout):
		return "", fmt.Errorf("%s was %w after %v (--timeout allows more)", l.Name(), ErrTimeout, e.timeout)
	}
}
