package tomlspec

import (
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/spec"
	"kerf/internal/spec/document"
)

var (
	distributionCall = lazy.Regexp(`(?s)^\s*(uniform|normal|integers)\s*\((.*)\)\s*$`)
	distributions    = map[string]spec.Distribution{"uniform": spec.Uniform, "normal": spec.Normal, "integers": spec.Integers}
)

func (r *reader) buffer(n *document.Node) spec.Buffer {
	where := "buffer " + n.Key
	r.allow(n, where, "type", "size", "shape", "fill", "each", "file", "expect", "expect_file", "where", "rtol", "atol", "symbol", "align", "role", "address", "holds_pointers")
	b := spec.Buffer{
		Name:          n.Key,
		Pos:           n.Pos,
		Type:          r.Template(r.Need(n, where, "type")),
		Size:          r.Expr(n.Get("size")),
		Each:          r.Code(n.Get("each")),
		File:          r.Template(n.Get("file")),
		Expect:        r.Code(n.Get("expect")),
		ExpectFile:    r.Template(n.Get("expect_file")),
		Where:         r.Code(n.Get("where")),
		RTol:          r.Expr(n.Get("rtol")),
		ATol:          r.Expr(n.Get("atol")),
		Symbol:        r.Text(n.Get("symbol")),
		Align:         r.Expr(n.Get("align")),
		Address:       r.Expr(n.Get("address")),
		HoldsPointers: r.Expr(n.Get("holds_pointers")),
		Role:          spec.Role(r.Choice(n.Get("role"), string(spec.In), string(spec.Out), string(spec.InOut), string(spec.Scratch), string(spec.State))),
	}
	b.Distribution, b.Fill = r.fill(n.Get("fill"))
	for _, size := range r.List(n.Get("shape")) {
		b.Shape = append(b.Shape, r.Expr(size))
	}
	given := func(keys ...string) []string {
		return slices.DeleteFunc(keys, func(key string) bool { return n.Get(key) == nil })
	}
	content, answer := given("fill", "each", "file"), given("expect", "expect_file")
	switch {
	case len(content) > 1:
		r.Fail(n.Pos, "%s has both %s and %s: keep one", where, content[0], content[1])
	case len(answer) > 1:
		r.Fail(n.Pos, "%s has both expect and expect_file: keep one", where)
	case len(given("size", "file", "expect_file")) == 0 && b.Shape == nil:
		r.Fail(n.Pos, "%s needs size or shape, or a file to take it from", where)
	case len(answer) > 0 && b.Role != "" && b.Role != spec.Out && b.Role != spec.InOut:
		r.Fail(n.Pos, "%s has %s, but role %q is never checked against it: drop one", where, answer[0], b.Role)
	}
	return b
}

func (r *reader) fill(n *document.Node) (spec.Distribution, spec.Expr) {
	if n == nil {
		return spec.NoFill, spec.Expr{}
	}
	text, _ := n.Scalar.(string)
	if call := distributionCall().FindStringSubmatch(text); call != nil {
		return distributions[call[1]], r.Parse(n, "["+call[2]+"]")
	}
	healthy := r.Err == nil
	constant := r.Expr(n)
	if healthy && r.Err != nil && strings.Contains(r.Err.Error(), "no function") || n.Kind == document.List || distributions[text] != spec.NoFill {
		r.Err = n.Pos.Errorf("fill must be a number, uniform(a, b), normal(mean, deviation) or integers(a, b); each takes CUDA C++")
	}
	return spec.Constant, constant
}

func (r *reader) tensorMaps(table *document.Node) (maps []spec.TensorMap) {
	for _, n := range r.Entries(table) {
		where := "tensor map " + n.Key
		r.allow(n, where, "buffer", "dims", "strides", "box", "swizzle", "l2_promotion")
		maps = append(maps, spec.TensorMap{
			Name:        n.Key,
			Buffer:      r.Expr(r.Need(n, where, "buffer")),
			Dims:        r.Expr(r.Need(n, where, "dims")),
			Strides:     r.Expr(n.Get("strides")),
			Box:         r.Expr(r.Need(n, where, "box")),
			Swizzle:     r.byteCount(n.Get("swizzle")),
			L2Promotion: r.byteCount(n.Get("l2_promotion")),
		})
	}
	return maps
}

// byteCount reads an expression, or the driver's own spelling of a size.
func (r *reader) byteCount(n *document.Node) spec.Expr {
	if n == nil {
		return spec.Expr{}
	}
	named := map[string]string{"none": "0", "32B": "32", "64B": "64", "128B": "128", "256B": "256"}
	if text, _ := n.Scalar.(string); named[text] != "" {
		return r.Parse(n, named[text])
	}
	return r.Expr(n)
}
