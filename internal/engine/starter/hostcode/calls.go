package hostcode

import (
	"slices"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/source/outline"
	"kerf/internal/engine/starter/formula"
)

// dividesUp matches the names that libraries give to a division that rounds up.
var dividesUp = lazy.Regexp(`(?i)ceil_?div|div_?(round_?)?up|div_?ceil|^cdiv$`)

func (p place) called(n *outline.Node) *formula.Expr {
	callee, operands := n.Args[0], n.Args[1:]
	if callee.Kind == outline.Member {
		return p.method(callee, operands)
	}
	var args []*formula.Expr
	for _, operand := range operands {
		args = append(args, p.number(operand))
	}
	name := callee.Base()
	_, isType := sizeOfType(name)
	switch {
	case slices.Contains(args, nil):
		return nil
	case len(args) == 2 && (name == "min" || name == "max"):
		return formula.Apply(name, args...)
	case len(args) == 2 && dividesUp().MatchString(name):
		return formula.Apply("ceil_div", args...)
	case len(args) == 1 && isType:
		return convert(name, args[0])
	}
	if e := mathematical(name, args); e != nil {
		return e
	}
	if inside, result := p.enter(n); result != nil {
		return inside.number(result)
	}
	return nil
}

// mathematical returns a function of math.h, or nil.
func mathematical(name string, args []*formula.Expr) *formula.Expr {
	if len(args) == 2 && (name == "pow" || name == "powf") {
		return formula.Apply("**", convert("float", args[0]), args[1])
	} else if len(args) != 1 {
		return nil
	}
	switch x := args[0]; name {
	case "sqrt", "sqrtf":
		return formula.Apply("**", unconverted(x), formula.Float(0.5))
	case "rsqrt", "rsqrtf":
		return formula.Apply("**", unconverted(x), formula.Float(-0.5))
	case "abs", "fabs", "fabsf":
		return formula.Apply("abs", x)
	case "floor", "floorf":
		return formula.Apply("int", x)
	case "ceil", "ceilf":
		if x.Op == "/" {
			return formula.Apply("int", formula.Apply("ceil_div", formula.Apply("int", x.Args[0]), formula.Apply("int", x.Args[1])))
		} else if !x.Floating() {
			return x
		}
	}
	return nil
}

// enter finds what a call of one of the source's functions returns. That is nil unless the function has no loop and one return.
func (p place) enter(call *outline.Node) (inside place, result *outline.Node) {
	for _, f := range p.program.Functions {
		at := f.Body.Index("return")
		isPlain := at >= 0 && !f.Body[at+1:].Has("return") && !f.Body.Has("while") && !f.Body.Has("for")
		if f.Name != call.Args[0].Base() || len(f.Params) < len(call.Args)-1 || !isPlain || p.depth > 2*mostCalls {
			continue
		}
		inside = place{p.newFrame(f), at}
		inside.caller, inside.depth, inside.call = p.frame, p.depth+1, outline.Use{At: p.index}
		inside.bound = map[string]*formula.Expr{}
		for i, arg := range call.Args[1:] {
			inside.call.Args = append(inside.call.Args, arg.Code)
			if !f.Body.Has(f.Params[i].Name, "=") {
				inside.bound[f.Params[i].Name] = p.number(arg)
			}
		}
		inside.isInlined = true
		return inside, outline.Parse(f.Body[at+1:].Until())
	}
	return inside, nil
}

// shape returns the sizes of a dim3 or a number. If one is unknown it becomes a variable of this name or, for "", all are nil.
func (p place) shape(n *outline.Node, name string) (sizes []*formula.Expr) {
	if p.exhausted() {
		return nil
	}
	switch {
	case n.Kind == outline.Name && p.typeOf(n.Text).Has("dim3"), n.Kind == outline.Name && p.holdsShape(n.Text):
		sizes = p.namedShape(n, name)
	case n.Kind == outline.List && len(n.Args) == 1:
		return p.shape(n.Args[0], name)
	case n.Kind == outline.List:
		sizes = p.numbers(n.Args)
	case n.Kind == outline.Call && n.Args[0].Text == "dim3":
		sizes = p.numbers(n.Args[1:])
	case n.Kind == outline.Call && p.returnsShape(n):
		if inside, result := p.enter(n); result != nil {
			sizes = inside.shape(result, "")
		}
	default:
		sizes = []*formula.Expr{p.number(n)}
	}
	if name != "" && (sizes == nil || slices.Contains(sizes, nil)) {
		return []*formula.Expr{p.unknown("shape "+n.Code.String(), name)}
	}
	for len(sizes) > 1 && sizes[len(sizes)-1].Is(1) {
		sizes = sizes[:len(sizes)-1]
	}
	if len(sizes) > 3 || slices.Contains(sizes, nil) {
		return nil
	}
	return sizes
}

func (p place) holdsShape(name string) bool {
	d, found := p.find(name)
	return found && d.value != nil && (d.at.typeOf(name).Has("dim3") || d.value.Code.At(0) == "dim3" || p.returnsShape(d.value))
}

func (p place) returnsShape(n *outline.Node) bool {
	return n.Kind == outline.Call && slices.ContainsFunc(p.program.Functions, func(f *outline.Function) bool {
		return f.Name == n.Args[0].Base() && f.Head.Has("dim3", f.Name)
	})
}

// namedShape allows for members that are set one by one.
func (p place) namedShape(n *outline.Node, name string) []*formula.Expr {
	sizes := []*formula.Expr{formula.Int(1), formula.Int(1), formula.Int(1)}
	d, _ := p.find(n.Text)
	if d.value != nil {
		whole := d.at.shape(d.value, name)
		if whole == nil {
			return nil
		}
		copy(sizes, whole)
	}
	isSet := d.value != nil
	for axis, member := range []string{"x", "y", "z"} {
		set, found := p.findLocal(slices.Concat(n.Code, outline.Code{{Text: "."}, {Text: member}}))
		if found && (d.at.frame != p.frame || set.at.index > d.at.index) {
			sizes[axis], isSet = set.at.number(set.value), true
		}
	}
	if !isSet {
		return nil
	}
	return sizes
}

func (p place) numbers(list []*outline.Node) (values []*formula.Expr) {
	for _, n := range list {
		values = append(values, p.number(n))
	}
	return values
}
