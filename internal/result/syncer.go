package result

import (
	"cmp"
	"os"
	"sync"
	"time"

	"kerf/internal/base/outfile"
)

// syncDelay lets one fsync serve many results.
const syncDelay = time.Second

// syncer takes a growing file to disk in the background, so that no trial waits for the disk.
type syncer struct {
	file *os.File
	path string

	pending sync.WaitGroup
	naming  sync.Once

	mutex sync.Mutex
	timer *time.Timer // nil unless a sync has yet to begin
	err   error
}

// schedule follows each write. It returns the error of an earlier sync.
func (s *syncer) schedule() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.timer == nil {
		s.pending.Add(1)
		s.timer = time.AfterFunc(syncDelay, s.sync)
	}
	return s.err
}

func (s *syncer) sync() {
	defer s.pending.Done()
	s.mutex.Lock()
	s.timer = nil
	s.mutex.Unlock()

	err := s.file.Sync()
	s.naming.Do(func() { outfile.SyncName(s.path) })

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.err = cmp.Or(s.err, outfile.Failure(s.path, err))
}

// cancel calls off a sync that has yet to begin, and reports whether there was one.
func (s *syncer) cancel() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.timer != nil && s.timer.Stop()
}

// finish returns when all that was written is on disk.
func (s *syncer) finish() error {
	if s.cancel() {
		s.sync()
	}
	s.pending.Wait()
	return s.err
}
