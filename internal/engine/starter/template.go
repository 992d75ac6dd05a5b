package starter

import (
	"cmp"
	"slices"
	"strings"

	"kerf/internal/compile/source/outline"
	"kerf/internal/engine/starter/formula"
	"kerf/internal/engine/starter/hostcode"
)

// templateArgument is a number, or else text.
type templateArgument struct {
	name   string
	number *formula.Expr
	text   string
	// isGuessedType is set if another type may be tried.
	isGuessedType bool
}

// ownInstance is that of the launch or, without one, the first that the file names.
func (d *draft) ownInstance() *hostcode.Instance {
	if d.launch != nil {
		return d.launch.Instance()
	}
	for _, use := range d.program.Calls(d.Function) {
		if use.Template != nil {
			return d.host.Instance(use)
		}
	}
	return nil
}

// instantiate takes the template's arguments from the request, or else from the file, or else from their defaults, or else guesses them.
func (d *draft) instantiate() {
	own := d.ownInstance()
	text := func(i int) string {
		if i < len(d.askedTemplate) {
			return d.askedTemplate[i].String()
		}
		return own.Text(i)
	}
	for i, param := range d.Template {
		t := templateArgument{name: param.Name, text: text(i)}
		switch {
		case param.Type.Has("..."):
			for ; t.text != ""; t.text = text(i) {
				d.template, i = append(d.template, t), i+1
			}
			return
		case param.IsType():
			t.text = cmp.Or(t.text, d.deducedType(param.Name), d.substituted(param.Default))
			t.text, t.isGuessedType = cmp.Or(t.text, "float"), t.text == ""
		case !d.isIntegerType(param.Type):
			t.text = cmp.Or(t.text, param.Default.String(), param.Type.String()+"(0)")
		default:
			t.number = d.templateNumber(d.askedNumber(i, own.Number(i)), param)
		}
		d.template = append(d.template, t)
	}
}

// isIntegerType is false of an enum, and of a pointer to a function.
func (d *draft) isIntegerType(code outline.Code) bool {
	name, globals := code.At(len(code)-1), d.program.Globals
	isEnum := globals.Has("enum", name) || globals.Has("enum", "class", name)
	isPointer := code.Has("*") || globals.Has("*", name, ")")
	if at := globals.Index("using", name, "="); at >= 0 {
		isPointer = globals[at:].Until().Has("*")
	}
	return !isEnum && !isPointer
}

// substituted spells a default with the earlier types in it.
func (d *draft) substituted(code outline.Code) string {
	code = slices.Clone(code)
	for i, token := range code {
		if at := slices.IndexFunc(d.template, func(t templateArgument) bool { return t.name == token.Text && t.text != "" }); at >= 0 {
			code[i].Text = d.template[at].text
		}
	}
	return code.String()
}

// deducedType looks at what the launch passes for a pointer to that type.
func (d *draft) deducedType(name string) string {
	for i, param := range d.Params {
		if d.launch != nil && param.Type.Has(name, "*") && d.launch.Pointee(i) != "" {
			return d.launch.Pointee(i)
		}
	}
	return ""
}

// templateNumbers returns the arguments so far, by name.
func (d *draft) templateNumbers() map[string]*formula.Expr {
	numbers := map[string]*formula.Expr{}
	for _, t := range d.template {
		numbers[t.name] = t.number
	}
	return numbers
}

// askedNumber puts the request's argument in place of the file's own. A variable takes the value, so that the grid and the block follow.
func (d *draft) askedNumber(i int, own *formula.Expr) *formula.Expr {
	if i >= len(d.askedTemplate) {
		return own
	}
	asked := d.host.Constant(d.askedTemplate[i], nil)
	if asked == nil || !asked.IsNumber() || own == nil || own.Var == nil || own.Var.Origin != formula.Local {
		return asked
	}
	own.Var.Definition, own.Var.Value, own.Var.Given = nil, asked.Number, []float64{asked.Number}
	return own
}

// templateNumber makes a parameter of the spec, unless the argument follows from others.
func (d *draft) templateNumber(given *formula.Expr, param outline.Declarator) *formula.Expr {
	if given == nil && param.Default != nil {
		given = d.host.Constant(param.Default, d.templateNumbers())
	}
	name := cmp.Or(param.Name, "ARG")
	switch {
	case given == nil:
		given = formula.Of(&formula.Var{Name: name})
	case given.IsNumber():
		given = formula.Of(&formula.Var{Name: name, Value: given.Number, Given: []float64{given.Number}})
	case given.Var != nil && given.Var.Origin == formula.Local:
		given.Var.Name = name
	}
	for _, v := range formula.Leaves(given) {
		if d.settings[v] != nil || v.Origin == formula.Global || v.Origin == formula.Device {
			continue
		}
		s := &setting{class: parameter, isCompiled: true, isBool: given.Var == v && param.Type.Has("bool")}
		d.settings[v], v.Value = s, d.likelyValue(v.Name)
		if s.isBool {
			v.Value = 0
		}
		if v.Given != nil {
			v.Value = nearest(v.Given, v.Value)
		}
	}
	return given
}

// instance is the kernel's name with its template's arguments, of which spell writes the numbers.
func (d *draft) instance(spell func(*formula.Expr) string) string {
	var args []string
	for _, t := range d.template {
		if t.number != nil {
			t.text = spell(t.number)
		}
		args = append(args, t.text)
	}
	if args == nil {
		return d.FullName()
	}
	return d.FullName() + "<" + strings.Join(args, ", ") + ">"
}
