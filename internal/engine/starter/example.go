package starter

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/examples"
	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/base/suggest"
	"kerf/internal/base/workspace"
)

// ExampleNames lists the built-in examples.
func ExampleNames() (names []string) {
	entries, _ := examples.Files.ReadDir(".")
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// RefuseExisting is an error if there is anything at path, unless force is set.
func RefuseExisting(w workspace.Workspace, path string, force bool) error {
	if _, err := os.Lstat(w.Locate(path)); err == nil && !force {
		return blame.Input.Errorf("%s exists: name another place with --out, or overwrite it with --force", path)
	}
	return nil
}

// WriteExample writes an example's files into dir. It returns their paths, and the command to try first.
func WriteExample(w workspace.Workspace, name, dir string, force bool) (written []string, next string, err error) {
	if names := ExampleNames(); !slices.Contains(names, name) {
		return nil, "", blame.Input.Errorf("there is no example %q%s; there are %s", name, suggest.Hint(name, names), strings.Join(names, ", "))
	}
	entries, _ := examples.Files.ReadDir(name)
	for _, entry := range entries {
		written = append(written, filepath.Join(dir, entry.Name()))
		if err := RefuseExisting(w, written[len(written)-1], force); err != nil {
			return nil, "", err
		}
	}
	if err := os.MkdirAll(w.Locate(dir), 0o777); err != nil {
		return nil, "", fmt.Errorf("making the example's folder: %w", err)
	}
	for i, entry := range entries {
		data, _ := fs.ReadFile(examples.Files, name+"/"+entry.Name())
		if err := outfile.Write(w, written[i], data); err != nil {
			return nil, "", err
		}
	}
	if own := filepath.Join(dir, name+".toml"); slices.Contains(written, own) {
		return written, "kerf tune " + own, nil
	}
	if at := slices.IndexFunc(written, func(path string) bool { return filepath.Ext(path) == ".toml" }); at >= 0 {
		return written, "kerf diagnose " + written[at], nil
	}
	return written, "kerf run " + written[0], nil
}
