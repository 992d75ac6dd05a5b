// Package watch repeats work whenever a file that it read is saved. It polls
// paths, and so sees a save by renaming, through a link or from another machine
// alike, none of which inotify follows by itself.
package watch

import (
	"context"
	"maps"
	"sync"
	"time"

	"kerf/internal/base/stamp"
)

const pause = 25 * time.Millisecond

type files struct {
	mutex  sync.Mutex
	stamps map[string]stamp.Stamp
}

// add takes files that were read after a moment. One that has been saved since then will count as changed.
func (f *files) add(since time.Time, paths []string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, path := range paths {
		if _, known := f.stamps[path]; known || path == "" {
			continue
		}
		f.stamps[path] = stamp.Of(path)
		if stamp.ChangedSince(path, since) {
			f.stamps[path] = stamp.Stamp{}
		}
	}
}

// look reports whether any file has changed since the last look.
func (f *files) look() (changed bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	before := maps.Clone(f.stamps)
	for path := range f.stamps {
		f.stamps[path] = stamp.Of(path)
	}
	return !maps.Equal(before, f.stamps)
}

// until polls until the files have, or have not, changed between two looks.
func (f *files) until(ctx context.Context, changed bool) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if f.look() == changed {
			return
		}
	}
}

// Repeat calls work now and after each save, until ctx ends. work names the
// files that it reads. A save cancels work that is still under way.
func Repeat(ctx context.Context, work func(ctx context.Context, reads func(paths ...string))) {
	f := &files{stamps: map[string]stamp.Stamp{}}
	for ctx.Err() == nil {
		attempt, cancel := context.WithCancel(ctx)
		var working sync.WaitGroup
		started := time.Now()
		working.Go(func() { work(attempt, func(paths ...string) { f.add(started, paths) }) })
		f.until(ctx, true)
		cancel()
		working.Wait()
		f.until(ctx, false) // a save can take several steps
	}
}
