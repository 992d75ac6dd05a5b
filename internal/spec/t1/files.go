package t1

import (
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/spec"
	"kerf/internal/spec/datafile"
)

// locator gives the path, from a T1 file, of a file that it names.
type locator func(s *spec.Spec, name string) string

// firstPlace looks beside the T1 file and then, as Kernel Tuner does, in the folder above and the current one.
func firstPlace(s *spec.Spec, name, inCurrent string, exists func(path string) bool) string {
	for _, path := range []string{name, filepath.Join("..", name), inCurrent} {
		if exists(s.Resolve(path)) {
			return path
		}
	}
	return name
}

func locateOnDisk(s *spec.Spec, name string) string {
	return firstPlace(s, name, s.Workspace.Abs(name), func(path string) bool {
		path, _ = datafile.Split(path)
		return s.Workspace.Exists(path)
	})
}

// locateAmong finds what locateOnDisk did for a bundle's build. Of the folder that was current then, only the paths tell.
func locateAmong(packed []string) locator {
	return func(s *spec.Spec, name string) string {
		inCurrent := name
		for _, path := range packed {
			if filepath.IsAbs(path) && strings.HasSuffix(path, filepath.Join("/", name)) && (inCurrent == name || len(path) < len(inCurrent)) {
				inCurrent = path
			}
		}
		return firstPlace(s, name, inCurrent, func(path string) bool { return slices.Contains(packed, path) })
	}
}
