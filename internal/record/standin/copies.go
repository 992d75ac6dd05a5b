package standin

import (
	"kerf/internal/base/human"
	"kerf/internal/record"
)

// The directions of a copy, as cudaMemcpyKind has them.
const (
	hostToDevice = 1 + iota
	deviceToHost
	deviceToDevice
)

var copyFunctions = map[string]function{
	"cudaMemcpy": (*Runtime).memcpy, "cudaMemcpyAsync": (*Runtime).memcpy,
	"cudaMemcpy2D": (*Runtime).memcpy2D, "cudaMemcpy2DAsync": (*Runtime).memcpy2D,
	"cudaMemset": (*Runtime).memset, "cudaMemsetAsync": (*Runtime).memset,
	"cudaMemset2D": (*Runtime).memset2D, "cudaMemset2DAsync": (*Runtime).memset2D,
	"cudaMemcpyToSymbol": (*Runtime).copyToSymbol, "cudaMemcpyToSymbolAsync": (*Runtime).copyToSymbol,
	"cudaMemcpyFromSymbol": (*Runtime).copyFromSymbol, "cudaMemcpyFromSymbolAsync": (*Runtime).copyFromSymbol,
}

func oneRow(to, from, bytes uint64) record.Move {
	return record.Move{To: to, From: from, Width: int64(bytes), Rows: 1, ToPitch: int64(bytes), FromPitch: int64(bytes)}
}

func (r *Runtime) memcpy(c *call) error {
	return r.copy(c, oneRow(c.Args[0], c.Args[1], c.Args[2]), c.Int(3))
}

func (r *Runtime) memcpy2D(c *call) error {
	a := c.Args
	return r.copy(c, record.Move{To: a[0], ToPitch: int64(a[1]), From: a[2], FromPitch: int64(a[3]), Width: int64(a[4]), Rows: int64(a[5])}, c.Int(6))
}

func (r *Runtime) memset(c *call) error {
	return r.fill(oneRow(c.Args[0], 0, c.Args[2]), byte(c.Args[1]))
}

func (r *Runtime) memset2D(c *call) error {
	a := c.Args
	return r.fill(record.Move{To: a[0], ToPitch: int64(a[1]), Width: int64(a[3]), Rows: int64(a[4])}, byte(a[2]))
}

func (r *Runtime) copyToSymbol(c *call) error {
	start, err := r.symbolAddress(c.Thread, c.Args[0])
	if err != nil {
		return err
	}
	return r.copy(c, oneRow(start+c.Args[3], c.Args[1], c.Args[2]), c.Int(4))
}

func (r *Runtime) copyFromSymbol(c *call) error {
	start, err := r.symbolAddress(c.Thread, c.Args[1])
	if err != nil {
		return err
	}
	return r.copy(c, oneRow(c.Args[0], start+c.Args[3], c.Args[2]), c.Int(4))
}

// locate reports whether the rows of a Move that start here are in the device's memory. needed is set if they must be memory that it knows.
func (r *Runtime) locate(m record.Move, side string, start uint64, pitch int64, needed bool) (onDevice bool, err error) {
	a, found := r.allocations.Find(start)
	extent := (m.Rows-1)*pitch + m.Width
	switch {
	case m.Width < 0 || m.Rows < 0 || start == 0:
		return false, fail(invalidValue, "the %s is a null pointer, or its size is negative", side)
	case pitch < m.Width:
		return false, fail(invalidPitch, "the %s has rows of %d bytes, and a pitch of only %d", side, m.Width, pitch)
	case found && extent > int64(a.End()-start):
		return false, fail(invalidValue, "it takes %s, and the %s has only %s", human.Of(extent, "byte"), side, human.Count(int64(a.End()-start)))
	case !found && needed && r.mirrorAt(start) < 0:
		return false, fail(invalidValue, "the %s is not the device's memory, or has been freed", side)
	}
	return found && a.Residence != record.Pinned, nil
}

func (r *Runtime) fill(m record.Move, value byte) error {
	if m.Width == 0 || m.Rows == 0 {
		return nil
	}
	m.Pattern = []byte{value}
	if _, err := r.locate(m, "target", m.To, m.ToPitch, true); err != nil {
		return err
	}
	return r.move(m)
}

func (r *Runtime) move(m record.Move) error {
	m.Modules = []*record.Module{r.moduleAt(m.To), r.moduleAt(m.From)}
	if err := r.observer.Moved(m); err != nil {
		return err
	}
	return r.machine.Move(m)
}

// copy goes by where the addresses lie, as a card's runtime does. The direction only says which must be the device's.
func (r *Runtime) copy(c *call, m record.Move, direction int) error {
	if m.Width == 0 || m.Rows == 0 {
		return nil
	}
	toDevice, err := r.locate(m, "target", m.To, m.ToPitch, direction == hostToDevice || direction == deviceToDevice)
	if err != nil {
		return err
	}
	fromDevice, err := r.locate(m, "source", m.From, m.FromPitch, direction == deviceToHost || direction == deviceToDevice)
	switch {
	case err != nil:
		return err
	case toDevice && fromDevice:
		return r.move(m)
	case toDevice:
		m.ReadData(c.Thread)
		return r.move(m)
	case fromDevice:
		return r.readBack(c, m)
	}
	for row := range m.Rows {
		c.Invoke(c.Symbol("", "memmove"), m.To+uint64(row*m.ToPitch), m.From+uint64(row*m.FromPitch), uint64(m.Width))
	}
	return nil
}

func (r *Runtime) readBack(c *call, m record.Move) error {
	if fill, replace := r.observer.ReadingBack(); replace {
		m.FillHost(c.Thread, fill)
		return nil
	}
	for row := range m.Rows {
		to := m.To + uint64(row*m.ToPitch)
		err := r.machine.Read(m.From+uint64(row*m.FromPitch), m.Width, func(part []byte) error {
			c.Write(to, part)
			to += uint64(len(part))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
