package toolkit

import (
	"context"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
)

// OwnNVCC returns the nvcc that came with the toolkit, or "".
func (t *Toolkit) OwnNVCC() string { return programIn(t.Root, "nvcc") }

// NVCC returns the toolkit's own nvcc, else a suitable one on PATH, else one that kerf installed, else "".
func (t *Toolkit) NVCC() string {
	if path := t.OwnNVCC(); path != "" {
		return path
	}
	if path, err := t.workspace.LookPath("nvcc"); err == nil && t.canUse(path) {
		return path
	}
	for _, r := range []release{nvccReleases[t.Major], tileRelease} {
		if path := programIn(r.dir(t.workspace), "nvcc"); path != "" && r.major == t.Major {
			return path
		}
	}
	return ""
}

var nvccVersion = lazy.Regexp(`release (\d+)\.(\d+)`)

// canUse reports whether an nvcc's release suits the driver and the card. A wrapper that names no release is trusted.
func (t *Toolkit) canUse(nvcc string) bool {
	said, asked := t.nvccVersions.Load(nvcc)
	if !asked {
		said, _ = t.workspace.Command(context.Background(), nvcc, "--version").Output()
		t.nvccVersions.Store(nvcc, said)
	}
	version := nvccVersion().FindStringSubmatch(string(said.([]byte)))
	if version == nil {
		return true
	}
	major, _ := strconv.Atoi(version[1])
	minor, _ := strconv.Atoi(version[2])
	return t.need.suits(major, minor)
}

// InstallNVCC gives the toolkit an nvcc of its own major release, and returns its path. The toolkit itself is not touched.
func (t *Toolkit) InstallNVCC(ctx context.Context, log io.Writer) (string, error) {
	r := nvccReleases[t.Major]
	err := r.install(ctx, t.workspace, log)
	return programIn(r.dir(t.workspace), "nvcc"), err
}

// HostCompilerFault returns an error if a log of nvcc's shows that the machine lacks a C++ compiler for it.
func HostCompilerFault(log string) error {
	if regexp.MustCompile(`Failed to preprocess host compiler properties|(cannot execute|error trying to exec) .*cc1plus`).MatchString(log) {
		return blame.Environment.Errorf("nvcc needs a host C++ compiler, and found none that works: install g++ (Debian's g++, Fedora's gcc-c++, conda-forge's gxx), or name one in NVCC_CCBIN")
	}
	if complaint := regexp.MustCompile(`unsupported (GNU|clang) version![^.]*`).FindString(log); complaint != "" {
		return blame.Environment.Errorf("nvcc does not accept the host C++ compiler (%s): name an older one in NVCC_CCBIN", complaint)
	}
	return nil
}

// TryNVCC has nvcc preprocess an empty program, which takes a host compiler and the toolkit's headers.
func TryNVCC(ctx context.Context, w workspace.Workspace, path string) error {
	log, err := w.Command(ctx, path, "-E", "-x", "cu", os.DevNull, "-o", os.DevNull).CombinedOutput()
	if err == nil {
		return nil
	} else if fault := HostCompilerFault(string(log)); fault != nil {
		return fault
	}
	return blame.Environment.Errorf("%s does not work (%v): %s", path, err, strings.TrimSpace(string(log)))
}
