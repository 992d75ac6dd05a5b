package hostcode

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/source/outline"
	"kerf/internal/engine/starter/formula"
	"kerf/internal/spec/dtype"
)

// number returns a scalar expression as a formula, or nil.
func (p place) number(n *outline.Node) *formula.Expr {
	if n == nil || p.exhausted() {
		return nil
	}
	switch n.Kind {
	case outline.Number:
		return p.literal(n)
	case outline.Name:
		return p.named(n)
	case outline.Unary:
		if op := map[string]string{"-": "negative", "!": "not", "~": "~"}[n.Text]; op != "" {
			return formula.Apply(op, p.number(n.Args[0]))
		}
	case outline.Binary:
		return binary(n.Text, p.number(n.Args[0]), p.number(n.Args[1]))
	case outline.Choice:
		return formula.Apply("if", p.number(n.Args[0]), p.number(n.Args[1]), p.number(n.Args[2]))
	case outline.Cast:
		return convert(n.Text, p.number(n.Args[0]))
	case outline.SizeOf:
		return p.sizeOf(n)
	case outline.Call:
		return p.called(n)
	case outline.Member:
		return p.member(n)
	case outline.Index:
		return p.element(n)
	case outline.List:
		if len(n.Args) == 1 {
			return p.number(n.Args[0])
		}
	}
	return nil
}

func (p place) literal(n *outline.Node) *formula.Expr {
	value, isFloat := n.Value()
	if macro := n.Code[0].Macro; macro != "" {
		v := p.Name(macro, formula.Global)
		v.Value, v.IsFloat, v.Given = value, isFloat, []float64{value}
		return formula.Of(v)
	}
	return &formula.Expr{Number: value, IsFloat: isFloat}
}

func binary(op string, a, b *formula.Expr) *formula.Expr {
	switch {
	case a == nil || b == nil:
		return nil
	case op == "/" && (a.Floating() || b.Floating()):
		return formula.Apply("/", unconverted(a), unconverted(b))
	case op == "/":
		op = "//"
	case op == "&&":
		op = "and"
	case op == "||":
		op = "or"
	}
	return formula.Apply(op, a, b)
}

// unconverted undoes convert's step to a float, which / does not need.
func unconverted(e *formula.Expr) *formula.Expr {
	if e.Op == "*" && e.Args[1].Is(1) {
		return e.Args[0]
	}
	return e
}

func isFloatType(name string) bool {
	return strings.Contains(name, "float") || strings.Contains(name, "double") || strings.Contains(name, "scalar_t")
}

func convert(typeName string, e *formula.Expr) *formula.Expr {
	switch {
	case e == nil || strings.Contains(typeName, "*"):
		return nil
	case !isFloatType(typeName):
		return formula.Apply("int", e)
	case e.Floating():
		return e
	}
	return formula.Apply("*", e, formula.Float(1))
}

// once makes the variable of a key only the first time.
func (f *frame) once(key string, make func() *formula.Expr) *formula.Expr {
	if _, seen := f.known[key]; !seen {
		f.known[key] = nil // for a definition that uses itself
		f.known[key] = make()
	}
	return f.known[key]
}

// unknown returns a variable whose value the source does not give.
func (f *frame) unknown(key, name string) *formula.Expr {
	return f.once("?"+key, func() *formula.Expr { return formula.Of(&formula.Var{Name: name}) })
}

func (p place) named(n *outline.Node) *formula.Expr {
	name := n.Text
	switch {
	case p.bound[name] != nil:
		return p.bound[name]
	case name == "true":
		return formula.Int(1)
	case name == "false":
		return formula.Int(0)
	case strings.HasPrefix(name, "cudaDevAttr"):
		return p.fact(name)
	case len(n.Code) > 1:
		return p.compiled(n)
	}
	d, found := p.find(name)
	if label := p.caseOf(name); label != nil {
		d.value = label
	}
	switch {
	case !found && p.program.Globals.Has(name): // an enumerator, perhaps
		return p.compiled(n)
	case !found:
		return formula.Of(p.Name(name, formula.Undeclared))
	}
	return d.at.once(d.key(name)+fmt.Sprint(d.value != nil && d.value.Kind == outline.Number), func() *formula.Expr {
		return p.variable(name, d)
	})
}

