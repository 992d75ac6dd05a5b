package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
)

func (r *reader) launches(s *Spec, tables *node, source Template) (launches []Launch) {
	for _, n := range r.list(tables) {
		where := "[[" + n.key + "]]"
		keys := []string{"kernel", "grid", "block", "args", "shared", "carveout", "cluster", "cooperative", "when", "zero"}
		if n.key != "launch" {
			keys = append(keys, "source")
		}
		r.allow(n, where, keys...)
		l := Launch{
			Source:      source,
			Kernel:      r.kernelName(s, r.need(n, where, "kernel")),
			Grid:        r.expr(r.need(n, where, "grid")),
			Block:       r.expr(n.get("block")),
			Cluster:     r.expr(n.get("cluster")),
			Shared:      r.expr(n.get("shared")),
			Carveout:    r.expr(n.get("carveout")),
			Cooperative: r.expr(n.get("cooperative")),
			When:        r.expr(n.get("when")),
			ArgsPos:     n.pos,
		}
		if own := n.get("source"); own != nil {
			l.Source = r.template(own)
		} else if !source.Given() {
			r.fail(Pos{s.Path, 1}, `the spec needs source = "kernel.cu", above the first [table]`)
		}
		if args := n.get("args"); args != nil {
			l.ArgsPos = args.pos
			for _, arg := range r.list(args) {
				l.Args = append(l.Args, r.arg(s, arg))
			}
		}
		for _, buffer := range r.list(n.get("zero")) {
			l.Zero = append(l.Zero, r.choice(buffer, s.bufferNames()...))
		}
		launches = append(launches, l)
	}
	return launches
}

var holeOrName = regexp.MustCompile(`\{[^}]*\}|(::|\.)?\b[A-Za-z_]\w*`)

// kernelName also takes a template argument that lacks its braces, as in relu<VEC>.
func (r *reader) kernelName(s *Spec, n *node) Template {
	if n == nil {
		return Template{}
	}
	text := strings.TrimSpace(r.text(n))
	if at := strings.Index(text, "<"); at >= 0 && strings.Count(text[:at], "{") == strings.Count(text[:at], "}") {
		names := s.scalarNames()
		text = text[:at] + holeOrName.ReplaceAllStringFunc(text[at:], func(word string) string {
			if slices.Contains(names, word) {
				return "{" + word + "}"
			}
			return word
		})
	}
	return r.splitTemplate(n, text)
}

func (r *reader) arg(s *Spec, n *node) Arg {
	text, _ := n.scalar.(string)
	name, byPointer := strings.CutPrefix(strings.TrimSpace(text), "&")
	typeName := ""
	if t := n.get("type"); t != nil {
		typeName, _ = t.scalar.(string)
	}
	_, typed := dtype.Named(typeName)
	switch {
	case slices.ContainsFunc(s.TensorMaps, func(m TensorMap) bool { return m.Name == name }):
		return Arg{Pos: n.pos, TensorMap: name, ByPointer: byPointer}
	case byPointer:
		r.fail(n.pos, "args: & goes only before a tensor map; a buffer's name is already a pointer")
	case typed && len(n.items) == 2 && n.get("value") != nil:
		return Arg{Pos: n.pos, Value: r.expr(n.get("value")), Type: typeName}
	case n.kind == tableNode:
		return Arg{Pos: n.pos, Fields: r.fields(s, []Field{}, "", n)}
	case n.kind == listNode:
		r.fail(n.pos, "args: a list is no argument; write a struct or a vector as a table, such as { x = 1, y = 2 }")
	}
	return Arg{Pos: n.pos, Value: r.expr(n)}
}

// fields flattens nested tables and lists into paths.
func (r *reader) fields(s *Spec, fields []Field, path string, n *node) []Field {
	if n.kind == scalarNode {
		return append(fields, Field{strings.TrimPrefix(path, "."), r.arg(s, n)})
	}
	for i, item := range n.items {
		step := fmt.Sprintf("[%d]", i)
		if n.kind == tableNode {
			step = "." + item.key
			if !expr.IsName(item.key + "_") {
				r.fail(item.pos, "args: %q cannot be the name of a field", item.key)
			}
		}
		fields = r.fields(s, fields, path+step, item)
	}
	return fields
}
