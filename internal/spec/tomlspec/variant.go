package tomlspec

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"kerf/internal/spec"
	"kerf/internal/spec/document"
)

// variants reads the [[variant]] tables, once the spec has all that they share.
func (r *reader) variants(s *spec.Spec, root *document.Node) {
	tables := r.List(root.Get("variant"))
	if len(tables) == 0 {
		r.Fail(root.Get("variant").Pos, "variant is an empty list")
	}
	var variants []*spec.Variant
	for _, n := range tables {
		v := r.variant(n)
		if slices.ContainsFunc(variants, func(other *spec.Variant) bool { return other.Name == v.Name }) {
			r.Fail(v.Pos, "there are two variants called %s", v.Name)
		}
		variants = append(variants, v)
	}
	if r.Err != nil {
		return
	}
	s.UseVariants(variants)
	r.checkSharedLaunches(root.Get("launch"), tables)
	for i, v := range variants {
		n, version := tables[i], s.With(v)
		if v.IsPython {
			v.Launches = []spec.Launch{r.python(version, n, "name", "params", "require", "let", "buffers")}
			continue
		}
		source := cmp.Or(n.Get("source"), root.Get("source"))
		if source == nil {
			r.Fail(v.Pos, "variant %s needs source, since the spec has none", v.Name)
		}
		v.Launches = r.launches(version, cmp.Or(n.Get("launch"), root.Get("launch")), r.Template(source))
		if len(v.Launches) == 0 {
			r.Fail(v.Pos, "variant %s needs a launch with kernel, grid, block and args", v.Name)
		}
		v.Defines = r.defines(n.Get("defines"), version)
	}
}

// variant reads all but the launches and the defines, which need the names.
func (r *reader) variant(n *document.Node) *spec.Variant {
	if n.Kind != document.Table {
		r.Fail(n.Pos, "variant must be a table with a name, not %s: write [[variant]]", n.Describe())
	}
	v := &spec.Variant{Name: r.Text(r.Need(n, "[[variant]]", "name")), Pos: n.Pos, IsPython: n.Get("python") != nil}
	if v.Name != strings.TrimSpace(v.Name) || strings.ContainsFunc(v.Name, unicode.IsControl) {
		r.Fail(n.Get("name").Pos, "%q cannot name a variant: write one line, with no spaces around it", v.Name)
	}
	own := []string{"name", "source", "params", "require", "let", "options", "defines", "buffers", "tensor_maps", "launch", "python"}
	if v.IsPython {
		own = append(own, "outputs")
	}
	for _, key := range []string{"kernel", "grid", "block", "args", "call"} {
		if misplaced := n.Get(key); misplaced != nil {
			r.Fail(misplaced.Pos, "variant %s has no key %s: put it under [[variant.launch]]", v.Name, key)
		}
	}
	r.allow(n, "variant "+v.Name, own...)
	v.Params, v.Require, v.Lets = r.axes(n.Get("params")), r.require(n.Get("require")), r.lets(n.Get("let"))
	v.Options, v.TensorMaps = r.options(n.Get("options")), r.tensorMaps(n.Get("tensor_maps"))
	for _, entry := range r.Entries(n.Get("buffers")) {
		if answer := cmp.Or(entry.Get("expect"), entry.Get("expect_file"), entry.Get("where")); answer != nil {
			r.Fail(answer.Pos, "buffer %s belongs to variant %s, so it cannot have %s: variants share the right answer", entry.Key, v.Name, answer.Key)
		}
		v.Buffers = append(v.Buffers, r.buffer(entry))
	}
	return v
}

// checkSharedLaunches refuses a [[launch]] that was probably meant for one variant.
func (r *reader) checkSharedLaunches(shared *document.Node, variants []*document.Node) {
	for _, n := range r.List(shared) {
		if n.Pos.Line > variants[0].Pos.Line && n.Pos.Line < variants[len(variants)-1].Pos.Line {
			r.Fail(n.Pos, "a [[launch]] is for all variants: write [[variant.launch]], or move it above the first [[variant]]")
		}
	}
	if shared != nil && !slices.ContainsFunc(variants, func(n *document.Node) bool { return n.Get("launch") == nil && n.Get("python") == nil }) {
		r.Fail(shared.Pos, "no variant uses this [[launch]], since each has its own: remove it, or add a [[variant]] with only a name")
	}
}
