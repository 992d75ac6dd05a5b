package compile

import (
	"os"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/compile/reads"
)

// Lookups lists the files and settings that a compiler reported reading, apart from its program.
// It leaves out the toolkit's and the host compiler's own headers.
type Lookups struct {
	// States includes the places where a header was not found, since a new file there would hide the old one.
	States reads.Set `json:",omitempty"`
	// Headers lists the user's files that were included, and Dirs the folders that were searched for them.
	Headers, Dirs []string `json:",omitempty"`
}

// addHeader records a file that the compiler included, or tried to.
func (l *Lookups) addHeader(path string) {
	if l.States.AddPath(path) && !slices.Contains(l.Headers, path) {
		l.Headers = append(l.Headers, path)
	}
}

// merge adds another compile's Lookups. Of two states, the one that l has is kept.
func (l *Lookups) merge(other Lookups) {
	l.States.Merge(other.States)
	l.Headers, l.Dirs = appendNew(l.Headers, other.Headers), appendNew(l.Dirs, other.Dirs)
}

func appendNew(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// dropLibraries takes other copies of NVIDIA's headers out of Headers, so that their words make no macros.
// They stay in States.
func (l *Lookups) dropLibraries() {
	for _, dir := range l.Dirs {
		holds := func(name string) bool { _, err := os.Stat(dir + "/" + name); return err == nil }
		inside := func(path string) bool { return isInside(path, dir) }
		if slices.ContainsFunc(l.Headers, inside) && slices.ContainsFunc(libraryMarks, holds) {
			l.Headers = slices.DeleteFunc(l.Headers, inside)
		}
	}
}

var libraryMarks = []string{"cuda_runtime_api.h", "cuda/std/type_traits", "cub/version.cuh", "thrust/version.h"}

// isInside compares the paths as they are spelled.
func isInside(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path, dir) && strings.HasPrefix(path[len(dir):], "/") })
}

// ChangedMeanwhile is the error of a file that was saved during a command.
func ChangedMeanwhile(path string) error {
	return blame.Input.Errorf("%s changed while kerf was running: run it again", path)
}
