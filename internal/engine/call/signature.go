// Package call serves a program that calls kernels as functions: it names their parameters,
// picks a tuned configuration for the arguments, and lays out the launches for that program to make.
package call

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/base/suggest"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/source"
	"kerf/internal/compile/source/outline"
	"kerf/internal/ptx"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/function"
)

// Signature is what a kernel's declaration says, before anything is compiled.
type Signature struct {
	// Kernel is the name that was asked for, or else that of the source's only kernel.
	Kernel string `json:"kernel"`
	// Parameters is nil where the source does not show them, as in a cubin.
	Parameters []function.Parameter `json:"parameters"`
}

// ReadSignature takes a kernel's name with or without its template arguments, or "". Errors are placed at pos.
func ReadSignature(w workspace.Workspace, path, kernel string, options []string, pos spec.Pos) (*Signature, error) {
	words := spec.CompilerWords(w, slices.DeleteFunc(options, func(option string) bool { return strings.Contains(option, "{") }))
	tree, err := source.Load(w, path, source.SearchIn(words, nil))
	if err != nil {
		return nil, pos.Errorf("%w", err)
	}
	declared := declarations(tree, words)
	var names []string
	for _, d := range declared {
		names = append(names, d.Kernel)
	}
	if kernel == "" && len(names) != 1 {
		return nil, pos.Errorf("name the kernel: %s has %s%s", path, human.Of(len(names), "kernel"), strings.TrimSuffix(": "+human.List(names), ": "))
	} else if kernel == "" {
		kernel = names[0]
	}
	bare, _, _ := strings.Cut(strings.TrimPrefix(kernel, "::"), "<")
	if at := slices.Index(names, strings.TrimSpace(bare)); at >= 0 {
		return &Signature{kernel, declared[at].Parameters}, nil
	} else if tree.Kind == source.CUDA && len(names) > 0 && !tree.Mentions(bare[strings.LastIndex(bare, ":")+1:]) && !strings.Contains(bare, "{") && !strings.Contains(tree.Text, "##") {
		return nil, pos.Errorf("%s has no kernel %s%s", path, bare, suggest.Hint(bare, names))
	}
	return &Signature{Kernel: kernel}, nil
}

func declarations(tree *source.Tree, options []string) (all []Signature) {
	switch tree.Kind {
	case source.PTX:
		if module, err := ptx.Parse([]byte(tree.Text)); err == nil { // the assembler says what is wrong with it
			for name, f := range module.Functions {
				if f.Entry {
					all = append(all, Signature{Kernel: name})
				}
			}
		}
		slices.SortFunc(all, func(a, b Signature) int { return strings.Compare(a.Kernel, b.Kernel) })
	case source.CUDA:
		var defines []string
		for _, option := range options {
			if macro, is := strings.CutPrefix(option, "-D"); is {
				defines = append(defines, macro)
			}
		}
		for _, f := range outline.Read(tree, defines).Kernels(tree.Path) {
			all = append(all, Signature{f.FullName(), parametersOf(f)})
		}
	}
	return all
}

func parametersOf(f *outline.Function) []function.Parameter {
	parameters := []function.Parameter{}
	for i, d := range f.Params {
		p := function.Parameter{Name: d.Name, Declared: d.Name, Writable: true}
		if p.Name == "" {
			p.Name = fmt.Sprint("arg", i+1)
		} else if !expr.IsName(p.Name) || slices.Contains(pythonKeywords, p.Name) {
			p.Name += "_"
		}
		if star := d.Type.Index("*"); star >= 0 {
			p.Writable = !d.Type[:star].Has("const")
		} else if d.Bound != nil {
			p.Writable = !d.Type.Has("const")
		}
		parameters = append(parameters, p)
	}
	return parameters
}

// pythonKeywords are those that C++ allows as names, and that expressions lack.
var pythonKeywords = strings.Fields("as async await def del elif except finally from global import is lambda nonlocal pass raise with yield")
