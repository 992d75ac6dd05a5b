package spec

import (
	"fmt"
	"slices"
	"strings"
)

var dimensions = []string{"X", "Y", "Z"}

func (r *t1Reader) kernel(n *node) {
	if n == nil {
		return
	}
	if language := n.get("Language"); language != nil && !strings.EqualFold(r.text(language), "CUDA") {
		r.fail(language.pos, "the kernel is written in %s, and kerf runs only CUDA; --dry-run counts its space", r.text(language))
	}
	if len(r.list(n.get("Arguments"))) == 0 {
		r.fail(n.pos, "the file lists no Arguments, so there is nothing to call the kernel with: add them; --dry-run counts its space")
	}
	name, file, local := r.need(n, n.key, "KernelName"), r.need(n, n.key, "KernelFile"), r.need(n, n.key, "LocalSize")
	if r.err != nil {
		return
	}
	for _, option := range r.list(n.get("CompilerOptions")) {
		if option.scalar != "" {
			r.Options = append(r.Options, verbatim(r.text(option), option.pos))
		}
	}
	var types []string
	for _, item := range r.list(n.get("KernelTypeNames")) {
		types = append(types, r.text(item))
	}
	if types != nil {
		name.scalar = r.text(name) + "<" + strings.Join(types, ", ") + ">"
	}
	block := r.sizes(local)
	grid := r.grid(n, block)
	l := Launch{
		Kernel: r.kernelName(r.Spec, name), Source: verbatim(r.locate(r.Spec, r.text(file)), file.pos), Shared: r.formula(n.get("SharedMemory")),
		Block: r.compose(local, "[%s]", strings.Join(block, ", ")), Grid: grid, ArgsPos: n.get("Arguments").pos,
	}
	l.Args = r.arguments(n)
	r.Launches = []Launch{l}
	if r.err == nil {
		r.resolveNames(r.Spec)
	}
	if r.err == nil && n.get("ProblemSize") != nil {
		r.implyMacros(l)
	}
}

func verbatim(text string, pos Pos) Template { return Template{Text: []string{text}, Pos: pos} }

// sizes returns the source of X, Y and Z.
func (r *t1Reader) sizes(n *node) []string {
	sizes := []string{"1", "1", "1"}
	r.need(n, n.key, "X")
	for i, dimension := range dimensions {
		if size := n.get(dimension); size != nil {
			size.key = n.key + "." + dimension
			sizes[i] = r.formula(size).String()
		}
	}
	return sizes
}

// grid prefers ProblemSize, since files that have it were written for Kernel Tuner, which never reads their GlobalSize.
func (r *t1Reader) grid(n *node, block []string) Expr {
	sizes, divisors := []string{"1", "1", "1"}, slices.Clone(block)
	from := n.get("ProblemSize")
	if from == nil {
		from = r.need(n, n.key, "GlobalSize")
		if from == nil {
			return Expr{}
		}
		sizes = r.sizes(from)
		if r.choice(n.get("GlobalSizeType"), "CUDA", "OpenCL", "Vulkan") != "OpenCL" {
			return r.compose(from, "[%s]", strings.Join(sizes, ", "))
		}
	} else if given := r.list(from); len(given) == 0 || len(given) > len(sizes) {
		r.fail(from.pos, "ProblemSize takes one to three sizes, not %d", len(given))
	} else {
		for i, size := range given {
			sizes[i] = r.formula(size).String()
			var factors []string
			for _, factor := range r.list(n.get("GridDiv" + dimensions[i])) {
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
func (r *t1Reader) implyMacros(l Launch) {
	imply := func(name string, pos Pos, format string, args ...any) {
		if !slices.Contains(slices.Concat(r.scalarNames(), r.bufferNames()), name) {
			value := r.compose(&node{key: name, pos: pos}, format, args...)
			r.Lets, r.Implied = append(r.Lets, Let{name, value}), append(r.Implied, name)
			r.needs[name] = value.Names()
		}
	}
	imply("kernel_tuner", l.Source.Pos, "1")
	for i, dimension := range dimensions {
		imply("block_size_"+strings.ToLower(dimension), l.Block.Pos, "%s[%d]", l.Block, i)
		imply("grid_size_"+strings.ToLower(dimension), l.Grid.Pos, "%s[%d]", l.Grid, i)
	}
}
