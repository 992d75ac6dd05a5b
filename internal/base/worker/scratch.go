package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const scratchPattern = "kerf-worker-*"

// Scratch is a worker's temporary folder, locked for as long as it is in use.
type Scratch struct{ lock *os.File }

// NewScratch makes a Scratch.
func NewScratch() (*Scratch, error) {
	removeAbandonedOnce()
	path, err := os.MkdirTemp("", scratchPattern)
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder: %w (TMPDIR moves it)", err)
	}
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_SH) // where locks don't work, removeAbandoned removes nothing
	return &Scratch{lock}, nil
}

// Path is the folder.
func (s *Scratch) Path() string { return s.lock.Name() }

// Remove deletes the folder.
func (s *Scratch) Remove() {
	_ = os.RemoveAll(s.Path())
	s.lock.Close()
}

var removeAbandonedOnce = sync.OnceFunc(removeAbandoned)

// removeAbandoned removes the folders that were left when a worker and its parent were killed together.
func removeAbandoned() {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), scratchPattern))
	for _, path := range paths {
		// A new folder may be about to be locked.
		if info, err := os.Lstat(path); err != nil || !info.IsDir() || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if lock, err := os.Open(path); err == nil {
			if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
				_ = os.RemoveAll(path)
			}
			lock.Close()
		}
	}
}
