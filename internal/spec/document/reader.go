package document

import (
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/suggest"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
)

// Reader takes typed values out of nodes. Its methods accept a nil node, for a
// key that is left out, and keep only the first error.
type Reader struct{ Err error }

// Fail records an error at pos, unless there is one already.
func (r *Reader) Fail(pos spec.Pos, format string, args ...any) {
	if r.Err == nil {
		r.Err = pos.Errorf(format, args...)
	}
}

// Entries returns a table's entries.
func (r *Reader) Entries(n *Node) []*Node {
	if n == nil {
		return nil
	}
	if n.Kind != Table {
		r.Fail(n.Pos, "%s must be a table, not %s", n.Key, n.Describe())
		return nil
	}
	return n.Items
}

// Need returns a table's entry, and fails if it is missing. where names the table in the message.
func (r *Reader) Need(table *Node, where, key string) *Node {
	n := table.Get(key)
	if n == nil {
		r.Fail(table.Pos, "%s needs %s", where, key)
	}
	return n
}

// List returns a list's items. One value counts as a list of one.
func (r *Reader) List(n *Node) []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Text reads a string that is not empty.
func (r *Reader) Text(n *Node) string {
	if n == nil {
		return ""
	}
	text, ok := n.Scalar.(string)
	if !ok {
		r.Fail(n.Pos, "%s must be a string, not %s", n.Key, n.Describe())
	} else if strings.TrimSpace(text) == "" {
		r.Fail(n.Pos, "%s is empty", n.Key)
	} else if strings.ContainsRune(text, 0) {
		r.Fail(n.Pos, "%s holds a NUL character", n.Key)
	}
	return text
}

// Choice reads a string that must be one of the known ones.
func (r *Reader) Choice(n *Node, known ...string) string {
	text := r.Text(n)
	if n != nil && !slices.Contains(known, text) {
		r.Fail(n.Pos, "%s cannot be %q%s", n.Key, text, suggest.Hint(text, known))
	}
	return text
}

// Code reads CUDA C++, or a number.
func (r *Reader) Code(n *Node) spec.Code {
	if n == nil {
		return spec.Code{}
	}
	if _, isNumber := expr.Float(n.Scalar); isNumber {
		return spec.Code{Text: strings.NewReplacer("inf", "INFINITY", "nan", "NAN").Replace(expr.Text(n.Scalar)), Pos: n.Pos}
	}
	return spec.Code{Text: r.Text(n), Pos: n.Pos}
}

// Expr reads a number, an expression in a string, or a list of either.
func (r *Reader) Expr(n *Node) spec.Expr {
	if n == nil {
		return spec.Expr{}
	}
	return r.Parse(n, r.Source(n))
}

// Source returns the text of the expression that a number, a string or a list stands for.
func (r *Reader) Source(n *Node) string {
	if n.Kind == Table {
		r.Fail(n.Pos, "%s must be a number or an expression, not a table", n.Key)
	}
	if n.Kind == List {
		items := make([]string, len(n.Items))
		for i, item := range n.Items {
			items[i] = r.Parse(item, r.Source(item)).String()
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if text, ok := n.Scalar.(string); ok {
		return text
	}
	if text := expr.Repr(n.Scalar); strings.HasSuffix(text, "inf") || text == "nan" {
		return "float('" + text + "')"
	}
	return expr.Repr(n.Scalar)
}

// Parse parses an expression. Its errors name the key and the line of n.
func (r *Reader) Parse(n *Node, source string) spec.Expr {
	e, err := expr.Parse(source)
	if err != nil {
		r.Fail(n.Pos, "%s: in %s: %v", n.Key, spec.Quote(source), err)
		e = expr.Constant(nil)
	}
	return spec.Expr{Expr: e, Pos: n.Pos, Key: n.Key}
}

// Literal reads a list of values, whose strings are not expressions.
func (r *Reader) Literal(n *Node) expr.Value {
	if n.Kind == Table {
		r.Fail(n.Pos, "%s must be a list of values, not a table", n.Key)
	}
	if n.Kind != List {
		return n.Scalar
	}
	values := make([]expr.Value, len(n.Items))
	for i, item := range n.Items {
		values[i] = r.Literal(item)
	}
	return values
}

// Template reads a string with {expressions} in it.
func (r *Reader) Template(n *Node) spec.Template {
	if n == nil {
		return spec.Template{}
	}
	return r.SplitTemplate(n, r.Text(n))
}

// SplitTemplate is Template for text that was taken from n.
func (r *Reader) SplitTemplate(n *Node, text string) spec.Template {
	t := spec.Template{Pos: n.Pos}
	for {
		before, rest, opened := strings.Cut(text, "{")
		t.Text = append(t.Text, before)
		if !opened {
			return t
		}
		hole, after, closed := strings.Cut(rest, "}")
		if !closed {
			r.Fail(n.Pos, "%s: a { is not closed", n.Key)
		}
		t.Holes, text = append(t.Holes, r.Parse(n, hole)), after
	}
}

// Values reads a list, one number, or an expression that gives a list.
func (r *Reader) Values(n *Node) spec.Expr {
	if _, isExpr := n.Scalar.(string); isExpr {
		return r.Expr(n)
	}
	return spec.Expr{Expr: expr.Constant(r.Literal(n)), Pos: n.Pos, Key: n.Key}
}

var holeOrName = lazy.Regexp(`\{[^}]*\}|(::|\.)?\b[A-Za-z_]\w*`)

// KernelName is Template for a kernel's name. It also takes a template argument that lacks its braces, as in relu<VEC>.
func (r *Reader) KernelName(s *spec.Spec, n *Node) spec.Template {
	if n == nil {
		return spec.Template{}
	}
	text := strings.TrimSpace(r.Text(n))
	if at := strings.Index(text, "<"); at >= 0 && strings.Count(text[:at], "{") == strings.Count(text[:at], "}") {
		names := s.ScalarNames()
		text = text[:at] + holeOrName().ReplaceAllStringFunc(text[at:], func(word string) string {
			if slices.Contains(names, word) {
				return "{" + word + "}"
			}
			return word
		})
	}
	return r.SplitTemplate(n, text)
}

// Number reads a number. It returns otherwise for a key that is left out.
func (r *Reader) Number(n *Node, otherwise float64) float64 {
	if n == nil {
		return otherwise
	}
	x, ok := expr.Float(n.Scalar)
	if !ok {
		r.Fail(n.Pos, "%s must be a number, not %s", n.Key, n.Describe())
	}
	return x
}
