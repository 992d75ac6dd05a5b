package hostcode

import (
	"kerf/internal/compile/source/outline"
	"kerf/internal/engine/starter/formula"
)

// Instance is a place that names a kernel with its template's arguments. A nil Instance has none.
type Instance struct {
	use outline.Use
	at  place
}

// Instance reads one of Program.Calls.
func (r *Reader) Instance(use outline.Use) *Instance {
	return &Instance{use, place{r.newFrame(use.In), use.At}}
}

// Number returns an explicit argument, or nil.
func (in *Instance) Number(i int) *formula.Expr {
	if in == nil {
		return nil
	}
	return in.at.number(item(in.use.Template, i))
}

// Text spells an explicit argument for use outside the host function, or is "".
func (in *Instance) Text(i int) string {
	if in == nil || i >= len(in.use.Template) {
		return ""
	}
	return in.at.spell(in.use.Template[i])
}
