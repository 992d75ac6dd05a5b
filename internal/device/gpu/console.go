package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/ffi"

	"golang.org/x/sys/unix"
)

// console collects what the driver writes for device printf and assert.
type console struct{ file *os.File }

// consoleBytes leaves room past the limit, since a write that would cross the end may fail whole pages early.
const consoleBytes = device.PrintfBytes + 4<<20

// newConsole makes a file that cannot grow, so that a kernel that prints without end cannot fill the host's memory.
func newConsole() (*console, error) {
	fd, err := unix.MemfdCreate("kerf-printf", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "printf")
	allowed := unix.Rlimit{Cur: consoleBytes}
	_ = unix.Getrlimit(unix.RLIMIT_FSIZE, &allowed) // `ulimit -f` applies to a file in memory too
	err = file.Truncate(int64(min(consoleBytes, allowed.Cur)))
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_GROW)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &console{file}, nil
}

func (c *console) drain() string {
	size, seekErr := c.file.Seek(0, io.SeekCurrent)
	text := make([]byte, min(size, device.PrintfBytes+1))
	_, readErr := c.file.ReadAt(text, 0)
	// The descriptors share one offset, so this rewinds them all.
	_, rewindErr := c.file.Seek(0, io.SeekStart)
	if err := cmp.Or(seekErr, readErr, rewindErr); err != nil {
		return fmt.Sprintf("[printf's output was lost: %v]\n", err)
	}
	return device.LimitPrinted(text)
}

// CaptureOutput redirects this whole process's standard output, and what C code
// writes to standard error, into Printed. Without it Printed returns nothing.
func (g *GPU) CaptureOutput() (err error) {
	if g.console, err = newConsole(); err != nil {
		return fmt.Errorf("making printf's buffer: %w", err)
	}
	fd := int(g.console.file.Fd())
	return errors.Join(unix.Dup3(fd, unix.Stdout, 0), unix.Dup3(fd, unix.Stderr, 0))
}

func (g *GPU) Printed() string {
	if g.console == nil {
		return ""
	}
	ffi.FlushStdio()
	return g.console.drain()
}
