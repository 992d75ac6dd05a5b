package toolkit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"kerf/internal/blame"
)

// release is a pinned set of packages.
type release struct {
	major, minor  int
	wheels, conda []string
}

// releases is in order of preference. CUDA 12 is for its own drivers and for cards before Turing.
var releases = []release{
	{13, 0,
		[]string{"nvidia-cuda-nvrtc==13.0.88", "nvidia-nvjitlink==13.0.88", "nvidia-cuda-runtime==13.0.96", "nvidia-cuda-cccl==13.0.85", "nvidia-cuda-crt==13.0.88"},
		[]string{"cuda-nvrtc=13.0.88", "libnvjitlink=13.0.88", "cuda-cudart-dev=13.0.96", "cuda-cccl=13.0.85", "cuda-crt-dev_" + condaPlatform() + "=13.0.88"}},
	{12, 9,
		[]string{"nvidia-cuda-nvrtc-cu12==12.9.86", "nvidia-nvjitlink-cu12==12.9.86", "nvidia-cuda-runtime-cu12==12.9.79", "nvidia-cuda-cccl-cu12==12.9.27", "nvidia-cuda-nvcc-cu12==12.9.86"},
		[]string{"cuda-nvrtc=12.9.86", "libnvjitlink=12.9.86", "cuda-cudart-dev=12.9.79", "cuda-cccl=12.9.27", "cuda-crt-dev_" + condaPlatform() + "=12.9.86"}},
}

func condaPlatform() string {
	if runtime.GOARCH == "arm64" {
		return "linux-aarch64"
	}
	return "linux-64"
}

// dir is where the release is installed. It exists only when whole.
func (r release) dir() string {
	data := os.Getenv("XDG_DATA_HOME")
	if data == "" {
		home, _ := os.UserHomeDir()
		data = filepath.Join(home, ".local", "share")
	}
	return filepath.Join(data, "kerf", fmt.Sprintf("cuda-%d.%d", r.major, r.minor))
}

func installed() (dirs []string) {
	for _, r := range releases {
		dirs = append(dirs, r.dir())
	}
	return dirs
}

// installers returns the commands that could put the release into dir, in order of preference.
func (r release) installers(dir string) [][]string {
	pip := append([]string{"install", "--no-deps", "--no-compile", "--only-binary=:all:", "--disable-pip-version-check", "--target", dir}, r.wheels...)
	conda := append([]string{"create", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}, r.conda...)
	return [][]string{
		append([]string{"python3", "-m", "pip"}, pip...),
		append([]string{"pip"}, pip...),
		append([]string{"micromamba"}, conda...),
		append([]string{"mamba"}, conda...),
		append([]string{"conda"}, conda...),
	}
}

// Install puts a pinned toolkit into the user's own folder. The installer's output goes to log.
func Install(ctx context.Context, need Need, log io.Writer) (*Toolkit, error) {
	at := slices.IndexFunc(releases, func(r release) bool { return need.suits(r.major, r.minor) })
	if at < 0 {
		return nil, blame.Environment.Errorf("this driver supports CUDA %d, and kerf needs 12 or later (driver release 525)", need.DriverMajor)
	}
	r := releases[at]
	parent := filepath.Dir(r.dir())
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, fmt.Errorf("making the toolkit's folder: %w (XDG_DATA_HOME moves it)", err)
	}
	lock, err := os.Create(filepath.Join(parent, "setup.lock"))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Name(), err)
	}
	if t := whole(r.dir()); t != nil {
		return t, nil
	}
	var failures []string
	for i := range r.installers("") {
		err := r.installWith(ctx, i, log)
		switch {
		case err == nil:
			return whole(r.dir()), nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !errors.Is(err, exec.ErrNotFound):
			failures = append(failures, err.Error())
		}
	}
	if len(failures) == 0 {
		return nil, blame.Environment.Errorf("installing CUDA %d.%d needs pip, micromamba or conda, and none is on PATH", r.major, r.minor)
	}
	return nil, blame.Environment.Errorf("installing CUDA %d.%d: %s", r.major, r.minor, strings.Join(failures, "; "))
}

// installWith runs one installer in a folder of its own and renames that into
// place, so that an interruption never leaves half a toolkit where Find looks.
func (r release) installWith(ctx context.Context, installer int, log io.Writer) error {
	parent := filepath.Dir(r.dir())
	for _, abandoned := range glob(parent, "partial-*") {
		_ = os.RemoveAll(abandoned) // only disk space is at stake
	}
	staging, err := os.MkdirTemp(parent, "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	dir := filepath.Join(staging, "toolkit")
	args := r.installers(dir)[installer]
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdout, command.Stderr = log, log
	command.Env = append(os.Environ(), "PIP_USER=0", "PIP_REQUIRE_VIRTUALENV=0", "PIP_ROOT_USER_ACTION=ignore", "TMPDIR="+staging)
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	if whole(dir) == nil {
		return fmt.Errorf("%s succeeded but left no whole toolkit", args[0])
	}
	if err := os.RemoveAll(r.dir()); err != nil {
		return err
	}
	return os.Rename(dir, r.dir())
}

func whole(dir string) *Toolkit {
	for _, t := range inspect(dir, "kerf setup") {
		if len(t.Missing()) == 0 {
			return t
		}
	}
	return nil
}
