package outline

import (
	"slices"
	"strconv"
	"strings"
)

// Kind is what a Node is.
type Kind int

const (
	Unreadable Kind = iota
	Number
	Name   // Text, which may have :: and template arguments
	Unary  // Text is the operator
	Binary // likewise
	Choice // a ? b : c
	Call   // Args[0] is what is called; T{a, b} is one too
	Member // Args[0].Text
	Index
	Cast   // Text is the type
	SizeOf // Text is the type or the expression
	List   // {a, b}
)

// Node is a part of a C++ expression.
type Node struct {
	Kind Kind
	Text string
	Args []*Node
	Code Code // that it was read from
}

// Value reads a Number.
func (n *Node) Value() (value float64, isFloat bool) {
	text := strings.ToLower(strings.ReplaceAll(n.Text, "'", ""))
	if whole, err := strconv.ParseUint(strings.TrimRight(text, "ul"), 0, 64); err == nil {
		return float64(whole), false
	}
	value, _ = strconv.ParseFloat(strings.TrimRight(text, "fl"), 64)
	return value, true
}

// Base is a Name without its scopes and template arguments.
func (n *Node) Base() string {
	code := n.Code
	if last := len(code) - 1; code.At(last) == ">" {
		return code.At(code.AngleOpener(last) - 1)
	}
	return code.At(len(code) - 1)
}

// Parse reads an expression. It knows no declarations, so it tells a cast or a template by its look.
func Parse(code Code) *Node {
	const longest = 2000 // bounds the recursion
	p := &parser{code: code}
	if len(code) <= longest {
		if n := p.choice(); p.at == len(code) {
			return n
		}
	}
	return &Node{Code: code}
}

type parser struct {
	code Code
	at   int
}

func (p *parser) peek() string { return p.code.At(p.at) }

func (p *parser) node(kind Kind, text string, start int, args ...*Node) *Node {
	p.at = min(p.at, len(p.code))
	return &Node{Kind: kind, Text: text, Args: args, Code: p.code[min(start, p.at):p.at]}
}

// bracketed consumes a bracket, with all up to its closer.
func (p *parser) bracketed() Code {
	inside := p.code.Inside(p.at)
	p.at += len(inside) + 2
	return inside
}

func (p *parser) list() (items []*Node) {
	for _, item := range p.bracketed().Split() {
		items = append(items, Parse(item))
	}
	return items
}

func (p *parser) choice() *Node {
	start := p.at
	condition := p.binary(1)
	if p.peek() != "?" {
		return condition
	}
	p.at++
	yes := p.choice()
	p.at++
	return p.node(Choice, "", start, condition, yes, p.choice())
}

var (
	precedence = map[string]int{
		"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, ">": 7, "<=": 7, ">=": 7,
		"<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
	}
	operatorWords = strings.NewReplacer("and", "&&", "or", "||")
)

func (p *parser) binary(lowest int) *Node {
	start := p.at
	for left := p.unary(); ; {
		op, length := operatorWords.Replace(p.peek()), 1
		if op == ">" && p.code.At(p.at+1) == ">" {
			op, length = ">>", 2
		}
		if precedence[op] < lowest {
			return left
		}
		p.at += length
		left = p.node(Binary, op, start, left, p.binary(precedence[op]+1))
	}
}

func (p *parser) unary() *Node {
	start := p.at
	switch text := p.peek(); {
	case len(text) == 1 && strings.Contains("-+!~*&", text):
		p.at++
		return p.node(Unary, text, start, p.unary())
	case text == "sizeof" && p.code.At(p.at+1) == "(":
		p.at++
		return p.node(SizeOf, p.bracketed().String(), start)
	case text == "(" && p.isCast():
		return p.node(Cast, p.bracketed().String(), start, p.unary())
	}
	return p.postfix(start, p.primary())
}

func (p *parser) isCast() bool {
	inside, next := p.code.Inside(p.at), p.code.At(p.code.Closer(p.at)+1)
	last := inside.At(len(inside) - 1)
	isOperand := next == "(" || isNumber(next) || IsName(next) && precedence[operatorWords.Replace(next)] == 0
	return isOperand || last == "*" || slices.Contains(typeWords, last)
}

func (p *parser) primary() *Node {
	start := p.at
	switch text := p.peek(); {
	case isNumber(text):
		p.at++
		return p.node(Number, text, start)
	case text == "(":
		return Parse(p.bracketed())
	case text == "{":
		return p.node(List, "", start, p.list()...)
	case IsName(text) || text == "::":
		name := p.name()
		if open := name.Code.Index("<"); open > 0 && strings.HasSuffix(name.Code.At(0), "_cast") && p.peek() == "(" {
			return p.node(Cast, name.Code[open+1:len(name.Code)-1].String(), start, Parse(p.bracketed()))
		}
		return name
	}
	p.at++
	return p.node(Unreadable, "", start)
}

func (p *parser) name() *Node {
	start := p.at
	for more := true; more; more = p.peek() == "::" {
		if p.peek() == "::" {
			p.at++
		}
		if p.peek() == "template" {
			p.at++
		}
		p.at++
		if p.code.At(p.at-1) == "decltype" && p.peek() == "(" {
			p.bracketed()
		}
		closer := p.code.AngleCloser(p.at)
		if next := p.code.At(closer + 1); closer > 0 && !IsName(next) && !isNumber(next) {
			p.at = closer + 1
		}
	}
	n := p.node(Name, "", start)
	n.Text = n.Code.String()
	return n
}

func (p *parser) postfix(start int, n *Node) *Node {
	for {
		switch p.peek() {
		case "(", "{":
			n = p.node(Call, "", start, append([]*Node{n}, p.list()...)...)
		case "[":
			n = p.node(Index, "", start, n, Parse(p.bracketed()))
		case ".", "->":
			p.at++
			n = p.node(Member, p.name().Base(), start, n)
		default:
			return n
		}
	}
}
