// Package hostcc builds kerf's own C code with the host's compiler, and keeps what it has built in the cache.
package hostcc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/record/remote"

	"github.com/kballard/go-shellquote"
)

// Product is a file that one C source gives.
type Product struct {
	Name, Source string
	Options      []string
	// Identity changes with whatever else the file rests on, such as the headers that Options lead to.
	Identity string
}

// Library is the Options of a shared library.
var Library = []string{"-shared", "-fPIC"}

// Build returns the path of the Product. Its Source may include remote.HeaderName.
func Build(ctx context.Context, w workspace.Workspace, p Product) (string, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %s", p.Source, remote.Header, p.Options, p.Identity, runtime.GOARCH))
	dir := filepath.Join(compile.CacheDir(w), "host")
	path := filepath.Join(dir, fmt.Sprintf("%x-%s", key[:8], p.Name))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("making a folder for kerf's own C code: %w (KERF_CACHE moves the cache)", err)
	}
	staging, err := os.MkdirTemp(dir, "partial-")
	if err != nil {
		return "", fmt.Errorf("making a folder for kerf's own C code: %w (KERF_CACHE moves the cache)", err)
	}
	defer os.RemoveAll(staging)
	source, built := filepath.Join(staging, "source.c"), filepath.Join(staging, p.Name)
	if err := errors.Join(os.WriteFile(source, []byte(p.Source), 0o600), os.WriteFile(filepath.Join(staging, remote.HeaderName), []byte(remote.Header), 0o600)); err != nil {
		return "", err
	}
	compiler, err := findCompiler(w)
	if err != nil {
		return "", err
	}
	log, err := w.Command(ctx, compiler[0], slices.Concat(compiler[1:], []string{"-O1", source, "-o", built}, p.Options, []string{"-pthread", "-ldl"})...).CombinedOutput()
	if err != nil {
		return "", cmp.Or(ctx.Err(), blame.Environment.Errorf("%s could not build kerf's own %s (%v): %s", compiler[0], p.Name, err, log))
	}
	return path, os.Rename(built, path)
}

func findCompiler(w workspace.Workspace) ([]string, error) {
	named, _ := shellquote.Split(w.Getenv("CC"))
	for _, words := range [][]string{named, {"cc"}, {"gcc"}, {"clang"}} {
		if len(words) == 0 {
			continue
		}
		if _, err := w.LookPath(words[0]); !errors.Is(err, exec.ErrNotFound) {
			return words, nil
		}
	}
	return nil, blame.Environment.Errorf("recording host code needs a C compiler, and there is no cc, gcc or clang on PATH: install gcc, or name one in CC")
}
