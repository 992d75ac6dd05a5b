package remote

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Shared is memory that both kerf and the host code have mapped.
type Shared struct {
	Data []byte
	// Start is its address in the host code's process.
	Start uint64
}

// Share maps a new, nameless file of dir in both processes: in the thread's own at start, or anywhere if that is 0.
func (t *Thread) Share(dir string, start uint64, bytes int64) (*Shared, error) {
	file, err := os.CreateTemp(dir, "shared")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer os.Remove(file.Name())
	// A full disk is an error now, and not a SIGBUS later.
	if err := unix.Fallocate(int(file.Fd()), 0, 0, bytes); err != nil && !errors.Is(err, unix.EOPNOTSUPP) {
		return nil, fmt.Errorf("making %d bytes of shared memory in %s: %w (TMPDIR moves it)", bytes, dir, err)
	}
	if err := file.Truncate(bytes); err != nil {
		return nil, err
	}
	const access = unix.PROT_READ | unix.PROT_WRITE
	data, err := unix.Mmap(int(file.Fd()), 0, int(bytes), access, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	open, mmap, closeFile := t.Symbol("", "open"), t.Symbol("", "mmap"), t.Symbol("", "close")
	t.Write(t.Scratch, []byte(file.Name()+"\x00"))
	descriptor := uint64(int32(t.Invoke(open, t.Scratch, unix.O_RDWR|unix.O_CLOEXEC)))
	s := &Shared{data, t.Invoke(mmap, start, uint64(bytes), access, unix.MAP_SHARED, descriptor, 0)}
	t.Invoke(closeFile, descriptor)
	if s.Start == ^uint64(0) || t.err != nil || start != 0 && s.Start != start {
		s.Release(t)
		return nil, fmt.Errorf("the host code's process could not map %d bytes at %#x", bytes, start)
	}
	return s, nil
}

// Release unmaps the memory here and, unless t is nil, in t's process.
func (s *Shared) Release(t *Thread) {
	if t != nil {
		t.Invoke(t.Symbol("", "munmap"), s.Start, uint64(len(s.Data)))
	}
	_ = unix.Munmap(s.Data) // it fails only for memory that is not mapped
}
