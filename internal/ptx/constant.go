package ptx

import (
	"math"
	"strconv"
	"strings"
)

// constant reads a number, or an expression of integers.
func (p *parser) constant() Operand { return p.binary(1) }

func (p *parser) integer() uint64 { return p.mustBeInteger(p.constant()) }

func (p *parser) mustBeInteger(o Operand) uint64 {
	if o.Kind != Integer {
		p.failf("expected an integer before %v", p.token)
	}
	return o.Value
}

// offset reads the "+4", "+-4" or "-4" that may follow a name.
func (p *parser) offset() uint64 {
	if p.token.text == "+" || p.token.text == "-" {
		return p.integer()
	}
	return 0
}

var precedence = map[string]int{"|": 1, "^": 2, "&": 3, "<": 4, ">": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}

func (p *parser) binary(weakest int) Operand {
	left := p.unary()
	for precedence[p.token.text] >= weakest {
		operator := p.next().text
		if operator == "<" || operator == ">" {
			p.expect(operator) // shifts, lexed as two tokens
		}
		a, b := p.mustBeInteger(left), p.mustBeInteger(p.binary(precedence[operator]+1))
		if b == 0 && (operator == "/" || operator == "%") {
			p.failf("division by zero")
		}
		left.Value = operators[operator](a, b)
	}
	return left
}

var operators = map[string]func(a, b uint64) uint64{
	"|": func(a, b uint64) uint64 { return a | b },
	"^": func(a, b uint64) uint64 { return a ^ b },
	"&": func(a, b uint64) uint64 { return a & b },
	"<": func(a, b uint64) uint64 { return a << b },
	">": func(a, b uint64) uint64 { return uint64(int64(a) >> b) },
	"+": func(a, b uint64) uint64 { return a + b },
	"-": func(a, b uint64) uint64 { return a - b },
	"*": func(a, b uint64) uint64 { return a * b },
	"/": func(a, b uint64) uint64 { return uint64(int64(a) / int64(b)) },
	"%": func(a, b uint64) uint64 { return a % b },
}

func (p *parser) unary() Operand {
	defer p.nested()()
	switch {
	case p.accept("+"):
		return p.unary()
	case p.accept("~"):
		return Operand{Kind: Integer, Value: ^p.mustBeInteger(p.unary())}
	case p.accept("("):
		inner := p.constant()
		p.expect(")")
		return inner
	case p.accept("-"):
		o := p.unary()
		switch o.Kind {
		case Float32:
			o.Value ^= 1 << 31
		case Float64:
			o.Value ^= 1 << 63
		default:
			o.Value = -o.Value
		}
		return o
	}
	o, ok := literal(p.token.text)
	if p.token.kind != number || !ok {
		p.failf("expected an operand, found %v", p.token)
	}
	p.next()
	return o
}

func literal(text string) (Operand, bool) {
	text = strings.ToLower(text)
	if digits, ok := strings.CutPrefix(text, "0f"); ok {
		bits, err := strconv.ParseUint(digits, 16, 32)
		return Operand{Kind: Float32, Value: bits}, err == nil && len(digits) == 8
	}
	if digits, ok := strings.CutPrefix(text, "0d"); ok {
		bits, err := strconv.ParseUint(digits, 16, 64)
		return Operand{Kind: Float64, Value: bits}, err == nil && len(digits) == 16
	}
	if !hasBasePrefix(text) && strings.ContainsAny(text, ".e") {
		x, err := strconv.ParseFloat(text, 64)
		return Operand{Kind: Float64, Value: math.Float64bits(x)}, err == nil
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(text, "u"), 0, 64)
	return Operand{Kind: Integer, Value: n}, err == nil
}
