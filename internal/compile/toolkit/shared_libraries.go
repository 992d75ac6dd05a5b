package toolkit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// LibraryFolder is where the static libraries of an nvcc are. The nvcc of NVIDIA's wheels looks in lib64, and has them in lib.
func LibraryFolder(nvcc string) string { return filepath.Join(filepath.Dir(nvcc), "..", "lib") }

// SharedLibrary returns the path of one of NVIDIA's libraries, such as "cublas", or "".
func (t *Toolkit) SharedLibrary(name string) string {
	dirs := []string{filepath.Dir(t.NVRTC), LibraryFolder(t.NVCC())}
	for _, headers := range t.libraryDirs(t.workspace) {
		dirs = append(dirs, filepath.Join(headers, "../lib"), filepath.Join(headers, "../lib64"))
	}
	dirs = slices.Concat(dirs, filepath.SplitList(t.workspace.Getenv("LD_LIBRARY_PATH")), glob("/usr/lib", "*-linux-gnu"), []string{"/usr/lib64"})
	// Some libraries, such as cuFFT, are not numbered as CUDA is.
	for _, version := range []string{fmt.Sprint(t.Major), "[0-9]", "[0-9][0-9]"} {
		for _, dir := range dirs {
			if found := glob(dir, "lib"+name+".so."+version); found != nil && filepath.IsAbs(dir) {
				return found[0]
			}
		}
	}
	return ""
}

// AdviceFor says how to get one of NVIDIA's shared libraries.
func AdviceFor(name string) string {
	name = strings.TrimSuffix(name, "Lt")
	if _, can := installables[name]; can {
		return "`kerf setup --with " + name + "` installs it"
	}
	return "install it, and put its folder in LD_LIBRARY_PATH"
}
