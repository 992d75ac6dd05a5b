package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"kerf/internal/base/suggest"
)

// parser turns tokens into nodes by recursive descent. After the first error it
// sees only the end of the text, so every rule returns at once.
type parser struct {
	tokens []token
	names  []string // every use of a name from the Scope
	depth  int
	err    error
}

// Parse reads an expression.
func Parse(source string) (*Expr, error) {
	tokens, err := lex(source)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens}
	root := p.bareTuple()
	if p.peek().kind != end {
		p.unexpected()
	}
	if p.err != nil {
		return nil, p.err
	}
	e := &Expr{source: source, root: root}
	for _, name := range p.names {
		if !slices.Contains(e.names, name) {
			e.names = append(e.names, name)
		}
	}
	return e, nil
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.tokens = []token{{}}
}

func (p *parser) unexpected() {
	if t := p.peek(); t.kind == end {
		p.fail(errors.New("the expression ends too early"))
	} else {
		p.fail(fmt.Errorf("unexpected `%s`", t.text))
	}
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) at(symbols ...string) bool {
	return p.peek().kind == symbol && slices.Contains(symbols, p.peek().text)
}

func (p *parser) accept(text string) bool { return p.at(text) && p.next().kind == symbol }

func (p *parser) expect(text string) {
	if p.peek().kind == end {
		p.fail(fmt.Errorf("`%s` is missing at the end", text))
	} else if !p.accept(text) {
		p.fail(fmt.Errorf("expected `%s`, found `%s`", text, p.peek().text))
	}
}

// nested parses with rule, one level deeper.
func (p *parser) nested(rule func() node) node {
	p.depth++
	if p.depth > maxDepth {
		p.fail(fmt.Errorf("the expression is nested more than %d deep", maxDepth))
		return node{}
	}
	defer func() { p.depth-- }()
	return rule()
}

// bareTuple takes "128, 256" as a list.
func (p *parser) bareTuple() node {
	items := []node{p.expression()}
	if !p.at(",") {
		return items[0]
	}
	for p.accept(",") && p.peek().kind != end {
		items = append(items, p.expression())
	}
	return list(items)
}

func (p *parser) expression() node { return p.nested(p.conditional) }

func (p *parser) conditional() node {
	yes := p.or()
	if !p.accept("if") {
		return yes
	}
	condition := p.or()
	p.expect("else")
	no := p.expression()
	return node{op: "if", args: []node{condition, yes, no}, eval: func(f *frame) (Value, error) {
		v, err := condition.eval(f)
		if err != nil {
			return nil, err
		}
		if Truth(v) {
			return yes.eval(f)
		}
		return no.eval(f)
	}}
}

func (p *parser) or() node  { return p.shortCircuit("or", true, p.and) }
func (p *parser) and() node { return p.shortCircuit("and", false, p.not) }

func (p *parser) shortCircuit(keyword string, decisive bool, operand func() node) node {
	operands := []node{operand()}
	for p.accept(keyword) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return node{op: keyword, args: operands, eval: func(f *frame) (v Value, err error) {
		for _, n := range operands {
			if v, err = n.eval(f); err != nil || Truth(v) == decisive {
				break
			}
		}
		return v, err
	}}
}

func (p *parser) not() node {
	if !p.accept("not") {
		return p.comparison()
	}
	operand := p.nested(p.not)
	return node{op: "not", args: []node{operand}, eval: func(f *frame) (Value, error) {
		v, err := operand.eval(f)
		return !Truth(v), err
	}}
}

func (p *parser) comparison() node {
	first := p.binary(0)
	var operators []string
	var operands []node
	for p.at("<", "<=", ">", ">=", "==", "!=", "in", "not") {
		operator := p.next().text
		if operator == "not" {
			p.expect("in")
			operator = "not in"
		}
		operators, operands = append(operators, operator), append(operands, p.binary(0))
	}
	if operators == nil {
		return first
	}
	// In the syntax tree, a < b < c is a < b and b < c.
	pairs, previous := make([]node, len(operands)), first
	for i, operand := range operands {
		pairs[i], previous = node{op: operators[i], args: []node{previous, operand}}, operand
	}
	return node{op: "and", args: pairs, eval: func(f *frame) (Value, error) {
		left, err := first.eval(f)
		for i := 0; err == nil && i < len(operands); i++ {
			var right Value
			if right, err = operands[i].eval(f); err != nil {
				break
			}
			var holds bool
			if holds, err = f.compare(operators[i], left, right); !holds {
				return false, err
			}
			left = right
		}
		return true, err
	}}
}

// levels lists the binary operators that group to the left, loosest first.
var levels = [][]string{{"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}}

func (p *parser) binary(level int) node {
	if level == len(levels) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for p.at(levels[level]...) {
		operator := operators[p.next().text]
		left = apply(operator.text, left, p.binary(level+1), operator.apply)
	}
	return left
}

func (p *parser) unary() node {
	if p.at("-", "+", "~") {
		sign := p.next().text
		operand := p.nested(p.unary)
		return node{op: opSign + sign, args: []node{operand}, eval: func(f *frame) (Value, error) {
			v, err := operand.eval(f)
			if err != nil {
				return nil, err
			}
			return applySign(sign, v)
		}}
	}
	base := p.atom()
	for p.accept("[") {
		base = apply("", base, p.expression(), index)
		p.expect("]")
	}
	if p.accept("**") {
		return apply("**", base, p.nested(p.unary), operators["**"].apply)
	}
	return base
}

func (p *parser) atom() node {
	switch t := p.peek(); {
	case t.kind == literal:
		return constant(p.next().value)
	case t.kind == name:
		p.next()
		if p.accept("(") {
			return p.call(t.text)
		}
		p.names = append(p.names, t.text)
		return lookup(t.text)
	case p.accept("("):
		items, comma, generator := p.items(")")
		if len(items) == 1 && (generator || !comma) {
			return items[0]
		}
		return list(items)
	case p.accept("["):
		items, _, generator := p.items("]")
		if generator {
			return items[0]
		}
		return list(items)
	}
	p.unexpected()
	return node{}
}

// items parses up to the closing bracket. A comprehension is one item.
func (p *parser) items(closing string) (items []node, comma, generator bool) {
	for p.err == nil && !p.at(closing) {
		firstName := len(p.names)
		items = append(items, p.expression())
		if len(items) == 1 && p.at("for") {
			items[0], generator = p.comprehension(items[0], firstName), true
			break
		}
		if !p.accept(",") {
			break
		}
		comma = true
	}
	p.expect(closing)
	return items, comma, generator
}

func list(items []node) node {
	return node{op: opList, args: items, eval: func(f *frame) (Value, error) { return evalAll(f, items) }}
}

func (p *parser) call(function string) node {
	b, ok := builtins[function]
	if !ok {
		p.fail(fmt.Errorf("there is no function %s%s", function, suggest.Hint(function, slices.Sorted(maps.Keys(builtins)))))
	}
	args, _, _ := p.items(")")
	if len(args) < b.least || len(args) > b.most {
		p.fail(fmt.Errorf("%s does not take %d arguments", function, len(args)))
	}
	return node{op: function, args: args, eval: func(f *frame) (Value, error) {
		values, err := evalAll(f, args)
		if err != nil {
			return nil, err
		}
		v, err := b.call(f, values)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", function, err)
		}
		return v, nil
	}}
}
