package toolkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
)

// installers returns the commands that could put the release into dir, in order of preference.
func (r release) installers(dir string) (commands [][]string) {
	if r.wheels != nil {
		pip := append([]string{"pip", "install", "--no-deps", "--no-compile", "--only-binary=:all:", "--disable-pip-version-check", "--target", dir}, r.wheels...)
		commands = append(commands, append([]string{"python3", "-m"}, pip...), pip,
			append([]string{"uv", "pip", "install", "--no-deps", "--only-binary=:all:", "--link-mode=copy", "--target", dir}, r.wheels...))
	}
	if r.conda != nil {
		for _, program := range []string{"micromamba", "mamba", "conda"} {
			commands = append(commands, append([]string{program, "create", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}, r.conda...))
		}
	}
	return commands
}

// Install puts a pinned toolkit into the user's own folder. The installer's output goes to log.
func Install(ctx context.Context, w workspace.Workspace, need Need, log io.Writer) (*Toolkit, error) {
	at := slices.IndexFunc(releases, func(r release) bool { return need.suits(r.major, r.minor) })
	if at < 0 {
		return nil, blame.Environment.Errorf("this driver supports CUDA %d, and kerf needs 12 or later (driver release 525)", need.DriverMajor)
	}
	if err := releases[at].install(ctx, w, log); err != nil {
		return nil, err
	}
	kit := completeToolkit(releases[at].dir(w))
	kit.workspace, kit.need = w, need
	return kit, nil
}

// install does nothing if the release is there already.
func (r release) install(ctx context.Context, w workspace.Workspace, log io.Writer) error {
	parent := filepath.Dir(r.dir(w))
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return fmt.Errorf("making the toolkit's folder: %w (XDG_DATA_HOME moves it)", err)
	}
	lock, err := os.Create(filepath.Join(parent, "setup.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Name(), err)
	}
	if r.isComplete(r.dir(w)) {
		return nil
	}
	var failures []string
	for i := range r.installers("") {
		err := r.installWith(ctx, w, i, log)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, exec.ErrNotFound):
			failures = append(failures, err.Error())
		}
	}
	if len(failures) == 0 {
		return blame.Environment.Errorf("installing %s needs %s, and none is on PATH", r, r.needs())
	}
	return blame.Environment.Errorf("installing %s needs %s, and those on PATH failed: %s", r, r.needs(), strings.Join(failures, "; "))
}

// installWith runs one installer in a folder of its own and renames that into
// place, so that an interruption never leaves half a toolkit where Find looks.
func (r release) installWith(ctx context.Context, w workspace.Workspace, installer int, log io.Writer) error {
	parent := filepath.Dir(r.dir(w))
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
	command := w.Command(ctx, args[0], args[1:]...)
	var said strings.Builder
	command.Stdout = io.MultiWriter(log, &said)
	command.Stderr = command.Stdout
	command.Env = append(command.Env, "PIP_USER=0", "PIP_REQUIRE_VIRTUALENV=0", "PIP_ROOT_USER_ACTION=ignore", "TMPDIR="+staging)
	if err := command.Run(); err != nil {
		lines := strings.Split(strings.TrimSpace(said.String()), "\n")
		return fmt.Errorf("%s: %s (%w)", args[0], cmp.Or(strings.TrimSpace(lines[len(lines)-1]), "it gave no reason"), err)
	}
	if !r.isComplete(dir) {
		return fmt.Errorf("%s succeeded but left no complete toolkit", args[0])
	}
	if err := os.RemoveAll(r.dir(w)); err != nil {
		return err
	}
	return os.Rename(dir, r.dir(w))
}

func completeToolkit(dir string) *Toolkit {
	for _, t := range inspect(dir, "kerf setup") {
		if len(t.Missing()) == 0 {
			return t
		}
	}
	return nil
}
