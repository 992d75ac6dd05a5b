package ptx

import (
	"strconv"
	"strings"
)

// maxNesting keeps hostile text from overflowing the stack.
const maxNesting = 200

type parser struct {
	lexer
	module  *Module
	nesting int
	callers []callerFile
}

// Parse reads a module. Its error is an *Error.
func Parse(text []byte) (module *Module, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			module, err = nil, failure
		default:
			panic(failure)
		}
	}()
	p := &parser{
		lexer: lexer{text: strings.TrimRight(string(text), "\x00"), line: 1},
		module: &Module{
			AddressSize: 32,
			Files:       map[int]string{},
			Variables:   map[string]*Variable{},
			Functions:   map[string]*Function{},
		},
	}
	p.next()
	p.expect(".version")
	p.module.Version = p.take(number, "a version")
	for p.token.kind != endOfText {
		p.topLevel()
	}
	p.numberCallers()
	return p.module, nil
}

func (p *parser) topLevel() {
	switch {
	case p.accept(".target"):
		p.module.Target = p.take(word, "a target")
		for p.accept(",") {
			p.take(word, "a target")
		}
	case p.accept(".address_size"):
		p.module.AddressSize = p.count()
		p.module.Start = p.start()
	case p.accept(".file"):
		p.file()
	case p.accept(".section"):
		p.skipThrough("}")
	case p.accept(".pragma"):
		p.skipThrough(";")
	case p.accept(".alias"):
		alias := p.take(word, "a name")
		p.expect(",")
		target := p.module.Functions[p.token.text]
		if target == nil {
			p.failf("%v is not a function", p.token)
		}
		p.module.Functions[alias] = target
		p.next()
		p.expect(";")
	default:
		p.definition()
	}
}

func (p *parser) file() {
	index := p.count()
	literal := p.take(quoted, "a file name")
	name, err := strconv.Unquote(literal)
	if err != nil {
		name = literal[1 : len(literal)-1]
	}
	p.module.Files[index] = name
	for p.accept(",") {
		p.take(number, "a time stamp or a size")
	}
}

func (p *parser) definition() {
	extern := p.accept(".extern")
	if !extern && (p.token.text == ".visible" || p.token.text == ".weak" || p.token.text == ".common") {
		p.next()
	}
	if p.token.text == ".entry" || p.token.text == ".func" {
		p.function()
		return
	}
	for _, v := range p.declarations() {
		v.Extern = extern
		if old := p.module.Variables[v.Name]; old == nil || old.Extern {
			p.module.Variables[v.Name] = v
		} else if !extern {
			panic(&Error{v.Line, v.Name + " is defined twice"})
		}
	}
}

func (p *parser) function() {
	f := &Function{Line: p.token.line, Entry: p.next().text == ".entry", Directives: map[string][]int{}}
	p.attribute()
	if !f.Entry {
		f.Returns = p.parameters()
	}
	f.Name = p.take(word, "a function name")
	f.Params = p.parameters()
	f.DirectivesOffset = p.start()
	for p.token.kind == directive && functionDirectives[p.token.text] {
		name := p.next().text[1:]
		if name == "pragma" {
			p.skipThrough(";")
			continue
		}
		values := []int{}
		for more := p.token.kind == number; more; more = p.accept(",") {
			values = append(values, p.count())
		}
		f.Directives[name] = values
	}
	f.Defined = !p.accept(";")
	if f.Defined {
		p.body(f)
	}
	switch old := p.module.Functions[f.Name]; {
	case old == nil:
		p.module.Functions[f.Name] = f
	case !old.Defined:
		*old = *f // an alias may already point at it
	case f.Defined:
		panic(&Error{f.Line, f.Name + " is defined twice"})
	}
}

var functionDirectives = map[string]bool{
	".maxntid": true, ".reqntid": true, ".minnctapersm": true, ".maxnctapersm": true, ".maxnreg": true,
	".noreturn": true, ".pragma": true, ".abi_preserve": true, ".abi_preserve_control": true,
	".explicitcluster": true, ".reqnctapercluster": true, ".maxclusterrank": true, ".blocksareclusters": true,
}

func (p *parser) parameters() (params []*Variable) {
	if p.accept("(") {
		p.list(")", func() { params = append(params, p.declarator(p.variableType())) })
	}
	return params
}

// attribute skips ".attribute(.managed)" and its like.
func (p *parser) attribute() bool {
	found := p.accept(".attribute")
	if found {
		p.skipThrough(")")
		p.accept(")")
	}
	return found
}

// count reads a small, non-negative integer.
func (p *parser) count() int {
	n, err := strconv.ParseUint(p.token.text, 0, 31)
	if err != nil {
		p.failf("expected a count, found %v", p.token)
	}
	p.next()
	return int(n)
}

// nested guards one level of recursion; call its result on the way out.
func (p *parser) nested() func() {
	p.nesting++
	if p.nesting > maxNesting {
		p.failf("nested more than %d deep", maxNesting)
	}
	return func() { p.nesting-- }
}
