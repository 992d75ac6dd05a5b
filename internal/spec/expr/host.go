package expr

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// HostHelpers defines the C++ functions that the output of Host calls.
const HostHelpers = `constexpr long long floor_div(long long a, long long b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
constexpr long long ceil_div(long long a, long long b) { return -floor_div(-a, b); }
constexpr long long modulo(long long a, long long b) { return a - b * floor_div(a, b); }
constexpr long long power(long long a, long long b) { return b > 0 ? a * power(a, b - 1) : 1; }
constexpr long long next_pow2(long long a) { return a > 1 ? 2 * next_pow2(a - a / 2) : 1; }
constexpr long long lesser(long long a, long long b) { return a < b ? a : b; }
constexpr long long greater(long long a, long long b) { return a > b ? a : b; }
`

// hostForms has the ops that take whole numbers to a whole number. The others are spelled as in Python.
var hostForms = map[string]string{
	"//": "floor_div(%s, %s)", "%": "modulo(%s, %s)", "**": "power(%s, %s)", "ceil_div": "ceil_div(%s, %s)",
	"min": "lesser(%s, %s)", "max": "greater(%s, %s)", "abs": "greater(%s, -%[1]s)", "int": "%s", "next_pow2": "next_pow2(%s)",
	"and": "(%s ? %s : %[1]s)", "or": "(%s ? %[1]s : %s)", "not": "(!%s)", "if": "(%s ? %s : %s)",
	"<<": "(1LL * %s << %s)", opSign + "+": "%s", opSign + "-": "(-%s)", opSign + "~": "(~%s)",
}

// ErrNotWhole means that an expression needs more than integer arithmetic on the names that have no value yet.
var ErrNotWhole = errors.New("it cannot be written in whole numbers")

// Open gives the C++ for a name that has no value yet, or for that name's length.
type Open func(name string, length bool) (string, error)

// Host translates e to exact host C++ on long long: one item, or one for each item if e is a list.
// A part that uses only the names in known becomes a number, and open translates the other names.
func (e *Expr) Host(known Scope, open Open) (items []string, err error) {
	nodes := []node{e.root}
	if v, err := e.Eval(known); err == nil {
		if list, ok := v.([]Value); ok {
			nodes = nil
			for _, item := range list {
				nodes = append(nodes, constant(item))
			}
		}
	} else if e.root.op == opList {
		nodes = e.root.args
	}
	items = make([]string, len(nodes))
	for i, n := range nodes {
		if items[i], err = n.host(known, open); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (n node) host(known Scope, open Open) (string, error) {
	const longest = 1 << 16
	if n.eval != nil {
		if v, err := n.eval(&frame{scope: known}); err == nil {
			return hostNumber(v)
		}
	}
	form, isCall := hostForms[n.op]
	switch {
	case n.op == opName:
		return open(n.value.(string), false)
	case n.op == "len" && n.args[0].op == opName:
		return open(n.args[0].value.(string), true)
	case n.op == "if":
		if v, err := n.args[0].eval(&frame{scope: known}); err == nil {
			return n.args[map[bool]int{true: 1, false: 2}[Truth(v)]].host(known, open)
		}
	case !isCall && !strings.Contains(" + - * & | ^ >> < <= == != >= > ", " "+n.op+" "):
		return "", ErrNotWhole
	case !isCall:
		form = "(%s " + n.op + " %s)"
	}
	var args []any
	folds := n.op == "and" || n.op == "or" || n.op == "min" || n.op == "max"
	for _, arg := range n.args {
		text, err := arg.host(known, open)
		if err != nil || len(text) > longest {
			return "", ErrNotWhole
		}
		args = append(args, text)
		if folds && len(args) == 2 {
			args = []any{fmt.Sprintf(form, args...)}
		}
	}
	if folds {
		return args[0].(string), nil
	}
	return fmt.Sprintf(form, args...), nil
}

func hostNumber(v Value) (string, error) {
	n, whole := Whole(v)
	if !whole || !n.IsInt64() || n.Int64() == math.MinInt64 {
		return "", ErrNotWhole
	}
	if n.Sign() < 0 {
		return "(" + n.String() + "LL)", nil
	}
	return n.String() + "LL", nil
}
