package toolkit

import (
	"fmt"
	"path/filepath"
	"runtime"

	"kerf/internal/base/workspace"
)

// release is a pinned set of packages, with a folder of its own.
type release struct {
	kind          string // "cuda" for NVRTC and its headers, "nvcc", "nvdisasm", "tile", or one of LibraryNames
	major, minor  int
	wheels, conda []string // either is nil if it cannot supply the release
}

var (
	headers13      = []string{"nvidia-cuda-runtime==13.0.96", "nvidia-cuda-cccl==13.0.85", "nvidia-cuda-crt==13.0.88"}
	condaHeaders13 = []string{"cuda-cudart-dev=13.0.96", "cuda-cccl=13.0.85", "cuda-crt-dev_" + condaPlatform() + "=13.0.88"}
	condaHeaders12 = []string{"cuda-cudart-dev=12.9.79", "cuda-cccl=12.9.27", "cuda-crt-dev_" + condaPlatform() + "=12.9.86"}

	// releases is in order of preference. CUDA 12 is for its own drivers and for cards before Turing.
	releases = []release{
		{"cuda", 13, 0,
			append([]string{"nvidia-cuda-nvrtc==13.0.88", "nvidia-nvjitlink==13.0.88"}, headers13...),
			append([]string{"cuda-nvrtc=13.0.88", "libnvjitlink=13.0.88"}, condaHeaders13...)},
		{"cuda", 12, 9,
			[]string{"nvidia-cuda-nvrtc-cu12==12.9.86", "nvidia-nvjitlink-cu12==12.9.86", "nvidia-cuda-runtime-cu12==12.9.79", "nvidia-cuda-cccl-cu12==12.9.27", "nvidia-cuda-nvcc-cu12==12.9.86"},
			append([]string{"cuda-nvrtc=12.9.86", "libnvjitlink=12.9.86"}, condaHeaders12...)},
	}

	// nvccReleases has one for each major release. CUDA 12's nvcc wheel holds only ptxas and headers.
	nvccReleases = map[int]release{
		13: {"nvcc", 13, 0,
			append([]string{"nvidia-cuda-nvcc==13.0.88", "nvidia-nvvm==13.0.88"}, headers13...),
			append([]string{"cuda-nvcc-impl=13.0.88"}, condaHeaders13...)},
		12: {"nvcc", 12, 9, nil, append([]string{"cuda-nvcc-impl=12.9.86"}, condaHeaders12...)},
	}

	// It reads CUDA 12's cubins too, from Turing on. That release has no wheel of its own.
	nvdisasmRelease = release{"nvdisasm", 13, 2, []string{"nvidia-cuda-nvdisasm==13.2.51"}, []string{"cuda-nvdisasm=13.2.51"}}

	// conda-forge's tileiras is too old for Hopper.
	tileRelease = release{"tile", 13, 3, []string{
		"nvidia-cuda-nvrtc==13.3.33", "nvidia-nvjitlink==13.3.33", "nvidia-cuda-tileiras==13.3.36", "nvidia-cuda-nvcc==13.3.73",
		"nvidia-nvvm==13.3.73", "nvidia-cuda-crt==13.3.73", "nvidia-cuda-runtime==13.3.29", "nvidia-cuda-cccl==13.3.3.4.1",
	}, nil}
)

func condaPlatform() string {
	if runtime.GOARCH == "arm64" {
		return "linux-aarch64"
	}
	return "linux-64"
}

func (r release) String() string {
	if _, isLibrary := installables[r.kind]; isLibrary {
		return r.kind
	}
	return fmt.Sprintf("%s %d.%d", map[string]string{"cuda": "CUDA", "nvcc": "nvcc", "nvdisasm": "nvdisasm", "tile": "CUDA Tile"}[r.kind], r.major, r.minor)
}

// needs names the installers that can supply the release.
func (r release) needs() string {
	switch {
	case r.wheels == nil:
		return "micromamba, mamba or conda, since its wheels do not hold the program"
	case r.conda == nil:
		return "pip or uv"
	}
	return "pip, uv, micromamba or conda"
}

// dir is where the release is installed. It exists only when complete.
func (r release) dir(w workspace.Workspace) string {
	data := w.Getenv("XDG_DATA_HOME")
	if data == "" {
		data = filepath.Join(w.Getenv("HOME"), ".local", "share")
	}
	return filepath.Join(w.Locate(data), "kerf", fmt.Sprintf("%s-%d.%d", r.kind, r.major, r.minor))
}

// isComplete reports whether dir holds all that the release is installed for.
func (r release) isComplete(dir string) bool {
	if _, isLibrary := installables[r.kind]; isLibrary {
		return holdsLibrary(dir, r.kind)
	}
	switch r.kind {
	case "nvcc", "nvdisasm":
		return programIn(dir, r.kind) != ""
	case "tile":
		return completeToolkit(dir) != nil && completeToolkit(dir).compilesTile()
	}
	return completeToolkit(dir) != nil
}

func installed(w workspace.Workspace) (dirs []string) {
	for _, r := range releases {
		dirs = append(dirs, r.dir(w))
	}
	return dirs
}
