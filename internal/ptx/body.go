package ptx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// scope is what one pair of braces declares.
type scope struct {
	outer     *scope
	variables map[string]*Variable
	ranges    map[string]*Variable // "%r<9>" under "%r"
	labels    map[string]Operand
	// unresolved holds the names that may be labels further down.
	unresolved []*Operand
}

type bodyParser struct {
	*parser
	function *Function
	scope    *scope
	loc      *Loc
	seen     map[[3]int]*Loc // the latest .loc of each place, for inlined_at to refer to
	calling  bool            // a parenthesis opens a list, not a constant
}

func (p *parser) body(f *Function) {
	b := &bodyParser{parser: p, function: f, seen: map[[3]int]*Loc{}}
	f.BraceOffset = p.start()
	b.open()
	for _, v := range slices.Concat(f.Returns, f.Params) {
		b.declare(v)
	}
	b.block()
	f.End = p.ended
	for i := range f.Body {
		b.checkBranch(&f.Body[i])
	}
}

func (b *bodyParser) open() {
	b.scope = &scope{outer: b.scope, variables: map[string]*Variable{}, ranges: map[string]*Variable{}, labels: map[string]Operand{}}
}

func (b *bodyParser) block() {
	defer b.nested()()
	b.expect("{")
	b.open()
	for !b.accept("}") {
		b.statement()
	}
	closed := b.scope
	b.scope = closed.outer
	for _, o := range closed.unresolved {
		if label, ok := closed.labels[o.Name]; ok {
			*o = label
		} else {
			b.scope.unresolved = append(b.scope.unresolved, o)
		}
	}
}

func (b *bodyParser) statement() {
	switch {
	case b.token.text == "{":
		b.block()
	case b.accept(";"):
	case b.accept(".loc"):
		b.location()
	case b.accept(".pragma"):
		b.skipThrough(";")
	case b.token.kind == directive:
		for _, v := range b.declarations() {
			b.declare(v)
			b.function.Variables = append(b.function.Variables, v)
		}
	default:
		b.instructionOrLabel()
	}
}

func (b *bodyParser) declare(v *Variable) {
	names := b.scope.variables
	if v.Count > 0 {
		names = b.scope.ranges
	}
	if names[v.Name] != nil {
		panic(&Error{v.Line, v.Name + " is declared twice"})
	}
	names[v.Name] = v
}

func (s *scope) find(name string) (v *Variable, index int) {
	stem := len(strings.TrimRight(name, "0123456789"))
	for ; s != nil; s = s.outer {
		if v := s.variables[name]; v != nil {
			return v, 0
		}
		for split := stem; split < len(name); split++ {
			if v := s.ranges[name[:split]]; v != nil {
				if index, err := strconv.Atoi(name[split:]); err == nil && index < v.Count {
					return v, index
				}
			}
		}
	}
	return nil, 0
}

func (b *bodyParser) location() {
	rest := b.text[b.position:]
	place := [3]int{b.count(), b.count(), b.count()}
	b.loc = &Loc{File: place[0], Line: place[1], Column: place[2]}
	b.readCallers(b.loc, rest)
	for b.accept(",") {
		if b.accept("function_name") {
			b.next()
			b.offset()
			continue
		}
		b.expect("inlined_at")
		caller := [3]int{b.count(), b.count(), b.count()}
		b.loc.InlinedAt = b.seen[caller]
		if b.loc.InlinedAt == nil {
			b.loc.InlinedAt = &Loc{File: caller[0], Line: caller[1], Column: caller[2]}
		}
	}
	b.seen[place] = b.loc
	b.function.Loc = cmp.Or(b.function.Loc, b.loc)
}

func (b *bodyParser) instructionOrLabel() {
	in := Instruction{Line: b.token.line, Offset: b.start(), Loc: b.loc}
	if b.accept("@") {
		guard := b.name()
		in.Guard = &guard
	}
	name := b.take(word, "an instruction")
	if in.Guard == nil && b.token.text == ":" {
		b.label(name)
		return
	}
	for b.token.kind == directive {
		name += b.next().text
	}
	parts := strings.Split(name, ".")
	in.Opcode, in.Modifiers = parts[0], parts[1:]
	b.calling = in.Opcode == "call"
	in.Operands = b.operands(";")
	in.End = b.ended
	b.function.Body = append(b.function.Body, in)
}

func (b *bodyParser) label(name string) {
	if _, ok := b.scope.labels[name]; ok {
		b.failf("the label %s is defined twice", name)
	}
	b.expect(":")
	switch {
	case b.accept(".callprototype"), b.accept(".calltargets"):
		b.skipThrough(";")
	case b.accept(".branchtargets"):
		b.scope.labels[name] = Operand{Kind: Targets, Name: name, Elements: b.operands(";")}
	default:
		b.scope.labels[name] = Operand{Kind: Label, Name: name, Index: len(b.function.Body)}
	}
}

func (b *bodyParser) operands(closer string) (operands []Operand) {
	defer b.nested()()
	b.list(closer, func() { operands = append(operands, b.operand()) })
	for i := range operands {
		if o := &operands[i]; o.Kind == Name && o.Var == nil {
			b.scope.unresolved = append(b.scope.unresolved, o)
		}
	}
	return operands
}

func (b *bodyParser) operand() Operand {
	var o Operand
	switch {
	case b.accept("["):
		return Operand{Kind: Address, Elements: b.operands("]")}
	case b.calling && b.accept("("):
		return Operand{Kind: List, Elements: b.operands(")")}
	case b.accept("{"):
		o = Operand{Kind: Vector, Elements: b.operands("}")}
	case b.accept("WARP_SZ"):
		return Operand{Kind: Integer, Value: 32}
	case b.token.kind == word || b.token.text == "!":
		o = b.name()
		o.Value = b.offset()
	default:
		return b.constant()
	}
	if b.accept("|") {
		return Operand{Kind: Pair, Elements: []Operand{o, b.name()}}
	}
	return o
}

func (b *bodyParser) name() Operand {
	o := Operand{Kind: Name, Negated: b.accept("!")}
	o.Name, o.Component, _ = strings.Cut(b.take(word, "a name"), ".")
	o.Var, o.Index = b.scope.find(o.Name)
	return o
}

// checkBranch makes sure that a branch's targets are labels, which Blocks relies on.
func (b *bodyParser) checkBranch(in *Instruction) {
	if in.Opcode != "bra" && in.Opcode != "brx" {
		return
	}
	targets := in.targets()
	if len(targets) == 0 {
		panic(&Error{in.Line, in.Opcode + " has no target"})
	}
	for _, target := range targets {
		if target.Kind != Label {
			panic(&Error{in.Line, "there is no label " + strconv.Quote(target.Name)})
		}
	}
}
