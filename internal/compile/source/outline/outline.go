// Package outline finds the functions, structs and launches of a CUDA C++ file and its own headers, after
// expanding their macros. It reads without a compiler, so what it finds may be incomplete.
package outline

import (
	"slices"
	"strings"

	"kerf/internal/compile/source"
)

// Program is a preprocessed source.
type Program struct {
	Functions []*Function
	// Structs holds each one's data members, by its name without scopes.
	Structs map[string][]Declarator
	// Globals is the code outside functions and structs.
	Globals Code
	// instantiations has each explicit one up to its parameters, as a statement.
	instantiations Code
	// namespaces has each one's part of Globals, by its Scope.
	namespaces map[string]Code
}

// Function is a definition.
type Function struct {
	Name  string
	Scope string // such as "a::b::"
	// Head is all that comes before the body.
	Head, Body       Code
	Template, Params []Declarator
}

// Declarator is a parameter of a function or a template, or a member of a struct.
type Declarator struct {
	Name string // "" if it has none
	// Type has the tokens before the name, Bound those in a [] after it, and Default those after a =.
	Type, Bound, Default Code
}

// IsType reports whether a template's parameter takes a type.
func (d Declarator) IsType() bool { return d.Type.Has("typename") || d.Type.Has("class") }

// FullName includes the namespaces.
func (f *Function) FullName() string { return f.Scope + f.Name }

// IsKernel is true of Tile kernels too.
func (f *Function) IsKernel() bool { return f.Head.Has("__global__") || f.Head.Has("__tile_global__") }

// OnDevice reports whether f can be part of a kernel.
func (f *Function) OnDevice() bool { return f.IsKernel() || f.Head.Has("__device__") }

// Read takes macros as -D does.
func Read(tree *source.Tree, defines []string) *Program {
	p := &Program{Structs: map[string][]Declarator{}, namespaces: map[string]Code{}}
	p.Globals = p.readScope(preprocess(tree, defines), "", 0)
	return p
}

// Kernels lists one definition for each name, those of the file at path first.
func (p *Program) Kernels(path string) []*Function {
	var own, included []*Function
	seen := map[string]bool{}
	for _, f := range p.Functions {
		switch {
		case !f.IsKernel() || seen[f.FullName()]:
			continue
		case f.Head[0].File == path:
			own = append(own, f)
		default:
			included = append(included, f)
		}
		seen[f.FullName()] = true
	}
	return append(own, included...)
}

// Reach lists f and the device functions that it may call.
func (p *Program) Reach(f *Function) []*Function {
	reached := []*Function{f}
	for i := 0; i < len(reached); i++ {
		words := map[string]bool{}
		for _, token := range reached[i].Body {
			words[token.Text] = true
		}
		for _, g := range p.Functions {
			isNamed := words[g.Name] || words[strings.TrimSuffix(g.Scope, "::")]
			if isNamed && g.OnDevice() && !g.IsKernel() && !slices.Contains(reached, g) {
				reached = append(reached, g)
			}
		}
	}
	return reached
}

// readScope records the definitions in a file, a namespace or a struct, and returns its other declarations.
func (p *Program) readScope(code Code, scope string, depth int) (rest Code) {
	start := 0
	for i := 0; i < len(code) && depth < mostDepth; i++ {
		switch head := code[start:i]; code[i].Text {
		case "(", "[":
			i = code.Closer(i)
		case ";":
			if head.At(0) == "template" && head.At(1) != "<" && head.At(len(head)-1) == ")" {
				p.instantiations = slices.Concat(p.instantiations, head[:max(head.Opener(len(head)-1), 0)], code[i:i+1])
			}
			if isPrototype := readHead(head) != nil && !head.Has("typedef") && !head.Has("dim3") && !head.Has("{"); !isPrototype {
				rest = append(rest, withoutTemplate(code[start:i+1])...)
			}
			start = i + 1
		case "{":
			body, function := code.Inside(i), readHead(head)
			i += len(body) + 1
			switch at := head.Index("namespace"); {
			case at >= 0:
				inner := scope + strings.TrimPrefix(head[at+1:].String()+"::", "::")
				declarations := p.readScope(body, inner, depth+1)
				rest, p.namespaces[inner] = append(rest, declarations...), append(p.namespaces[inner], declarations...)
			case head.At(len(head)-2) == "extern":
				rest = append(rest, p.readScope(body, scope, depth+1)...)
			case function != nil:
				function.Scope, function.Body = scope, body
				p.Functions = append(p.Functions, function)
			case p.readStruct(head, body, code.At(i+1), depth):
				rest = append(rest, withoutTemplate(head)...)
			default:
				continue // an enum or an initializer, whose declaration goes on
			}
			start = i + 1
		}
	}
	return rest
}

