package gpu

import (
	"errors"
	"io"
	"os"

	"kerf/internal/nvidia/ffi"

	"golang.org/x/sys/unix"
)

// console collects what the driver writes for device printf and assert.
type console struct{ file *os.File }

// CaptureOutput redirects this whole process's standard output, and what C code
// writes to standard error, into Printed. Without it Printed returns nothing.
func (g *GPU) CaptureOutput() error {
	fd, err := unix.MemfdCreate("kerf-printf", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	g.console = &console{os.NewFile(uintptr(fd), "printf")}
	return errors.Join(unix.Dup3(fd, unix.Stdout, 0), unix.Dup3(fd, unix.Stderr, 0))
}

func (g *GPU) Printed() string {
	if g.console == nil {
		return ""
	}
	ffi.FlushStdio()
	file := g.console.file
	size, _ := file.Seek(0, io.SeekCurrent)
	if size == 0 {
		return ""
	}
	text := make([]byte, size)
	n, _ := file.ReadAt(text, 0)
	// The descriptors share one offset, so this rewinds them all.
	_, _ = file.Seek(0, io.SeekStart)
	return string(text[:n])
}
