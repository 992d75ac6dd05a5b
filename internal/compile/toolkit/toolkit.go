// Package toolkit finds and installs NVIDIA's compiler.
package toolkit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
)

// Toolkit is one installation of NVRTC and its headers.
type Toolkit struct {
	Root     string
	Origin   string // how it was found, in words
	Major    int
	Minor    int
	NVRTC    string
	JitLink  string // empty if there is none
	Includes []string

	workspace    workspace.Workspace // in which it was found
	need         Need                // for which it was chosen
	nvccVersions *sync.Map           // what each nvcc on PATH has printed, by its path
}

// Version is the CUDA release, such as "13.0".
func (t *Toolkit) Version() string { return fmt.Sprintf("%d.%d", t.Major, t.Minor) }

// Number is the release as CUDA's runtime gives it, such as 13000.
func (t *Toolkit) Number() int { return 1000*t.Major + 10*t.Minor }

// AtLeast reports whether the toolkit is of this release or a later one.
func (t *Toolkit) AtLeast(major, minor int) bool {
	return t.Major > major || t.Major == major && t.Minor >= minor
}

// Header returns the path of one of the toolkit's headers, or "".
func (t *Toolkit) Header(name string) string {
	for _, dir := range t.Includes {
		if path := filepath.Join(dir, name); isFile(path) {
			return path
		}
	}
	return ""
}

// Missing names the optional parts that the toolkit lacks, each with what needs it.
func (t *Toolkit) Missing() []string {
	var missing []string
	if t.JitLink == "" {
		missing = append(missing, "nvJitLink (for .ptx sources)")
	}
	if t.Header("cuda/std/type_traits") == "" {
		missing = append(missing, "CCCL headers (for CUB, cooperative groups and the C++ library)")
	}
	if t.Header("crt/mma.h") == "" {
		missing = append(missing, "crt headers (for <mma.h>)")
	}
	return missing
}

// Identity changes whenever the compiler or a package of its headers does.
func (t *Toolkit) Identity() string {
	paths := []string{t.NVRTC, t.JitLink}
	for _, name := range []string{"cuda_runtime_api.h", "cuda_fp16.h", "cub/version.cuh", "crt/host_defines.h"} {
		paths = append(paths, t.Header(name))
	}
	identity := t.Version()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			identity += fmt.Sprintf(" %s:%d:%d", path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return identity
}

// layout is where one kind of installation keeps its parts, as patterns under its root.
type layout struct {
	major          string
	libs, includes []string
}

var (
	systemLibs     = []string{"lib64", "targets/*/lib", "lib", "lib/*-linux-gnu"}
	systemIncludes = []string{"targets/*/include", "include"}

	layouts = []layout{
		{"13", systemLibs, systemIncludes},
		{"12", systemLibs, systemIncludes},
		{"13", []string{"nvidia/cu13/lib"}, []string{"nvidia/cu13/include"}},
		{"12", []string{"nvidia/cuda_nvrtc/lib", "nvidia/nvjitlink/lib"},
			[]string{"nvidia/cuda_runtime/include", "nvidia/cuda_cccl/include", "nvidia/cuda_nvcc/include"}},
	}

	builtinsName = lazy.Regexp(`^libnvrtc-builtins\.so\.(\d+)\.(\d+)`)
)

// inspect returns the toolkits under root, newest first.
func inspect(root, origin string) []*Toolkit {
	var found []*Toolkit
	for _, l := range layouts {
		t := &Toolkit{
			Root: root, Origin: origin,
			NVRTC:   firstMatch(root, l.libs, "libnvrtc.so."+l.major),
			JitLink: firstMatch(root, l.libs, "libnvJitLink.so."+l.major),
		}
		if t.NVRTC == "" {
			continue
		}
		// The name of NVRTC's companion gives the release without loading 100 MB.
		version := builtinsName().FindStringSubmatch(filepath.Base(firstMatch(root, l.libs, "libnvrtc-builtins.so."+l.major+".*")))
		if version == nil {
			continue
		}
		t.Major, _ = strconv.Atoi(version[1])
		t.Minor, _ = strconv.Atoi(version[2])
		for _, pattern := range l.includes {
			for _, dir := range glob(root, pattern) {
				t.addIncludes(dir)
			}
		}
		if t.Header("cuda_fp16.h") != "" {
			found = append(found, t)
		}
	}
	return found
}

// addIncludes adds dir if it holds CUDA's headers: a conda environment's own include folder does not.
func (t *Toolkit) addIncludes(dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || slices.Contains(t.Includes, dir) {
		return
	}
	// CUDA 13 keeps cuda/std and CUB one folder down.
	for _, candidate := range []string{dir, filepath.Join(dir, "cccl")} {
		if slices.ContainsFunc([]string{"cuda_fp16.h", "cuda/std/type_traits", "crt/mma.h"}, func(name string) bool {
			return isFile(filepath.Join(candidate, name))
		}) {
			t.Includes = append(t.Includes, candidate)
		}
	}
}

// programIn returns the path of one of the programs under a toolkit's root, or "".
func programIn(root, name string) string {
	for _, dir := range []string{"bin", "nvidia/cu13/bin"} {
		if path := filepath.Join(root, dir, name); isFile(path) {
			return path
		}
	}
	return ""
}

func firstMatch(root string, dirs []string, name string) string {
	for _, dir := range dirs {
		if matches := glob(root, filepath.Join(dir, name)); len(matches) > 0 {
			return matches[0]
		}
	}
	return ""
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

func glob(root, pattern string) []string {
	matches, _ := filepath.Glob(filepath.Join(globEscaper.Replace(root), pattern))
	return matches
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
