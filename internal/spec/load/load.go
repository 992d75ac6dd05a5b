// Package load reads a spec file with the input format that its name calls for.
package load

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/spec"
	"kerf/internal/spec/t1"
	"kerf/internal/spec/tomlspec"
)

// Spec reads a spec file, or a T1 file.
func Spec(w workspace.Workspace, path string) (*spec.Spec, error) {
	if slices.Contains([]string{".cu", ".ptx", ".cubin"}, filepath.Ext(path)) {
		return nil, blame.Input.Errorf("%s is a kernel, not a spec: name it as the source in a .toml file, which `kerf init` or, for a whole program, `kerf capture` can write", path)
	}
	text, err := textfile.Read(w, path)
	if err != nil {
		return nil, blame.Input.Errorf("%w", err)
	}
	if isT1(path) {
		return t1.Parse(w, path, text)
	}
	return tomlspec.Parse(w, path, text)
}

// Bundled reads the text of a spec out of a bundle. packed lists the files that the bundle was made from.
func Bundled(w workspace.Workspace, path, text string, packed []string) (*spec.Spec, error) {
	if isT1(path) {
		return t1.ParseBundled(w, path, text, packed)
	}
	return tomlspec.Parse(w, path, text)
}

func isT1(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

// Find returns path itself, unless it is a folder. Then it returns the folder's only spec, or the one with the folder's name.
func Find(w workspace.Workspace, path string) (string, error) {
	entries, err := os.ReadDir(w.Locate(path))
	if err != nil {
		return path, nil
	}
	var specs []string
	for _, entry := range entries {
		if entry.Name() == filepath.Base(w.Abs(path))+".toml" {
			return filepath.Join(path, entry.Name()), nil
		} else if filepath.Ext(entry.Name()) == ".toml" {
			specs = append(specs, filepath.Join(path, entry.Name()))
		}
	}
	switch len(specs) {
	case 0:
		return "", blame.Input.Errorf("%s is a folder with no spec (.toml) in it", path)
	case 1:
		return specs[0], nil
	}
	return "", blame.Input.Errorf("%s holds several specs: name one of %s", path, strings.Join(specs, ", "))
}
