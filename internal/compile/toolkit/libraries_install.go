package toolkit

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
)

// installable is a library whose headers `kerf setup --with` installs.
type installable struct {
	header           string // that shows it is there
	wheel12, wheel13 string
	conda12, conda13 string
}

var installables = map[string]installable{
	"curand":   {"curand_kernel.h", "nvidia-curand-cu12==10.3.10.19", "nvidia-curand==10.4.0.35", "libcurand-dev=10.3.10.19", "libcurand-dev=10.4.0.35"},
	"cublas":   {"cublas_v2.h", "nvidia-cublas-cu12==12.9.1.4", "nvidia-cublas==13.1.0.3", "libcublas-dev=12.9.1.4", "libcublas-dev=13.1.0.3"},
	"cupti":    {"cupti.h", "nvidia-cuda-cupti-cu12==12.9.79", "nvidia-cuda-cupti==13.0.85", "cuda-cupti-dev=12.9.79", "cuda-cupti-dev=13.0.85"},
	"profiler": {"cuda_profiler_api.h", "nvidia-cuda-profiler-api-cu12==12.9.79", "nvidia-cuda-profiler-api==13.0.85", "cuda-profiler-api=12.9.79", "cuda-profiler-api=13.0.85"},
	"cutlass":  {"cutlass/cutlass.h", "nvidia-cutlass==4.2.0.0", "nvidia-cutlass==4.2.0.0", "", ""},
}

// LibraryNames lists the libraries that kerf can install.
func LibraryNames() []string { return slices.Sorted(maps.Keys(installables)) }

func libraryRelease(name string, major int) release {
	l := installables[name]
	r := release{kind: name, major: major, wheels: []string{l.wheel13}}
	conda := l.conda13
	if major == 12 {
		r.wheels, conda = []string{l.wheel12}, l.conda12
	}
	if conda != "" {
		r.conda = []string{conda}
	}
	return r
}

// holdsLibrary reports whether an installer has put a library's headers under dir.
func holdsLibrary(dir, name string) bool {
	return slices.ContainsFunc(libraryPatterns, func(pattern string) bool { return glob(dir, filepath.Join(pattern, installables[name].header)) != nil })
}

// LibraryDir returns the folder that has the headers of one of LibraryNames, or "".
func (t *Toolkit) LibraryDir(name string) string {
	if dirs := t.FindLibraries(t.workspace, []string{installables[name].header}).Dirs; dirs != nil {
		return dirs[0]
	}
	return ""
}

// InstallLibrary puts one of LibraryNames into a folder of its own, and returns that. The toolkit itself is not touched.
func (t *Toolkit) InstallLibrary(ctx context.Context, name string, log io.Writer) (string, error) {
	r := libraryRelease(name, t.Major)
	return r.dir(t.workspace), r.install(ctx, t.workspace, log)
}
