// Package outfile writes the files that a user asks for, whole or not at all.
//
// The content goes to a partial file in the same folder, which then takes the old file's place,
// with its mode. A symbolic link stays, and its target is replaced. Pipes, devices and
// open descriptors such as /dev/stdout cannot be replaced, and are written directly.
package outfile

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"

	"golang.org/x/sys/unix"
)

// File is new content on its way to a path.
type File struct {
	workspace workspace.Workspace
	path      string // as the user gave it
	target    string // what the partial file replaces; "" if file is written directly
	file      *os.File
}

// Write replaces the file at path. When it returns, the data is on disk.
func Write(w workspace.Workspace, path string, data []byte) error {
	return write(w, path, data, (*File).Commit)
}

// WriteUnsynced is Write without the wait for the disk, for a file that is quickly made again.
func WriteUnsynced(w workspace.Workspace, path string, data []byte) error {
	return write(w, path, data, func(f *File) error {
		if err := f.file.Close(); err != nil {
			return Failure(f.path, err)
		}
		// ext4 starts writing to the disk inside a rename over a file, which takes half a millisecond, but not inside an exchange.
		if unix.Renameat2(unix.AT_FDCWD, f.file.Name(), unix.AT_FDCWD, f.target, unix.RENAME_EXCHANGE) == nil {
			return nil // Discard removes the old file, which now has the partial one's name
		}
		return f.rename()
	})
}

// WriteWith is Write for content that is too large to hold.
func WriteWith(w workspace.Workspace, path string, write func(io.Writer) error) error {
	f, err := Create(w, path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := write(f); err != nil {
		return err
	}
	return f.Commit()
}

func write(w workspace.Workspace, path string, data []byte, commit func(*File) error) error {
	f, err := Create(w, path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return commit(f)
}

// Create starts a file. Call Discard in the end, after Commit too.
func Create(w workspace.Workspace, path string) (*File, error) {
	f := &File{workspace: w, path: path}
	if err := f.open(); err != nil {
		return nil, Failure(path, err)
	}
	return f, nil
}

func (f *File) open() error {
	located := f.workspace.Locate(f.path)
	old, err := os.Stat(located)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, err := followLinks(located)
	switch {
	case err != nil:
		return err
	case isDescriptor(target):
		f.file, err = os.OpenFile(located, os.O_WRONLY|descriptorMode(target), 0)
		return err
	case old == nil:
		return f.openPartial(target, 0o666)
	case !old.Mode().IsRegular():
		f.file, err = os.OpenFile(located, os.O_WRONLY, 0)
		return err
	}
	// A rename would replace even a file that is read-only.
	if err := unix.Access(target, unix.W_OK); err != nil {
		return err
	}
	if err := f.openPartial(target, 0o600); err != nil {
		return fmt.Errorf("its replacement cannot be made in the same folder: %w", cause(err))
	}
	// Only root may give a file away, and some file systems have neither owners nor modes.
	owner := old.Sys().(*syscall.Stat_t)
	_ = f.file.Chown(-1, int(owner.Gid))
	_ = f.file.Chmod(old.Mode().Perm())
	_ = f.file.Chown(int(owner.Uid), -1)
	return nil
}

// partialPrefix starts the paths of one target's partial files. The target's own name may be too long to add to.
func partialPrefix(target string) string {
	return filepath.Join(filepath.Dir(target), fmt.Sprintf(".kerf-partial-%08x-", crc32.ChecksumIEEE([]byte(filepath.Base(target)))))
}

func (f *File) openPartial(target string, mode fs.FileMode) (err error) {
	f.file, err = f.workspace.OpenFile(fmt.Sprint(partialPrefix(target), rand.Uint64()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	f.target = target
	_ = unix.Flock(int(f.file.Fd()), unix.LOCK_EX|unix.LOCK_NB) // where locks don't work, RemoveAbandoned gets none either
	return nil
}

func (f *File) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	return n, Failure(f.path, err)
}

// Commit puts the file in its place, on disk.
func (f *File) Commit() error {
	file, err := f.CommitOpen()
	if err != nil {
		return err
	}
	return Failure(f.path, file.Close())
}

// CommitOpen is Commit for a file that is to grow. The caller gets it open, under an exclusive flock.
func (f *File) CommitOpen() (*os.File, error) {
	if f.target != "" {
		if err := f.file.Sync(); err != nil {
			return nil, Failure(f.path, err)
		}
		if err := f.rename(); err != nil {
			return nil, err
		}
		SyncName(f.workspace.Locate(f.path))
	}
	file := f.file
	f.file = nil
	return file, nil
}

func (f *File) rename() error {
	if f.target == "" {
		return nil
	}
	if err := os.Rename(f.file.Name(), f.target); err != nil {
		return Failure(f.path, err)
	}
	f.target = ""
	return nil
}

// Discard leaves the old file as it was, unless the new one has been committed.
func (f *File) Discard() {
	if f.target != "" {
		_ = os.Remove(f.file.Name()) // the caller has a better error to report
	}
	if f.file != nil {
		f.file.Close()
	}
}

// SyncName makes a new file's name survive a power cut, on the file systems that can sync a folder.
func SyncName(path string) {
	target, err := followLinks(path)
	if err != nil {
		return
	}
	if dir, err := os.Open(filepath.Dir(target)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}

// RemoveAbandoned removes what a process left that was killed while it wrote to path.
func RemoveAbandoned(w workspace.Workspace, path string) {
	target, err := followLinks(w.Locate(path))
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(target)) // what cannot be listed stays
	for _, entry := range entries {
		partial := filepath.Join(filepath.Dir(target), entry.Name())
		if !strings.HasPrefix(partial, partialPrefix(target)) {
			continue
		}
		if file, err := os.OpenFile(partial, os.O_WRONLY, 0); err == nil {
			if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
				_ = os.Remove(partial)
			}
			file.Close()
		}
	}
}

// Failure words an error in writing path, and passes nil through. A missing folder is the user's mistake.
func Failure(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return blame.Input.Errorf("writing %s: %v", path, cause(err))
	}
	return fmt.Errorf("writing %s: %w", path, cause(err))
}

// cause leaves out the system call, and the partial file's name.
func cause(err error) error {
	switch err.(type) {
	case *fs.PathError, *os.LinkError:
		return cmp.Or(errors.Unwrap(err), err)
	}
	return err
}
