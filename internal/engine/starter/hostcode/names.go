package hostcode

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/compile/source/outline"
	"kerf/internal/engine/starter/formula"
)

// frame is one call of a host function.
type frame struct {
	*Reader
	function *outline.Function
	// call and caller say where it is called from. caller is nil until that is needed, or if nothing calls it.
	call   outline.Use
	caller *frame
	depth  int
	// isInlined is set for a helper whose result is wanted. Its own variables get no names in the spec.
	isInlined bool
	bound     map[string]*formula.Expr
	known     map[string]*formula.Expr // so that each variable is made once
}

// place is a token in a frame's body.
type place struct {
	*frame
	index int
}

// Limits that end recursion in the source.
const (
	mostCalls = 6
	mostSteps = 50_000
)

func (r *Reader) newFrame(function *outline.Function) *frame {
	return &frame{Reader: r, function: function, known: map[string]*formula.Expr{}}
}

// exhausted counts a step.
func (r *Reader) exhausted() bool {
	r.steps++
	return r.steps > mostSteps
}

// definition is where a name gets its value.
type definition struct {
	at    place
	value *outline.Node // nil if the source does not say
}

func (d definition) key(name string) string { return fmt.Sprint(name, "@", d.at.index) }

// find looks for a name's definition in the function, then among its parameters, and then outside it.
func (p place) find(name string) (d definition, found bool) {
	if p.exhausted() {
		return d, false
	}
	if d, found = p.findLocal(outline.Code{{Text: name}}); found {
		return d, true
	}
	isNamed := func(d outline.Declarator) bool { return d.Name == name }
	if i := slices.IndexFunc(p.function.Params, isNamed); i >= 0 {
		return p.passed(p.function.Params[i], func(u outline.Use) []outline.Code { return u.Args }, i), true
	}
	if i := slices.IndexFunc(p.function.Template, isNamed); i >= 0 {
		return p.passed(p.function.Template[i], func(u outline.Use) []outline.Code { return u.Template }, i), true
	}
	if p.frame == p.globals {
		return d, false
	}
	d, found = place{p.globals, len(p.program.Globals)}.find(name)
	if !found || !isPlaceholder(d.value) {
		return d, found
	}
	for _, f := range p.program.Functions { // one of them may set it
		if at := f.Body.Index(name, "="); at >= 0 && !f.OnDevice() && !declares(f.Body, at) {
			return definition{place{p.globals.helper(f), at}, outline.Parse(f.Body[at+2:].Until())}, true
		}
	}
	return d, true
}

// helper returns a frame for a function that is not on the way to the launch.
func (f *frame) helper(function *outline.Function) *frame {
	other := f.newFrame(function)
	other.known, other.depth = f.known, mostCalls
	return other
}

// passed returns what a caller gives for a parameter.
func (f *frame) passed(param outline.Declarator, list func(outline.Use) []outline.Code, i int) definition {
	if f.caller == nil && f.depth < mostCalls {
		if calls := f.program.Calls(f.function); calls != nil {
			f.call, f.caller = calls[0], f.newFrame(calls[0].In)
			f.caller.depth = f.depth + 1
		}
	}
	switch given := list(f.call); {
	case i < len(given):
		return definition{place{f.caller, f.call.At}, outline.Parse(given[i])}
	case param.Default != nil:
		return definition{place{f, -1}, outline.Parse(param.Default)}
	}
	return definition{at: place{f, -1}}
}

// isPlaceholder is true of a first value that later code is sure to replace.
func isPlaceholder(value *outline.Node) bool {
	return value == nil || value.Text == "0" || value.Kind == outline.Unary && value.Text == "-"
}

