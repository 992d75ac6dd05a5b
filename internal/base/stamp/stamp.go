// Package stamp tells, without reading a file, whether it has changed.
package stamp

import (
	"os"
	"syscall"
	"time"
)

// Stamp differs after a file is written, replaced or removed. A missing file has the zero Stamp.
type Stamp struct {
	Device, Inode uint64
	Size          int64
	// Changed is the ctime in nanoseconds, which unlike the mtime no program can set back.
	Changed int64
}

// Of follows links.
func Of(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return From(info)
}

// From is Of for a file that has been looked at already.
func From(info os.FileInfo) Stamp {
	s := info.Sys().(*syscall.Stat_t)
	return Stamp{s.Dev, s.Ino, s.Size, s.Ctim.Nano()}
}

// ChangedSince reports whether a file, or the link at path, was written after this moment.
func ChangedSince(path string, moment time.Time) bool {
	link, err := os.Lstat(path)
	return err == nil && !link.IsDir() && max(From(link).Changed, Of(path).Changed) > moment.UnixNano()
}

// Settled reports whether another write would be sure to change the Stamp. Within
// one tick of the file system's clock it would not.
func (s Stamp) Settled() bool {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, s.Changed)) > tick
}
