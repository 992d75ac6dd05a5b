package main

import (
	"io/fs"
	"log"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/source"
	"kerf/internal/compile/source/outline"
)

// kernel is one of a corpus's, with the file to give kerf init.
type kernel struct {
	name, file string
	isLaunched bool // by that file
}

// listKernels finds each kernel once. For one in a header it takes a .cu file that launches it, or else one that
// includes it, or else the header. It adds the corpus's folders named include to the given ones.
func listKernels(root string, includes []string) ([]*kernel, []string) {
	var sources, headers []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "include":
			includes = append(slices.Clip(includes), path)
		case entry.IsDir(): // a folder may be named like a source
		case filepath.Ext(path) == ".cu":
			sources = append(sources, path)
		case filepath.Ext(path) == ".cuh":
			headers = append(headers, path)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	var kernels []*kernel
	byDefinition := map[[2]string]*kernel{}
	add := func(definedIn string, found kernel) {
		key := [2]string{filepath.Clean(definedIn), found.name}
		if known := byDefinition[key]; known == nil {
			byDefinition[key], kernels = &found, append(kernels, &found)
		} else if found.isLaunched && !known.isLaunched {
			*known = found
		}
	}
	for _, path := range append(sources, headers...) {
		tree, err := source.Load(workspace.Workspace{}, path, source.Search{Dirs: includes})
		if err != nil {
			log.Fatal(err)
		}
		program := outline.Read(tree, nil)
		for _, f := range program.Kernels(path) {
			if strings.HasPrefix(f.Head[0].File, root) {
				add(f.Head[0].File, kernel{f.FullName(), path, program.Launches(f) != nil})
			}
		}
		// Those that an #if hides count too.
		for _, name := range source.FromText(workspace.Workspace{}, path, strings.ReplaceAll(tree.Text, "#include", "#pragma"), source.Search{}).Kernels {
			if !slices.ContainsFunc(program.Kernels(path), func(f *outline.Function) bool { return f.FullName() == name }) {
				add(path, kernel{name: name, file: path})
			}
		}
	}
	return kernels, includes
}
