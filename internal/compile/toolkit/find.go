package toolkit

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
)

// Need is what a machine's driver and card ask of a toolkit. The zero Need asks nothing.
type Need struct {
	DriverMajor int // a driver runs no code from a later major release
	CC          int
	Major       int // the release that the user asked for
}

// suits reports whether code from a toolkit of this release runs here.
func (n Need) suits(major, minor int) bool {
	switch {
	case major < 12, n.DriverMajor != 0 && major > n.DriverMajor, n.Major != 0 && major != n.Major:
		return false
	case n.CC != 0 && n.CC < 75:
		return major == 12 // CUDA 13 starts at Turing
	case n.CC >= 100:
		return major > 12 || minor >= 8
	}
	return true
}

// Find returns the toolkit to use: the one that CUDA_HOME names, else the first
// complete one, else the first.
func Find(w workspace.Workspace, need Need) (*Toolkit, error) {
	var partial, unsuited *Toolkit
	for t := range All(w) {
		t.need = need
		switch {
		case !need.suits(t.Major, t.Minor):
			unsuited = cmp.Or(unsuited, t)
		case t.Origin == "CUDA_HOME" || len(t.Missing()) == 0:
			return t, nil
		default:
			partial = cmp.Or(partial, t)
		}
	}
	switch {
	case partial != nil:
		return partial, nil
	case unsuited != nil:
		return nil, blame.Environment.Errorf("the CUDA %s compiler in %s does not suit this driver and card: `kerf setup` installs one that does", unsuited.Version(), unsuited.Root)
	}
	return nil, blame.Environment.Errorf("no CUDA 12 or 13 compiler (NVRTC and its headers) was found: run `kerf setup`, or set CUDA_HOME")
}

// All yields every toolkit on this machine, in order of preference.
func All(w workspace.Workspace) iter.Seq[*Toolkit] {
	return func(yield func(*Toolkit) bool) {
		seen := map[string]bool{}
		for origin, root := range places(w) {
			resolved, err := filepath.EvalSymlinks(w.Locate(root))
			if root == "" || err != nil || seen[resolved] {
				continue
			}
			seen[resolved] = true
			for _, t := range inspect(w.Abs(root), origin) {
				t.workspace, t.nvccVersions = w, &sync.Map{}
				if !yield(t) {
					return
				}
			}
		}
	}
}

// systemRoots is a variable so that tests can hide this machine's own toolkit.
var systemRoots = []string{"/usr/local/cuda", "/opt/cuda", "/usr"}

// places yields the folders that may hold a toolkit, each with how it was found.
// It starts no Python, which would cost more than a compile.
func places(w workspace.Workspace) iter.Seq2[string, string] {
	return func(yield func(origin, root string) bool) {
		home := w.Getenv("HOME")
		conda := w.Getenv("CONDA_PREFIX")
		offer := func(origin string, roots ...string) bool {
			return !slices.ContainsFunc(roots, func(root string) bool { return !yield(origin, root) })
		}
		_ = offer("CUDA_HOME", w.Getenv("CUDA_HOME"), w.Getenv("CUDA_PATH")) &&
			offer("conda environment", conda) &&
			offer("system", systemRoots...) &&
			offer("nvcc on PATH", prefixOf(w, "nvcc")) &&
			offer("kerf setup", installed(w)...) &&
			offer("Python wheels", filepath.SplitList(w.Getenv("PYTHONPATH"))...) &&
			offer("Python wheels", sitePackages(pythonPrefixes(w)...)...) &&
			offer("Python wheels", glob(home, ".pyenv/versions/*/lib/python3*/site-packages")...) &&
			offer("kerf setup --tile", tileRelease.dir(w))
	}
}

// pythonPrefixes has the active environment first. Some may be "".
func pythonPrefixes(w workspace.Workspace) []string {
	return []string{w.Getenv("VIRTUAL_ENV"), w.Getenv("CONDA_PREFIX"), prefixOf(w, "python3"), prefixOf(w, "python"), filepath.Join(w.Getenv("HOME"), ".local"), "/usr/local"}
}

// prefixOf returns the folder above the bin that holds a program, or "".
func prefixOf(w workspace.Workspace, program string) string {
	path, err := w.LookPath(program)
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(path))
}

func sitePackages(prefixes ...string) (dirs []string) {
	for _, prefix := range prefixes {
		if prefix != "" {
			dirs = append(dirs, glob(prefix, "lib*/python3*/*-packages")...)
		}
	}
	return dirs
}
