package compile

import (
	"path/filepath"
	"slices"

	"kerf/internal/base/textfile"
	"kerf/internal/compile/cpp"
	"kerf/internal/compile/library"
	"kerf/internal/compile/source"
	"kerf/internal/compile/toolkit"
)

// includeSearch finds the user's headers where nvcc would, and records each place that it tries.
type includeSearch struct {
	tree    *source.Tree
	kit     *toolkit.Toolkit
	dirs    []string
	lookups *Lookups
}

func (s *includeSearch) Open(include cpp.Include) (*cpp.File, error) {
	if filepath.IsAbs(include.Name) {
		return s.read(include.Name)
	}
	l := library.Of(include.Name)
	dirs := s.dirs
	if include.Quoted {
		dirs = slices.Concat([]string{filepath.Dir(include.From)}, dirs)
	}
	for _, dir := range dirs {
		// Not Join, which would undo "link/.." without asking the file system.
		path := dir + "/" + include.Name
		if !s.exists(path) {
			continue
		}
		if s.isToolkit(dir) || l != nil && s.exists(dir+"/"+l.Marker) {
			return nil, nil
		}
		return s.read(path)
	}
	return nil, nil
}

func (s *includeSearch) exists(path string) bool {
	_, given := s.tree.Workspace.Given(path)
	return given || s.lookups.States.AddPath(path)
}

func (s *includeSearch) read(path string) (*cpp.File, error) {
	w := s.tree.Workspace
	// A header that the request gives is in the cache's key only if the tree has it.
	_, given := w.Given(path)
	if !given {
		s.lookups.addHeader(path)
	} else if !slices.ContainsFunc(s.tree.Files(), func(known string) bool { return w.Abs(known) == w.Abs(path) }) {
		s.lookups.Headers = append(s.lookups.Headers, path)
	}
	id, err := filepath.EvalSymlinks(path)
	if err != nil {
		id = w.Abs(path)
	}
	text, err := textfile.Read(w, path)
	return &cpp.File{Path: path, ID: id, Text: text}, err
}

func (s *includeSearch) InToolkit(name string) bool {
	return s.kit.Header(name) != "" || slices.ContainsFunc(s.dirs, func(dir string) bool { return s.exists(dir+"/"+name) && s.isToolkit(dir) })
}

func (s *includeSearch) isToolkit(dir string) bool {
	return s.exists(dir+"/cuda_runtime_api.h") || s.exists(dir+"/cuda/std/type_traits")
}

func (s *includeSearch) StandIn(name string) string { return standInMacros(name) }
