package starter

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/suggest"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/compile/source/outline"
)

// kernel is what the source says of one.
type kernel struct {
	*outline.Function
	program *outline.Program
	reach   []*outline.Function
	others  []string
	// askedTemplate has the arguments after the name in the request.
	askedTemplate []outline.Code

	request  Request
	tree     *source.Tree
	compiler *compile.Compiler
	options  []string // with absolute paths
	defined  []string // by -D
	// undefined lists the macros that the compiler has been found to miss.
	undefined []string
}

func readKernel(r Request, compiler *compile.Compiler) (k *kernel, err error) {
	k = &kernel{request: r, compiler: compiler}
	for _, option := range r.Options {
		if dir, isFolder := strings.CutPrefix(option, "-I"); !isFolder {
			k.defined = append(k.defined, strings.TrimPrefix(option, "-D"))
		} else if !filepath.IsAbs(dir) {
			option = "-I" + r.Workspace.Abs(filepath.Join(filepath.Dir(r.Spec), dir))
		}
		k.options = append(k.options, option)
	}
	k.tree, err = source.Load(r.Workspace, r.Source, source.SearchIn(k.options, compiler.Toolkit().Includes))
	if err != nil {
		return nil, blame.Input.Errorf("%w", err)
	} else if k.tree.Kind != source.CUDA {
		return nil, blame.Input.Errorf("%s has no types or names to go by: kerf init takes CUDA C++", r.Source)
	}
	k.program = outline.Read(k.tree, k.defined)
	return k, k.choose(k.program.Kernels(r.Source))
}

// choose takes the kernel that the request names, with or without its namespaces.
func (k *kernel) choose(kernels []*outline.Function) error {
	r := k.request
	name, arguments, hasArguments := strings.Cut(r.Kernel, "<")
	r.Kernel = strings.TrimSpace(name)
	arguments, isClosed := strings.CutSuffix(strings.TrimSpace(arguments), ">")
	if hasArguments && !isClosed {
		return blame.Input.Errorf("--kernel %s: the template's arguments have no closing >", k.request.Kernel)
	}
	k.askedTemplate = outline.Lex(arguments).Split()
	var names []string
	for _, f := range kernels {
		names = append(names, f.FullName())
	}
	at := slices.Index(names, r.Kernel)
	if at < 0 {
		at = slices.IndexFunc(names, func(name string) bool { return r.Kernel == "" || strings.HasSuffix(name, "::"+r.Kernel) })
	}
	switch hidden := slices.IndexFunc(k.tree.Kernels, func(name string) bool { return r.Kernel == "" || name == r.Kernel }); {
	case at >= 0:
	case hidden >= 0:
		return blame.Input.Errorf("%s only declares %s, or an #if leaves it out: -D NAME defines a macro", r.Source, k.tree.Kernels[hidden])
	case names == nil:
		return blame.Input.Errorf("%s has no __global__ function", r.Source)
	default:
		return blame.Input.Errorf("%s has no kernel %s%s; it has %s", r.Source, r.Kernel, suggest.Hint(r.Kernel, names), strings.Join(names, ", "))
	}
	k.Function, k.others, k.reach = kernels[at], slices.Delete(names, at, at+1), k.program.Reach(kernels[at])
	isVariadic := slices.ContainsFunc(k.Template, func(p outline.Declarator) bool { return p.Type.Has("...") })
	if len(k.askedTemplate) > len(k.Template) && !isVariadic {
		return blame.Input.Errorf("--kernel %s: %s takes %s", k.request.Kernel, k.FullName(), human.Of(len(k.Template), "template argument"))
	}
	return nil
}

// uses reports whether the kernel, or a function that it may call, has these tokens in a row.
func (k *kernel) uses(tokens ...string) bool {
	return slices.ContainsFunc(k.reach, func(f *outline.Function) bool { return f.Body.Has(tokens...) })
}

// seesConstant reports whether device code uses a macro or a global constant.
func (k *kernel) seesConstant(name string) bool {
	isIt := func(t outline.Token) bool { return cmp.Or(t.Macro, t.Text) == name }
	isParam := slices.ContainsFunc(k.Params, func(p outline.Declarator) bool { return p.Name == name })
	return !isParam && slices.ContainsFunc(k.reach, func(f *outline.Function) bool {
		return slices.ContainsFunc(f.Body, isIt) || slices.ContainsFunc(f.Head, isIt)
	})
}

// axes is how many of x, y and z the kernel asks about.
func (k *kernel) axes() int {
	for i, axis := range []string{"z", "y"} {
		if k.uses("threadIdx", ".", axis) || k.uses("blockIdx", ".", axis) {
			return 3 - i
		}
	}
	return 1
}

func (k *kernel) usesDynamicShared() bool {
	declares := func(code outline.Code) bool {
		for i := range code {
			if code.At(i) == "extern" && code[i:].Until().Has("__shared__") || code.At(i) == "__shared__" && code.At(i+1) == "extern" {
				return true
			}
		}
		return false
	}
	// A class's operator may declare it too, and no call names that.
	return declares(k.program.Globals) || slices.ContainsFunc(k.program.Functions, func(f *outline.Function) bool {
		return (!f.IsKernel() || f == k.Function) && declares(f.Body)
	})
}

// fromSpec returns a path as the spec's folder sees it.
func (k *kernel) fromSpec(path string) string {
	w := k.request.Workspace
	relative, err := filepath.Rel(w.Abs(filepath.Dir(k.request.Spec)), w.Abs(path))
	if err != nil {
		return path
	}
	return relative
}
