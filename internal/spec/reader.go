package spec

import (
	"slices"
	"strings"

	"kerf/internal/base/suggest"
	"kerf/internal/spec/expr"
)

// reader takes typed values out of nodes. Its methods accept a nil node, for a
// key that is left out, and keep only the first error.
type reader struct{ err error }

func (r *reader) fail(pos Pos, format string, args ...any) {
	if r.err == nil {
		r.err = pos.Errorf(format, args...)
	}
}

// entries returns a table's entries.
func (r *reader) entries(n *node) []*node {
	if n == nil {
		return nil
	}
	if n.kind != tableNode {
		r.fail(n.pos, "%s must be a table, not %s", n.key, n.describe())
		return nil
	}
	return n.items
}

// allow fails for any other key than the known ones.
func (r *reader) allow(table *node, where string, known ...string) {
	for _, entry := range r.entries(table) {
		if slices.Contains(known, entry.key) {
			continue
		}
		hint := suggest.Hint(entry.key, known)
		if slices.Contains(topScalars, entry.key) && where != "the spec" {
			hint = ": move it above the first [table]"
		}
		r.fail(entry.pos, "%s has no key %s%s", where, entry.key, hint)
	}
}

func (r *reader) need(table *node, where, key string) *node {
	n := table.get(key)
	if n == nil {
		r.fail(table.pos, "%s needs %s", where, key)
	}
	return n
}

// list returns a list's items. One value counts as a list of one.
func (r *reader) list(n *node) []*node {
	switch {
	case n == nil:
		return nil
	case n.kind == listNode:
		return n.items
	}
	return []*node{n}
}

func (r *reader) text(n *node) string {
	if n == nil {
		return ""
	}
	text, ok := n.scalar.(string)
	if !ok {
		r.fail(n.pos, "%s must be a string, not %s", n.key, n.describe())
	} else if strings.TrimSpace(text) == "" {
		r.fail(n.pos, "%s is empty", n.key)
	} else if strings.ContainsRune(text, 0) {
		r.fail(n.pos, "%s holds a NUL character", n.key)
	}
	return text
}

func (r *reader) choice(n *node, known ...string) string {
	text := r.text(n)
	if n != nil && !slices.Contains(known, text) {
		r.fail(n.pos, "%s cannot be %q%s", n.key, text, suggest.Hint(text, known))
	}
	return text
}

func (r *reader) code(n *node) Code {
	if n == nil {
		return Code{}
	}
	if _, isNumber := expr.Float(n.scalar); isNumber {
		return Code{strings.NewReplacer("inf", "INFINITY", "nan", "NAN").Replace(expr.Text(n.scalar)), n.pos}
	}
	return Code{r.text(n), n.pos}
}

// expr reads a number, an expression in a string, or a list of either.
func (r *reader) expr(n *node) Expr {
	if n == nil {
		return Expr{}
	}
	return r.parse(n, r.source(n))
}

func (r *reader) source(n *node) string {
	if n.kind == tableNode {
		r.fail(n.pos, "%s must be a number or an expression, not a table", n.key)
	}
	if n.kind == listNode {
		items := make([]string, len(n.items))
		for i, item := range n.items {
			items[i] = r.parse(item, r.source(item)).String()
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if text, ok := n.scalar.(string); ok {
		return text
	}
	if text := expr.Repr(n.scalar); strings.HasSuffix(text, "inf") || text == "nan" {
		return "float('" + text + "')"
	}
	return expr.Repr(n.scalar)
}

func (r *reader) parse(n *node, source string) Expr {
	e, err := expr.Parse(source)
	if err != nil {
		r.fail(n.pos, "%s: in %s: %v", n.key, quote(source), err)
		e = expr.Constant(nil)
	}
	return Expr{e, n.pos, n.key}
}

// quote shows an expression in a message, cut short if it is long.
func quote(source string) string {
	const longest = 80
	if runes := []rune(source); len(runes) > longest {
		source = string(runes[:longest]) + "…"
	}
	return `"` + source + `"`
}

// literal reads a list of values, whose strings are not expressions.
func (r *reader) literal(n *node) expr.Value {
	if n.kind == tableNode {
		r.fail(n.pos, "%s must be a list of values, not a table", n.key)
	}
	if n.kind != listNode {
		return n.scalar
	}
	values := make([]expr.Value, len(n.items))
	for i, item := range n.items {
		values[i] = r.literal(item)
	}
	return values
}

func (r *reader) template(n *node) Template {
	if n == nil {
		return Template{}
	}
	return r.splitTemplate(n, r.text(n))
}

func (r *reader) splitTemplate(n *node, text string) Template {
	t := Template{Pos: n.pos}
	for {
		before, rest, opened := strings.Cut(text, "{")
		t.Text = append(t.Text, before)
		if !opened {
			return t
		}
		hole, after, closed := strings.Cut(rest, "}")
		if !closed {
			r.fail(n.pos, "%s: a { is not closed", n.key)
		}
		t.Holes, text = append(t.Holes, r.parse(n, hole)), after
	}
}
