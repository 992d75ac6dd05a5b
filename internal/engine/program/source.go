package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/compile/source/outline"
	"kerf/internal/ptx"
	"kerf/internal/spec/dtype"

	"github.com/ianlancetaylor/demangle"
)

// findSource looks for the user's file that has a launch's kernel, and takes the parameters' names from it.
func (r *run) findSource(l *replay) (c code, found bool) {
	options := r.code.Compiler.Target().KernelOptions(r.options)
	var defines []string
	for _, option := range options {
		if macro, is := strings.CutPrefix(option, "-D"); is {
			defines = append(defines, macro)
		}
	}
	for _, path := range append(slices.Clone(r.Sources), fileOfKernel(l)) {
		if extension := filepath.Ext(path); extension != ".cu" && extension != ".cuh" {
			continue
		}
		tree, err := source.Load(r.workspace, path, source.SearchIn(options, r.kit().Includes))
		if err != nil {
			continue
		}
		for _, f := range outline.Read(tree, defines).Functions {
			if f.IsKernel() && f.Name == ptx.SourceName(l.Symbol) && len(f.Params) == len(l.params) {
				l.takeParams(f.Params)
				return code{source: r.workspace.Abs(path), kernel: sourceSpelling(l.Symbol), options: options, variable: sourceSpelling}, true
			}
		}
	}
	return c, false
}

func sourceSpelling(symbol string) string {
	return strings.ReplaceAll(demangle.Filter(symbol, demangle.NoParams), "(anonymous namespace)::", "")
}

// fileOfKernel returns the path that the kernel's line numbers give, or "".
func fileOfKernel(l *replay) string {
	image, _ := os.ReadFile(l.Image) // a replay says what is wrong with it
	_, text := compile.SplitCubin(image)
	module, err := ptx.Parse(text)
	if err != nil || module.Functions[l.Symbol] == nil {
		return ""
	}
	for _, in := range module.Functions[l.Symbol].Body {
		if in.Loc != nil && in.Loc.InlinedAt == nil && !ptx.IsLibraryFile(module.Files[in.Loc.File]) {
			return module.Files[in.Loc.File]
		}
	}
	return ""
}

// takeParams names the parameters. The name of an extern "C" kernel has no types in it, so plain ones come from here too.
func (r *replay) takeParams(declared []outline.Declarator) {
	for i, d := range declared {
		p := &r.params[i]
		p.name = d.Name
		var words []string
		for _, token := range d.Type {
			if !slices.Contains([]string{"const", "*", "__restrict__", "volatile"}, token.Text) {
				words = append(words, token.Text)
			}
		}
		name := strings.Join(words, " ")
		if _, known := dtype.Named(name); p.Type != "" || !known {
			continue
		}
		p.Type, p.Underlying = name, name
		if d.Type.Has("*") || d.Bound != nil {
			p.Type, p.Underlying, p.Pointee = name+"*", "", name
			if d.Type[0].Text == "const" {
				p.Type = "const " + p.Type
			}
		}
	}
	r.describeBuffers()
}

// Has says what a source has that decides whether it is a program or a bare kernel.
func Has(w workspace.Workspace, path string) (main, bareKernel bool) {
	tree, err := source.Load(w, path, source.Search{})
	if err != nil {
		return false, false // whoever reads it next says why
	}
	return tree.Main, slices.Contains(tree.Kernels, "kernel")
}
