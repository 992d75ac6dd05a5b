package toolkit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/library"
)

// Libraries is where the headers of some optional libraries are.
type Libraries struct {
	Dirs []string
	// Identity changes when one of them is installed again.
	Identity string
}

// torchNeeds has a header of each library that PyTorch's own headers include.
var torchNeeds = []string{"torch/types.h", "ATen/ATen.h", "Python.h", "cublas_v2.h", "cusparse.h", "cusolverDn.h"}

// FindLibraries looks for the libraries of these headers, apart from those that every toolkit has.
func (t *Toolkit) FindLibraries(w workspace.Workspace, headers []string) (found Libraries) {
	var wanted []string
	for _, header := range headers {
		switch l := library.Of(header); {
		case l == library.PyTorch:
			wanted = append(wanted, torchNeeds...)
		case l != nil && l != library.Standard && (l.Setup != "" || t.Header(header) == ""):
			wanted = append(wanted, header)
		}
	}
	if wanted == nil {
		return found
	}
	dirs := t.libraryDirs(w)
	for _, header := range wanted {
		for _, dir := range dirs {
			info, err := os.Stat(filepath.Join(dir, header))
			if err != nil {
				continue
			}
			found.Identity += fmt.Sprintf(" %s/%s:%d:%d", dir, header, info.Size(), info.ModTime().UnixNano())
			if !slices.Contains(found.Dirs, dir) {
				found.Dirs = append(found.Dirs, dir)
			}
			break
		}
	}
	return found
}

// With returns a toolkit that also has the libraries' headers, after its own.
func (t *Toolkit) With(libraries Libraries) *Toolkit {
	wider := *t
	wider.Includes = slices.Clone(t.Includes)
	for _, dir := range libraries.Dirs {
		if !slices.Contains(wider.Includes, dir) {
			wider.Includes = append(wider.Includes, dir)
		}
	}
	return &wider
}

// libraryPatterns are where wheels, conda environments and toolkits keep headers.
var libraryPatterns = []string{
	"torch/include", "torch/include/torch/csrc/api/include", "pybind11/include", "cutlass_library/source/include", "cutlass_library/source/tools/util/include",
	"nvidia/*/include", "targets/*/include", "include", "extras/CUPTI/include",
}

// libraryDirs lists the folders that may hold a library's headers, in order of preference.
func (t *Toolkit) libraryDirs(w workspace.Workspace) []string {
	dirs := slices.Clone(t.Includes)
	add := func(root string, patterns ...string) {
		for _, pattern := range patterns {
			for _, dir := range glob(w.Abs(root), pattern) {
				// The host compiler has /usr/include already, and NVRTC must not see it.
				if real, _ := filepath.EvalSymlinks(dir); real != "" && real != "/usr/include" && !slices.Contains(dirs, real) {
					dirs = append(dirs, real)
				}
			}
		}
	}
	add(t.Root, libraryPatterns...)
	for _, name := range LibraryNames() {
		add(libraryRelease(name, t.Major).dir(w), libraryPatterns...)
	}
	for _, root := range places(w) {
		if root != "" {
			add(root, libraryPatterns...)
		}
	}
	for _, prefix := range pythonPrefixes(w) {
		if prefix != "" {
			add(prefix, "include/python3*")
			add(basePython(prefix), "include/python3*")
		}
	}
	add("/usr", "include/python3*")
	add(w.Getenv("HOME"), ".pyenv/versions/*/include/python3*")
	return dirs
}

var venvHome = lazy.Regexp(`(?m)^home *= *(.*)`)

// basePython returns the prefix of the Python that a virtual environment was made from, or else prefix itself.
func basePython(prefix string) string {
	settings, _ := os.ReadFile(filepath.Join(prefix, "pyvenv.cfg"))
	if m := venvHome().FindSubmatch(settings); m != nil {
		return filepath.Dir(string(m[1]))
	}
	return prefix
}
