package cpp

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// value is a number in an #if. If it has a doubt, it is a guess.
type value struct {
	n        int64
	unsigned bool
	doubt    string
}

func truth(holds bool, doubt string) value {
	if holds {
		return value{n: 1, doubt: doubt}
	}
	return value{doubt: doubt}
}

// condition evaluates one #if or #elif.
type condition struct {
	*expander
	at      line
	current Token
	doubt   string // of the macros that were expanded
}

// evaluate returns the value of the directive that starts a branch.
func (p *preprocessor) evaluate(l line) value {
	c := &condition{at: l}
	c.expander = &expander{preprocessor: p, read: func() (Token, bool) { return Token{}, false }}
	c.doubted = func(_ Token, doubt string) { c.doubt = cmp.Or(c.doubt, doubt) }
	c.push(l.operands()...)
	switch l.directive() {
	case "else":
		return value{n: 1}
	case "ifdef", "elifdef":
		return c.defined()
	case "ifndef", "elifndef":
		v := c.defined()
		return truth(v.n == 0, v.doubt)
	}
	c.advance()
	v := c.ternary()
	if c.current.Text != "" {
		c.unreadable()
	}
	v.doubt = cmp.Or(v.doubt, c.doubt)
	return v
}

func (c *condition) advance() { c.current, _ = c.next() }

func (c *condition) accept(text string) bool {
	if c.current.Text != text {
		return false
	}
	c.advance()
	return true
}

func (c *condition) unreadable() {
	c.doubt = cmp.Or(c.doubt, c.at.place()+" has an #if that kerf cannot evaluate")
}

func (c *condition) defined() value {
	name, _ := c.nextRaw()
	if name.Text == "(" {
		name, _ = c.nextRaw()
		c.nextRaw()
	}
	if m := c.macros[name.Text]; m != nil {
		return truth(m.defined, m.doubt)
	}
	return c.undefined(name.Text)
}

// undefined is the value of a name that no #define has set.
func (c *condition) undefined(name string) value {
	if c.macros[name] != nil {
		return value{}
	}
	if name == "__has_include" {
		return value{n: 1}
	}
	likely, why := c.environment.Guess(name)
	if why != "" {
		return value{n: likely, doubt: fmt.Sprintf("%s tests %s, %s", c.at.place(), name, why)}
	}
	c.addPiece(Assumption, name, c.at, c.at.tokens[0])
	return value{}
}

func (c *condition) ternary() value {
	v := c.binary(0)
	if !c.accept("?") {
		return v
	}
	chosen := c.ternary()
	c.accept(":")
	other := c.ternary()
	if v.n == 0 {
		chosen, other = other, chosen
	}
	return value{chosen.n, chosen.unsigned || other.unsigned, cmp.Or(v.doubt, chosen.doubt)}
}

// precedence lists the binary operators, loosest first.
var precedence = [][]string{
	{"||", "or"}, {"&&", "and"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", ">", "<=", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
}

func (c *condition) binary(level int) value {
	if level == len(precedence) {
		return c.unary()
	}
	v := c.binary(level + 1)
	for operator := c.current.Text; slices.Contains(precedence[level], operator); operator = c.current.Text {
		c.advance()
		v = apply(operator, v, c.binary(level+1))
	}
	return v
}

func apply(operator string, a, b value) value {
	doubt := cmp.Or(a.doubt, b.doubt)
	order := cmp.Compare(a.n, b.n)
	if a.unsigned || b.unsigned {
		order = cmp.Compare(uint64(a.n), uint64(b.n))
	}
	switch operator {
	case "||", "or":
		if a.n != 0 && a.doubt == "" || b.n != 0 && b.doubt == "" {
			return value{n: 1}
		}
		return truth(a.n != 0 || b.n != 0, doubt)
	case "&&", "and":
		if a.n == 0 && a.doubt == "" || b.n == 0 && b.doubt == "" {
			return value{}
		}
		return truth(a.n != 0 && b.n != 0, doubt)
	case "==", "!=", "<", ">", "<=", ">=":
		holds := strings.Contains(operator, [3]string{"<", "=", ">"}[order+1])
		return truth(operator != "!=" && holds || operator == "!=" && order != 0, doubt)
	case "<<":
		return value{a.n << uint64(b.n), a.unsigned, doubt}
	case ">>":
		if a.unsigned {
			return value{int64(uint64(a.n) >> uint64(b.n)), true, doubt}
		}
		return value{a.n >> uint64(b.n), false, doubt}
	}
	unsigned := a.unsigned || b.unsigned
	if unsigned {
		return value{int64(arithmetic(operator, uint64(a.n), uint64(b.n))), true, doubt}
	}
	return value{arithmetic(operator, a.n, b.n), false, doubt}
}

// arithmetic gives 0 for a division by 0, which valid code has only where the result is not used.
func arithmetic[T int64 | uint64](operator string, a, b T) T {
	switch {
	case operator == "|":
		return a | b
	case operator == "^":
		return a ^ b
	case operator == "&":
		return a & b
	case operator == "+":
		return a + b
	case operator == "-":
		return a - b
	case operator == "*" || b == 0:
		return a * b
	case operator == "/":
		return a / b
	}
	return a % b
}

func (c *condition) unary() value {
	c.nesting++
	defer func() { c.nesting-- }()
	t := c.current
	var v value
	switch {
	case c.nesting > maxNesting:
		c.unreadable()
	case t.Text == "defined":
		v = c.defined()
		c.advance()
	case t.Text == "__has_include":
		v = c.hasInclude()
		c.advance()
	case c.accept("!") || c.accept("not"):
		v = c.unary()
		v = truth(v.n == 0, v.doubt)
	case c.accept("-"):
		v = c.unary()
		v.n = -v.n
	case c.accept("~"):
		v = c.unary()
		v.n = ^v.n
	case c.accept("+"):
		v = c.unary()
	case c.accept("("):
		v = c.ternary()
		if !c.accept(")") {
			c.unreadable()
		}
	case c.accept("true"):
		v.n = 1
	case c.accept("false"):
	case t.IsName():
		v = c.undefined(t.Text)
		c.advance()
		if c.current.Text == "(" { // as in __has_builtin(x)
			c.bracketed()
			c.advance()
			v.doubt = cmp.Or(v.doubt, c.at.place()+" calls "+t.Text+", which kerf does not know")
		}
	default:
		v = c.number(t.Text)
		c.advance()
	}
	return v
}

func (c *condition) number(text string) value {
	digits := strings.TrimRight(text, "uUlL")
	n, err := strconv.ParseUint(strings.ReplaceAll(digits, "'", ""), 0, 64)
	if err != nil || strings.HasPrefix(text, "'") {
		c.unreadable()
	}
	return value{n: int64(n), unsigned: int64(n) < 0 || strings.ContainsAny(text[len(digits):], "uU")}
}

// bracketed reads up to the ) for a ( that has been read.
func (c *condition) bracketed() (inside []Token) {
	for depth := 1; ; {
		t, ok := c.nextRaw()
		depth += map[string]int{"(": 1, ")": -1}[t.Text]
		if !ok || depth == 0 {
			return inside
		}
		inside = append(inside, t)
	}
}

func (c *condition) hasInclude() value {
	c.nextRaw()
	include, ok := c.headerName(c.bracketed())
	if !ok {
		c.unreadable()
		return value{}
	}
	found, sure := c.environment.Has(include)
	if !sure {
		return truth(found, fmt.Sprintf("%s asks whether there is a %s, which depends on the compiler", c.at.place(), include.Name))
	}
	return truth(found, "")
}
