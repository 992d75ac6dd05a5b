package spec

import (
	"regexp"
	"slices"
	"strings"
)

var (
	distributionCall = regexp.MustCompile(`(?s)^\s*(uniform|normal|integers)\s*\((.*)\)\s*$`)
	distributions    = map[string]Distribution{"uniform": Uniform, "normal": Normal, "integers": Integers}
)

func (r *reader) buffer(n *node) Buffer {
	where := "buffer " + n.key
	r.allow(n, where, "type", "size", "fill", "each", "file", "expect", "expect_file", "where", "rtol", "atol", "symbol", "align", "role")
	b := Buffer{
		Name:       n.key,
		Pos:        n.pos,
		Type:       r.template(r.need(n, where, "type")),
		Size:       r.expr(n.get("size")),
		Each:       r.code(n.get("each")),
		File:       r.template(n.get("file")),
		Expect:     r.code(n.get("expect")),
		ExpectFile: r.template(n.get("expect_file")),
		Where:      r.code(n.get("where")),
		RTol:       r.expr(n.get("rtol")),
		ATol:       r.expr(n.get("atol")),
		Symbol:     r.text(n.get("symbol")),
		Align:      r.expr(n.get("align")),
		Role:       Role(r.choice(n.get("role"), string(In), string(Out), string(InOut), string(Scratch), string(State))),
	}
	b.Distribution, b.Fill = r.fill(n.get("fill"))
	given := func(keys ...string) []string {
		return slices.DeleteFunc(keys, func(key string) bool { return n.get(key) == nil })
	}
	content, answer := given("fill", "each", "file"), given("expect", "expect_file")
	switch {
	case len(content) > 1:
		r.fail(n.pos, "%s has both %s and %s: keep one", where, content[0], content[1])
	case len(answer) > 1:
		r.fail(n.pos, "%s has both expect and expect_file: keep one", where)
	case len(given("size", "file", "expect_file")) == 0:
		r.fail(n.pos, "%s needs size, or a file to take it from", where)
	case len(answer) > 0 && b.Role != "" && b.Role != Out && b.Role != InOut:
		r.fail(n.pos, "%s has %s, but role %q is never checked against it: drop one", where, answer[0], b.Role)
	}
	return b
}

func (r *reader) fill(n *node) (Distribution, Expr) {
	if n == nil {
		return NoFill, Expr{}
	}
	text, _ := n.scalar.(string)
	if call := distributionCall.FindStringSubmatch(text); call != nil {
		return distributions[call[1]], r.parse(n, "["+call[2]+"]")
	}
	healthy := r.err == nil
	constant := r.expr(n)
	if healthy && r.err != nil && strings.Contains(r.err.Error(), "no function") || n.kind == listNode || distributions[text] != NoFill {
		r.err = n.pos.Errorf("fill must be a number, uniform(a, b), normal(mean, deviation) or integers(a, b); each takes CUDA C++")
	}
	return Constant, constant
}

func (r *reader) tensorMap(n *node) TensorMap {
	where := "tensor map " + n.key
	r.allow(n, where, "buffer", "dims", "strides", "box", "swizzle")
	m := TensorMap{
		Name:    n.key,
		Buffer:  r.expr(r.need(n, where, "buffer")),
		Dims:    r.expr(r.need(n, where, "dims")),
		Strides: r.expr(n.get("strides")),
		Box:     r.expr(r.need(n, where, "box")),
	}
	if swizzle := n.get("swizzle"); swizzle != nil {
		// The driver's own spellings work too.
		named := map[string]string{"none": "0", "32B": "32", "64B": "64", "128B": "128"}
		if text, _ := swizzle.scalar.(string); named[text] != "" {
			swizzle.scalar = named[text]
		}
		m.Swizzle = r.expr(swizzle)
	}
	return m
}
