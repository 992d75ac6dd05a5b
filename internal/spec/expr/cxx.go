package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// cxxForms gives each op in C++, over doubles a, b and c.
var cxxForms = map[string]string{
	"+": "a + b", "-": "a - b", "*": "a * b", "/": "a / b", "//": "floor(a / b)", "%": "a - b * floor(a / b)",
	"**": "a == floor(a) && b == floor(b) && b >= 0 ? rint(pow(a, b)) : pow(a, b)",
	"&":  "(long long)a & (long long)b", "|": "(long long)a | (long long)b", "^": "(long long)a ^ (long long)b",
	"<<": "(long long)a << (int)b", ">>": "(long long)a >> (int)b",
	"<": "a < b", "<=": "a <= b", "==": "a == b", "!=": "a != b", ">=": "a >= b", ">": "a > b",
	"and": "a ? b : a", "or": "a ? a : b", "not": "!a", "if": "a ? b : c",
	opSign + "+": "a", opSign + "-": "-a", opSign + "~": "-a - 1",
	"abs": "fabs(a)", "float": "a", "int": "trunc(a)", "min": "fmin(a, b)", "max": "fmax(a, b)", "ceil_div": "ceil(a / b)",
	"next_pow2": "a > 1 ? ldexp(1.0, ilogb(a - 1) + 1) : 1",
}

// Cxx translates a numeric expression to CUDA C++. It computes in double, so integers are exact up to 2**53.
func (e *Expr) Cxx() (string, error) { return e.root.cxx() }

func (n node) cxx() (string, error) {
	const longest = 1 << 20
	errForm := errors.New("only numbers, operators, abs, min, max, int and float can be computed on the device")
	if x, ok := Float(n.value); ok && !math.IsInf(x, 0) {
		return strconv.FormatFloat(x, 'e', -1, 64), nil
	} else if n.op == opName {
		return fmt.Sprintf("double(%s)", n.value), nil
	}
	folds := n.op == "and" || n.op == "or" || n.op == "min" || n.op == "max"
	if cxxForms[n.op] == "" {
		return "", errForm
	}
	call := func(args ...string) string {
		params := []string{"double a", "double b", "double c"}[:len(args)]
		return fmt.Sprintf("[](%s) -> double { return %s; }(%s)", strings.Join(params, ", "), cxxForms[n.op], strings.Join(args, ", "))
	}
	var args []string
	for _, arg := range n.args {
		text, err := arg.cxx()
		if err != nil {
			return "", err
		}
		args = append(args, text)
		if folds && len(args) == 2 {
			args = []string{call(args...)}
		}
		if len(args[len(args)-1]) > longest {
			return "", errors.New("the expression is too long")
		}
	}
	if folds {
		return args[0], nil
	}
	return call(args...), nil
}
