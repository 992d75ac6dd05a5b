// Package reads records the files and settings that a compile depends on, and tells whether they have changed.
package reads

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/workspace"
)

// Key names something that a compiler looked at. A file's Key is its path, which starts with / or with a dot.
// With a final / it names a folder, of which only the existence counts.
type Key string

const (
	variableMark = "$"
	programMark  = "program "

	// Absent is the State of a file, folder or program that is not there.
	Absent = "absent"
)

// File is the Key of a path. A relative one stays relative to the current folder.
func File(path string) Key {
	if filepath.IsAbs(path) {
		return Key(path)
	}
	return Key("./" + path)
}

// Variable is the Key of an environment variable.
func Variable(name string) Key { return Key(variableMark + name) }

// Program is the Key of whichever program PATH finds for a name.
func Program(name string) Key { return Key(programMark + name) }

// IsPath reports whether k names a file or a folder.
func (k Key) IsPath() bool { return k != "" && (k[0] == '/' || k[0] == '.') }

// IsVariable reports whether k names an environment variable.
func (k Key) IsVariable() bool { return strings.HasPrefix(string(k), variableMark) }

// State is a file's SHA-256, a variable's value, or the like.
func (k Key) State(w workspace.Workspace) string {
	if name, is := strings.CutPrefix(string(k), variableMark); is {
		return getenv(w, name)
	}
	if name, is := strings.CutPrefix(string(k), programMark); is {
		return programState(w, name)
	}
	info, err := w.Stat(string(k))
	switch {
	case err == nil && strings.HasSuffix(string(k), "/"):
		return "folder"
	case err != nil || !info.Mode().IsRegular():
		return Absent
	}
	digest, err := Digest(w, string(k))
	if err != nil {
		return "unreadable"
	}
	return digest
}

// getenv makes the folders in a list such as CPATH absolute, since nvcc runs in a folder of its own.
func getenv(w workspace.Workspace, name string) string {
	if !strings.HasSuffix(name, "PATH") {
		return w.Getenv(name)
	}
	folders := filepath.SplitList(w.Getenv(name))
	for i, folder := range folders {
		if folder != "" && !filepath.IsAbs(folder) {
			folders[i] = w.Abs(folder)
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

func programState(w workspace.Workspace, name string) string {
	path, _ := w.LookPath(name)
	info, err := os.Stat(path)
	if err != nil {
		return Absent
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano())
}

// Digest is the SHA-256 of a file.
func Digest(w workspace.Workspace, path string) (string, error) {
	file, err := os.Open(w.Locate(path))
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Set holds the State that each Key had when it was first added.
type Set map[Key]string

// Add returns the State that the Set has for k.
func (s Set) Add(w workspace.Workspace, k Key) string {
	if _, known := s[k]; !known {
		s[k] = k.State(w)
	}
	return s[k]
}

// AddPath adds a place where a compiler looks for a file, and reports whether one is there.
// A missing folder stands for all the places in it, of which a library such as CUB has hundreds.
// A relative path starts from this process's own folder, as it does for the compiler.
func (s Set) AddPath(path string) (found bool) {
	var own workspace.Workspace
	key := File(path)
	if state, known := s[key]; known {
		return state != Absent
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return s.Add(own, key) != Absent
	}
	for {
		parent := key[:strings.LastIndexByte(strings.TrimRight(string(key), "/"), '/')+1]
		if parent == "" || s[parent] != Absent && parent.State(own) != Absent {
			break
		}
		key = parent
	}
	s[key] = Absent
	return false
}

// Merge adds the Keys that s lacks. It returns one on whose State the two disagree, or "".
func (s Set) Merge(other Set) (conflict Key) {
	for k, state := range other {
		if own, known := s[k]; !known {
			s[k] = state
		} else if own != state {
			conflict = k
		}
	}
	return conflict
}

// Changed returns a Key whose State is no longer the same, or "". It looks each up in now, and adds it there if need be.
func (s Set) Changed(w workspace.Workspace, now Set) Key {
	for k, state := range s {
		if now.Add(w, k) != state {
			return k
		}
	}
	return ""
}

// Paths lists the files and folders, whether they are there or not.
func (s Set) Paths() (paths []string) {
	for _, k := range slices.Sorted(maps.Keys(s)) {
		if k.IsPath() {
			paths = append(paths, string(k))
		}
	}
	return paths
}