// variable gives a definition its name. A parameter's name wins over its caller's.
func (p place) variable(name string, d definition) *formula.Expr {
	v, value := &formula.Var{Name: name}, d.at.number(d.value)
	declared := p.typeOf(name).String()
	if d.at.frame == p.globals {
		v.Origin, declared = formula.Global, d.at.typeOf(name).String()
	}
	v.IsFloat = isFloatType(declared)
	if value != nil && declared != "" && !strings.Contains(declared, "auto") && !v.IsFloat {
		value = formula.Apply("int", value)
	}
	switch {
	case p.isInlined && d.at.frame != p.globals:
		return value
	case value == nil:
	case value.Var != nil && value.Var.Origin == formula.Local && (d.value.Kind != outline.Name || d.at.frame != p.frame):
		value.Var.Name = name
		return value
	case value.Var != nil:
		return value
	case value.IsNumber():
		v.Value, v.Given, v.IsFloat = value.Number, []float64{value.Number}, v.IsFloat || value.IsFloat
	default:
		v.Definition = value
	}
	return formula.Of(v)
}

// compiled returns a constant that is left to the compiler, such as Traits<float>::size.
func (p place) compiled(n *outline.Node) *formula.Expr {
	text := p.spell(n.Code)
	if text == "" {
		return nil
	}
	v := p.Name(text, formula.Global)
	v.Cxx, v.Name = text, strings.Join(wordPattern().FindAllString(text, -1), "_")
	return formula.Of(v)
}

var (
	wordPattern = lazy.Regexp(`[A-Za-z_]\w*`)
	vectorType  = lazy.Regexp(`^u?(char|short|int|long|float|double|half|__half|__nv_bfloat16)([1-4])$`)
)

func sizeOfType(name string) (bytes int, known bool) {
	count := 1
	if m := vectorType().FindStringSubmatch(name); m != nil {
		name = m[1]
		count, _ = strconv.Atoi(m[2])
	}
	if alias := map[string]string{"uint": "u32", "bool": "u8", "signed": "i32", "Half": "f16", "BFloat16": "bf16"}[name]; alias != "" {
		name = alias
	}
	t, known := dtype.Named(name)
	return count * t.Size, known
}

func (p place) sizeOf(n *outline.Node) *formula.Expr {
	text := p.spell(n.Code.Inside(1))
	if text == "" {
		text = "float" // as for a template's type that the file leaves open
	}
	if at := p.program.Globals.Index(text, ";"); at > 1 && p.program.Globals.At(at-2) == "typedef" {
		text = p.program.Globals.At(at - 1)
	}
	if bytes, known := sizeOfType(text); known {
		return formula.Int(bytes)
	}
	return p.compiled(n)
}

// element takes a table's entry for a variable that has each of its values in turn.
func (p place) element(n *outline.Node) *formula.Expr {
	table, index := n.Args[0], p.number(n.Args[1])
	if table.Kind == outline.Call && table.Args[0].Text == "sizes" && index.IsNumber() {
		return p.tensorOf(table).size(int(index.Number))
	}
	d, found := p.find(table.Text)
	if !found || d.value == nil || d.value.Kind != outline.List {
		return nil
	}
	if index.IsNumber() && index.Number >= 0 && int(index.Number) < len(d.value.Args) {
		return d.at.number(d.value.Args[int(index.Number)])
	}
	return d.at.once("each "+d.key(table.Text), func() *formula.Expr {
		v := &formula.Var{Name: table.Text}
		for _, entry := range d.value.Args {
			if value := d.at.number(entry); value.IsNumber() && !slices.Contains(v.Given, value.Number) {
				v.Given = append(v.Given, value.Number)
			}
		}
		return formula.Of(v)
	})
}

func (p place) member(n *outline.Node) *formula.Expr {
	if fact := p.fact(n.Text); fact != nil {
		return fact
	}
	if d, found := p.findLocal(n.Code); found {
		return d.at.once(d.key(n.Code.String()), func() *formula.Expr { return p.variable(n.Text, d) })
	}
	if axis := slices.Index([]string{"x", "y", "z"}, n.Text); axis >= 0 {
		if shape := p.shape(n.Args[0], ""); axis < len(shape) {
			return shape[axis]
		} else if shape != nil {
			return formula.Int(1)
		}
	}
	// A struct that a caller has filled.
	if d, found := p.find(n.Args[0].Text); found && d.value != nil && d.value.Kind == outline.Name {
		return d.at.number(outline.Parse(slices.Concat(d.value.Code, n.Code[len(n.Code)-2:])))
	}
	return p.unknown(n.Code.String(), n.Text)
}
