package tomlspec

import (
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/spec"
	"kerf/internal/spec/document"
	"kerf/internal/spec/expr"
)

// call reads a launch's host code, if it has any.
func (r *reader) call(s *spec.Spec, launch *document.Node) spec.Template {
	n := launch.Get("call")
	if n == nil {
		return spec.Template{}
	}
	for _, entry := range launch.Items {
		if !slices.Contains([]string{"call", "source", "when", "zero"}, entry.Key) {
			r.Fail(entry.Pos, "a launch with call has no %s: the host code decides that", entry.Key)
		}
	}
	return r.statements(s, n)
}

// hostCode reads the keys that serve the calls.
func (r *reader) hostCode(s *spec.Spec, root *document.Node) {
	if n := root.Get("prepare"); n != nil {
		s.Prepare = r.statements(s, n)
	}
	for _, n := range r.List(root.Get("link")) {
		s.Link = append(s.Link, strings.TrimPrefix(r.Text(n), "-l"))
	}
	for _, key := range []string{"prepare", "link"} {
		if n := root.Get(key); n != nil && r.Err == nil && s.FirstCall() == nil {
			r.Fail(n.Pos, "%s is for host code, and no launch has a call", key)
		}
	}
}

// tightBraces matches what may be a hole. Other braces, and those with a space just inside, are C++'s own.
var tightBraces = lazy.Regexp(`\{([^\s{};](?:[^{};\n]*[^\s{};])?)\}`)

// statements reads C++ in which an expression of the spec's own scalars, between braces, is a hole.
func (r *reader) statements(s *spec.Spec, n *document.Node) spec.Template {
	text, t, done := r.Text(n), spec.Template{Pos: n.Pos}, 0
	if strings.TrimSpace(text) == "" {
		r.Fail(n.Pos, "%s is empty: it takes C++ statements", n.Key)
	}
	isForeign := func(name string) bool {
		return !slices.Contains(s.ScalarNames(), name) && name != s.Selector && !strings.HasPrefix(name, "device.")
	}
	for _, m := range tightBraces().FindAllStringSubmatchIndex(text, -1) {
		inside := text[m[2]:m[3]]
		e, err := expr.Parse(inside)
		if err != nil || len(e.Names()) == 0 || slices.ContainsFunc(e.Names(), isForeign) || hasOuterComma(inside) {
			continue
		}
		t.Text, t.Holes, done = append(t.Text, text[done:m[0]]), append(t.Holes, r.Parse(n, inside)), m[1]
	}
	t.Text = append(t.Text, text[done:])
	return t
}

// hasOuterComma tells an initializer list, such as {n, m}, from an expression, such as {min(n, m)}.
func hasOuterComma(text string) bool {
	depth := 0
	return strings.ContainsFunc(text, func(c rune) bool {
		switch c {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return c == ',' && depth == 0
	})
}
