package tomlspec

import (
	"slices"

	"kerf/internal/base/lazy"
	"kerf/internal/spec"
	"kerf/internal/spec/document"
)

var pythonFunction = lazy.Regexp(`^(.+\.py):([\pL_][\pL\d_.]*)$`)

// python reads a table that has the key python as a launch. Only the keys in others may stand beside it.
func (r *reader) python(s *spec.Spec, table *document.Node, others ...string) spec.Launch {
	n := table.Get("python")
	for _, entry := range table.Items {
		if entry != n && entry.Key != "outputs" && !slices.Contains(others, entry.Key) {
			r.Fail(entry.Pos, "%s does not go with python, which takes the place of the kernels", entry.Key)
		}
	}
	p := &spec.Python{Pos: n.Pos}
	if m := pythonFunction().FindStringSubmatch(r.Text(n)); m != nil {
		p.File, p.Function = m[1], m[2]
	} else {
		r.Fail(n.Pos, `python takes a file and a function in it, as in "ref.py:forward"`)
	}
	for _, output := range r.List(table.Get("outputs")) {
		p.Outputs = append(p.Outputs, r.Choice(output, s.BufferNames()...))
	}
	return spec.Launch{Python: p, When: r.Expr(table.Get("when"))}
}

// pythonReference needs its outputs, since nothing else says which buffers have a right answer.
func (r *reader) pythonReference(s *spec.Spec, table *document.Node) spec.Launch {
	l := r.python(s, table, "when")
	if l.Python.Outputs == nil {
		r.Fail(table.Pos, `a [[reference]] with python needs outputs, the buffers that its function returns, as in outputs = ["y"]`)
	}
	return l
}
