package overwrite

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/source"
	"kerf/internal/result"
	"kerf/internal/spec/load"
)

// SourceFiles lists a source with its headers, as far as they can be read.
func SourceFiles(w workspace.Workspace, path string, options []string) []string {
	tree, err := source.Load(w, path, source.SearchIn(options, nil))
	if err != nil {
		return []string{path}
	}
	return tree.Files()
}

// filesBehind lists the files that f's results would rest on if its spec were the one at specPath:
// that spec, its sources, their headers and its data. It needs no compiler, and passes over what it cannot read.
func filesBehind(w workspace.Workspace, f *result.File, specPath string) []string {
	files := map[string]bool{specPath: true}
	names := slices.Collect(maps.Keys(f.Inputs))
	if f.Shard != nil {
		names = slices.AppendSeq(names, maps.Keys(f.Shard.Files))
	}
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(specPath), name)
		}
		files[name] = true
	}

	scanned := map[string]bool{}
	addSource := func(path string, options []string) {
		key := fmt.Sprintf("%q %q", path, options)
		if scanned[key] {
			return
		}
		scanned[key] = true
		for _, file := range SourceFiles(w, path, options) {
			files[file] = true
		}
	}
	s, err := load.Spec(w, specPath)
	if err != nil {
		addSource(specPath, nil) // a bare kernel is its own spec
		return slices.Sorted(maps.Keys(files))
	}
	planned, vary := map[string]bool{}, s.FilesVary()
	for _, r := range f.Results {
		if planned[r.Variant] && !vary {
			continue
		}
		plan, err := s.Plan(f.Device, r.Problem, r.Params)
		if err != nil {
			continue
		}
		planned[r.Variant] = true
		for _, launch := range slices.Concat(plan.Setup, plan.Launches, plan.Reference) {
			addSource(launch.Source, launch.Options)
		}
		for _, b := range plan.Buffers {
			files[b.File.Path], files[b.ExpectFile.Path] = true, true
		}
	}
	return slices.Sorted(maps.Keys(files))
}
