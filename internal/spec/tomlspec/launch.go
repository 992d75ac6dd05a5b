package tomlspec

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/spec"
	"kerf/internal/spec/document"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
)

func (r *reader) launches(s *spec.Spec, tables *document.Node, source spec.Template) (launches []spec.Launch) {
	for _, n := range r.List(tables) {
		where := "[[" + n.Key + "]]"
		if function := n.Get("python"); function != nil && n.Key == "reference" {
			launches = append(launches, r.pythonReference(s, n))
			continue
		} else if function != nil {
			r.Fail(function.Pos, "python goes in a [[reference]], or in a [[variant]] beside its name")
		}
		keys := []string{"kernel", "grid", "block", "args", "shared", "carveout", "cluster", "cooperative", "when", "zero", "call"}
		if n.Key != "launch" {
			keys = append(keys, "source")
		}
		r.allow(n, where, keys...)
		if n.Get("call") == nil {
			r.Need(n, where, "kernel")
			r.Need(n, where, "grid")
		}
		l := spec.Launch{
			Source:      source,
			Call:        r.call(s, n),
			Kernel:      r.KernelName(s, n.Get("kernel")),
			Grid:        r.Expr(n.Get("grid")),
			Block:       r.Expr(n.Get("block")),
			Cluster:     r.Expr(n.Get("cluster")),
			Shared:      r.Expr(n.Get("shared")),
			Carveout:    r.Expr(n.Get("carveout")),
			Cooperative: r.Expr(n.Get("cooperative")),
			When:        r.Expr(n.Get("when")),
			ArgsPos:     n.Pos,
		}
		if own := n.Get("source"); own != nil {
			l.Source, l.OwnSource = r.Template(own), true
		} else if !source.Given() {
			r.Fail(spec.Pos{File: s.Path, Line: 1}, `the spec needs source = "kernel.cu", above the first [table]`)
		}
		if args := n.Get("args"); args != nil {
			l.ArgsPos = args.Pos
			for _, arg := range r.List(args) {
				l.Args = append(l.Args, r.arg(s, arg))
			}
		}
		for _, buffer := range r.List(n.Get("zero")) {
			l.Zero = append(l.Zero, r.Choice(buffer, s.BufferNames()...))
		}
		launches = append(launches, l)
	}
	return launches
}

func (r *reader) arg(s *spec.Spec, n *document.Node) spec.Arg {
	text, _ := n.Scalar.(string)
	name, byPointer := strings.CutPrefix(strings.TrimSpace(text), "&")
	typeName := ""
	if t := n.Get("type"); t != nil {
		typeName, _ = t.Scalar.(string)
	}
	_, typed := dtype.Named(typeName)
	switch {
	case slices.ContainsFunc(s.TensorMaps, func(m spec.TensorMap) bool { return m.Name == name }):
		return spec.Arg{Pos: n.Pos, TensorMap: name, ByPointer: byPointer}
	case byPointer:
		r.Fail(n.Pos, "args: & goes only before a tensor map; a buffer's name is already a pointer")
	case typed && len(n.Items) == 2 && n.Get("value") != nil:
		return spec.Arg{Pos: n.Pos, Value: r.Expr(n.Get("value")), Type: typeName}
	case n.Get("raw-bytes") != nil:
		return r.rawArg(s, n)
	case n.Kind == document.Table:
		return spec.Arg{Pos: n.Pos, Fields: r.fields(s, []spec.Field{}, "", n)}
	case n.Kind == document.List:
		r.Fail(n.Pos, "args: a list is no argument; write a struct or a vector as a table, such as { x = 1, y = 2 }")
	}
	return spec.Arg{Pos: n.Pos, Value: r.Expr(n)}
}

// rawArg reads a struct that is given as its bytes.
func (r *reader) rawArg(s *spec.Spec, n *document.Node) spec.Arg {
	raw, err := hex.DecodeString(strings.Join(strings.Fields(r.Text(n.Get("raw-bytes"))), ""))
	if err != nil || len(raw) == 0 {
		r.Fail(n.Pos, "args: raw-bytes takes two hexadecimal digits for each byte")
	}
	arg := spec.Arg{Pos: n.Pos, Raw: raw, Fields: []spec.Field{}}
	for _, item := range n.Items {
		digits, isPlace := strings.CutPrefix(item.Key, "at-")
		if offset, err := strconv.ParseUint(digits, 10, 16); isPlace && err == nil {
			arg.Fields = append(arg.Fields, spec.Field{Path: fmt.Sprint(offset), Arg: r.arg(s, item)})
		} else if item.Key != "raw-bytes" {
			r.Fail(item.Pos, "args: beside raw-bytes, a key is an offset such as at-16, and not %s", item.Key)
		}
	}
	return arg
}

// fields flattens nested tables and lists into paths.
func (r *reader) fields(s *spec.Spec, fields []spec.Field, path string, n *document.Node) []spec.Field {
	if n.Kind == document.Scalar {
		return append(fields, spec.Field{Path: strings.TrimPrefix(path, "."), Arg: r.arg(s, n)})
	}
	for i, item := range n.Items {
		step := fmt.Sprintf("[%d]", i)
		if n.Kind == document.Table {
			step = "." + item.Key
			if !expr.IsName(item.Key + "_") {
				r.Fail(item.Pos, "args: %q cannot be the name of a field", item.Key)
			}
		}
		fields = r.fields(s, fields, path+step, item)
	}
	return fields
}