// attributes take brackets, and are no function's name.
var attributes = strings.Fields("alignas decltype noexcept throw requires __declspec sizeof")

// readHead returns nil unless head starts a function's definition.
func readHead(head Code) (f *Function) {
	var template []Declarator
	for i := 0; i < len(head); i++ {
		switch text := head[i].Text; {
		case text == "template" && head.AngleCloser(i+1) > 0:
			closer := head.AngleCloser(i + 1)
			template, i = declarators(head[i+2:closer]), closer
		case text == "=" && head.At(i-1) != "operator", text == ":" && f != nil:
			return f
		case text == "(":
			name := head.At(i - 1)
			if name == ">" {
				name = head.At(head.AngleOpener(i-1) - 1)
			}
			isAttribute := strings.HasSuffix(name, "__") && strings.HasPrefix(name, "__") || slices.Contains(attributes, name)
			if !isAttribute && (IsName(name) || head.Has("operator")) {
				f = &Function{Name: name, Head: head, Template: template, Params: declarators(head.Inside(i))}
			}
			i = head.Closer(i)
		}
	}
	return f
}

func withoutTemplate(declaration Code) Code {
	if declaration.At(0) != "template" {
		return declaration
	}
	return declaration[declaration.AngleCloser(1)+1:]
}

// readStruct reports whether head starts one.
func (p *Program) readStruct(head, body Code, alias string, depth int) bool {
	at := -1
	for i, token := range head {
		if token.Text == "struct" || token.Text == "class" {
			at = i
		}
	}
	if at < 0 || head.Has("enum") || head.Has("=") && !head.Has("template") {
		return false
	}
	if head.At(at+2) == "(" { // its alignment
		at = head.Closer(at + 2)
	}
	var members []Declarator
	declarations := p.readScope(body, head.At(at+1)+"::", depth+1)
	for end := declarations.Index(";"); end >= 0; end = declarations.Index(";") {
		if one := declarations[:end]; !one.Has("struct") && !slices.ContainsFunc([]string{"(", "static", "using", "typedef", "enum", "friend"}, func(word string) bool { return one.Has(word) }) {
			members = append(members, declarators(one)...)
		}
		declarations = declarations[end+1:]
	}
	p.Structs[head.At(at+1)] = members
	if head.Has("typedef") {
		p.Structs[alias] = members
	}
	return true
}

// typeWords cannot be a name.
var typeWords = strings.Fields("void bool char short int long float double unsigned signed const volatile typename class __restrict__ __restrict size_t")

func declarators(list Code) (found []Declarator) {
	for _, code := range list.Split() {
		var d Declarator
		if at := code.Index("="); at >= 0 {
			code, d.Default = code[:at], code[at+1:]
		}
		if at := code.Index("["); at >= 0 {
			code, d.Bound = code[:at], code.Inside(at)
		}
		last := len(code) - 1
		if IsName(code.At(last)) && !slices.Contains(typeWords, code.At(last)) && code.At(last-1) != "::" && (last > 0 || found != nil) {
			code, d.Name = code[:last], code.At(last)
		}
		d.Type = code
		if len(list) > 1 || list.At(0) != "void" {
			found = append(found, d)
		}
	}
	return found
}
