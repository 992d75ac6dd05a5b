package outfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
)

// followLinks returns where path leads, even if no file is there yet. It stops at a descriptor.
func followLinks(path string) (string, error) {
	const mostLinks = 40 // as in Linux
	for range mostLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		next, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			return path, nil
		}
		path = next
		if !filepath.IsAbs(next) {
			path = dir + "/" + next // Join would resolve a ".." without following the link before it
		}
	}
	return "", syscall.ELOOP
}

func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/proc/") && filepath.Base(filepath.Dir(path)) == "fd"
}

var descriptorFlags = lazy.Regexp(`flags:\s*([0-7]+)`)

// descriptorMode keeps the content of a file that the shell opened with >>.
func descriptorMode(path string) int {
	info, _ := os.ReadFile(filepath.Dir(path) + "info/" + filepath.Base(path)) // if it is not open, opening it fails
	if match := descriptorFlags().FindSubmatch(info); match != nil {
		flags, _ := strconv.ParseInt(string(match[1]), 8, 64)
		if int(flags)&os.O_APPEND != 0 {
			return os.O_APPEND
		}
	}
	return os.O_TRUNC
}

// Same reports whether two paths name one plain file, or would if it were written.
func Same(w workspace.Workspace, a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	a, b = w.Locate(a), w.Locate(b)
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	if firstErr == nil || secondErr == nil {
		return firstErr == nil && secondErr == nil && first.Mode().IsRegular() && os.SameFile(first, second)
	}
	a, firstErr = followLinks(a)
	b, secondErr = followLinks(b)
	if firstErr != nil || secondErr != nil || filepath.Base(a) != filepath.Base(b) {
		return false
	}
	first, firstErr = os.Stat(filepath.Dir(a))
	second, secondErr = os.Stat(filepath.Dir(b))
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
