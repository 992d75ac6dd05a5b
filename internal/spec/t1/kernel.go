package t1

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/spec"
	"kerf/internal/spec/document"
)

var dimensions = []string{"X", "Y", "Z"}

func (r *reader) kernel(n *document.Node) {
	if n == nil {
		return
	}
	if language := n.Get("Language"); language != nil && !strings.EqualFold(r.Text(language), "CUDA") {
		r.Fail(language.Pos, "the kernel is written in %s, and kerf runs only CUDA; --dry-run counts its space", r.Text(language))
	}
	if len(r.List(n.Get("Arguments"))) == 0 {
		r.Fail(n.Pos, "the file lists no Arguments, so there is nothing to call the kernel with: add them; --dry-run counts its space")
	}
	name, file, local := r.Need(n, n.Key, "KernelName"), r.Need(n, n.Key, "KernelFile"), r.Need(n, n.Key, "LocalSize")
	if r.Err != nil {
		return
	}
	for _, option := range r.List(n.Get("CompilerOptions")) {
		if option.Scalar != "" {
			r.Options = append(r.Options, verbatim(r.Text(option), option.Pos))
		}
	}
	var types []string
	for _, item := range r.List(n.Get("KernelTypeNames")) {
		types = append(types, r.Text(item))
	}
	if types != nil {
		name.Scalar = r.Text(name) + "<" + strings.Join(types, ", ") + ">"
	}
	block := r.sizes(local)
	grid := r.grid(n, block)
	l := spec.Launch{
		Kernel: r.KernelName(r.Spec, name), Source: verbatim(r.locate(r.Spec, r.Text(file)), file.Pos), Shared: r.formula(n.Get("SharedMemory")),
		Block: r.compose(local, "[%s]", strings.Join(block, ", ")), Grid: grid, ArgsPos: n.Get("Arguments").Pos,
	}
	l.Args = r.arguments(n)
	r.Launches = []spec.Launch{l}
	if r.Err == nil {
		r.Err = r.ResolveNames()
	}
	if r.Err == nil && n.Get("ProblemSize") != nil {
		r.implyMacros(l)
	}
}

func verbatim(text string, pos spec.Pos) spec.Template {
	return spec.Template{Text: []string{text}, Pos: pos}
}

// sizes returns the source of X, Y and Z.
func (r *reader) sizes(n *document.Node) []string {
	sizes := []string{"1", "1", "1"}
	r.Need(n, n.Key, "X")
	for i, dimension := range dimensions {
		if size := n.Get(dimension); size != nil {
			size.Key = n.Key + "." + dimension
			sizes[i] = r.formula(size).String()
		}
	}
	return sizes
}

// grid prefers ProblemSize, since files that have it were written for Kernel Tuner, which never reads their GlobalSize.
func (r *reader) grid(n *document.Node, block []string) spec.Expr {
	sizes, divisors := []string{"1", "1", "1"}, slices.Clone(block)
	from := n.Get("ProblemSize")
	if from == nil {
		from = r.Need(n, n.Key, "GlobalSize")
		if from == nil {
			return spec.Expr{}
		}
		sizes = r.sizes(from)
		if r.Choice(n.Get("GlobalSizeType"), "CUDA", "OpenCL", "Vulkan") != "OpenCL" {
			return r.compose(from, "[%s]", strings.Join(sizes, ", "))
		}
	} else if given := r.List(from); len(given) == 0 || len(given) > len(sizes) {
		r.Fail(from.Pos, "ProblemSize takes one to three sizes, not %d", len(given))
	} else {
		for i, size := range given {
			sizes[i] = r.formula(size).String()
			var factors []string
			for _, factor := range r.List(n.Get("GridDiv" + dimensions[i])) {
				factors = append(factors, "("+r.formula(factor).String()+")")
			}
			if factors != nil {
				divisors[i] = strings.Join(factors, " * ")
			}
		}
	}
	for i := range sizes {
		sizes[i] = fmt.Sprintf("ceil_div(%s, %s)", sizes[i], divisors[i])
	}
	return r.compose(from, "[%s]", strings.Join(sizes, ", "))
}

// implyMacros adds what Kernel Tuner defines beside the parameters.
func (r *reader) implyMacros(l spec.Launch) {
	imply := func(name string, pos spec.Pos, format string, args ...any) {
		if !slices.Contains(slices.Concat(r.ScalarNames(), r.BufferNames()), name) {
			value := r.compose(&document.Node{Key: name, Pos: pos}, format, args...)
			r.Imply(name, value)
		}
	}
	imply("kernel_tuner", l.Source.Pos, "1")
	for i, dimension := range dimensions {
		imply("block_size_"+strings.ToLower(dimension), l.Block.Pos, "%s[%d]", l.Block, i)
		imply("grid_size_"+strings.ToLower(dimension), l.Grid.Pos, "%s[%d]", l.Grid, i)
	}
}