// findLocal takes a name, or a member such as "grid.x". An assignment under a condition counts only for want of another.
func (p place) findLocal(name outline.Code) (d definition, found bool) {
	body := p.function.Body
	for i := min(p.index, len(body)) - len(name); i >= 0; i-- {
		if !slices.EqualFunc(body[i:i+len(name)], name, sameText) || slices.Contains([]string{".", "->", "::"}, body.At(i-1)) {
			continue
		}
		here, isDeclaration := definition{at: place{p.frame, i}}, len(name) == 1 && declares(body, i)
		value, sets := here.at.valueSet(len(name), isDeclaration)
		here.value = value
		certain := p.encloses(i) && body.At(i-1) != ")" && body.At(i-1) != "else"
		switch {
		case !sets && !isDeclaration, isDeclaration && !certain:
		case certain && (!found || !isPlaceholder(value)):
			return here, true
		case certain:
			return d, true
		case value == nil || strings.Contains(value.Code.String(), name.String()) && value.Code.Has(name.At(len(name)-1)): // it builds on its own value, as in a loop
			return definition{at: here.at}, true
		default:
			d, found = here, true
		}
	}
	return d, found
}

// sameText takes -> for a dot.
func sameText(a, b outline.Token) bool {
	return a.Text == b.Text || a.Text == "->" && b.Text == "."
}

// valueSet reads what follows a name of so many tokens.
func (p place) valueSet(length int, isDeclaration bool) (value *outline.Node, sets bool) {
	body, next := p.function.Body, p.index+length
	switch op := body.At(next); {
	case op == "=":
		return outline.Parse(body[next+1:].Until()), true
	case isDeclaration && op == "[" && body.At(body.Closer(next)+1) == "=":
		return outline.Parse(body[body.Closer(next)+2:].Until()), true
	case isDeclaration && (op == "(" || op == "{"):
		list := slices.Concat(outline.Code{{Text: "{"}}, body.Inside(next), outline.Code{{Text: "}"}})
		return outline.Parse(list), true
	case slices.Contains([]string{"+=", "-=", "*=", "/="}, op) && body.At(next+1+len(body[next+1:].Until())) == ";":
		operands := []*outline.Node{outline.Parse(body[p.index:next]), outline.Parse(body[next+1:].Until())}
		return &outline.Node{Kind: outline.Binary, Text: op[:1], Args: operands, Code: body[p.index:].Until()}, true
	case body.At(p.index-1) == "&" && body.At(p.index-3) == "cudaDeviceGetAttribute":
		return outline.Parse(body[min(next+1, len(body)):].Until()), true
	}
	return nil, false
}

// caseOf returns the label that p is under, in a switch on this name, or nil.
func (p place) caseOf(name string) *outline.Node {
	body := p.function.Body
	for i := min(p.index, len(body)) - 1; i >= 0; i-- {
		if body.At(i) != "case" || body.At(i+2) != ":" || !p.encloses(i) {
			continue
		}
		for start := i; start >= 0; start-- {
			if body.At(start) == "switch" && body.Inside(start+1).String() == name && body.Closer(start+4) > p.index {
				return outline.Parse(body[i+1 : i+2])
			}
		}
	}
	return nil
}

// spell writes a type or a constant without the host function's own names. It is "" if that cannot be done.
func (p place) spell(code outline.Code) string {
	spelled := slices.Clone(code)
	for i, token := range code {
		if !outline.IsName(token.Text) || code.At(i-1) == "::" {
			continue
		}
		d, found := p.find(token.Text)
		spelled[i].Text = p.program.Qualified(token.Text, p.function.Scope)
		switch {
		case p.bound[token.Text] != nil:
			spelled[i].Text = formula.Numeral(p.bound[token.Text].Value(), false)
		case found && d.at.frame == p.globals:
		case found && d.value != nil && d.value.Kind == outline.Binary:
			spelled[i].Text = strings.Replace("("+d.at.spell(d.value.Code)+")", "()", "", 1)
		case found && d.value != nil:
			spelled[i].Text = d.at.spell(d.value.Code)
		case found || !p.isGlobal(token.Text) && code.At(i+1) != "::":
			return ""
		}
		if spelled[i].Text == "" {
			return ""
		}
	}
	return spelled.String()
}

// isGlobal is false of a name that only a missing header could declare in the function, such as a dispatch macro's scalar_t.
func (r *Reader) isGlobal(name string) bool {
	isOwn := slices.ContainsFunc(r.program.Functions, func(f *outline.Function) bool { return f.Name == name })
	_, isBuiltIn := sizeOfType(name)
	return isOwn || isBuiltIn || r.program.Globals.Has(name) || slices.Contains([]string{"true", "false", "sizeof", "decltype", "const"}, name)
}
