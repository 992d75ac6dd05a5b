package formula

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// How tightly the operators bind, as in Python.
const (
	comparing = 5
	signed    = 12
	atom      = 14
)

var strength = map[string]int{
	"if": 1, "or": 2, "and": 3, "not": 4, "==": comparing, "!=": comparing, "<": comparing, ">": comparing, "<=": comparing, ">=": comparing,
	"|": 6, "^": 7, "&": 8, "<<": 9, ">>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "//": 11, "%": 11, "negative": signed, "~": signed, "**": 13,
}

// Spell writes e for a spec. A variable for which inline is true gives way to its definition.
func (e *Expr) Spell(inline func(*Var) bool) string { return e.spell(inline, 0) }

func (e *Expr) spell(inline func(*Var) bool, around int) string {
	if e.Var != nil && inline(e.Var) {
		return e.Var.Definition.spell(inline, around)
	}
	own, text := strength[e.Op], ""
	operand := func(i, around int) string { return e.Args[i].spell(inline, around) }
	switch {
	case e.Var != nil:
		return e.Var.Name
	case e.Op == "":
		own, text = signed, Numeral(e.Number, e.IsFloat)
		if e.Number >= 0 {
			own = atom
		}
	case own == 0:
		var args []string
		for i := range e.Args {
			args = append(args, operand(i, 0))
		}
		return e.Op + "(" + strings.Join(args, ", ") + ")"
	case e.Op == "if":
		text = fmt.Sprintf("%s if %s else %s", operand(1, own+1), operand(0, own+1), operand(2, own))
	case len(e.Args) == 1:
		text = map[string]string{"negative": "-", "~": "~", "not": "not "}[e.Op] + operand(0, own)
	case own == comparing || e.Op == "**":
		text = operand(0, own+1) + " " + e.Op + " " + operand(1, own+1)
	case own > comparing && own < strength["+"]: // few know how bit operators bind
		text = operand(0, signed) + " " + e.Op + " " + operand(1, signed)
	case e.Op == "*" && e.Args[1].isProduct(inline):
		text = operand(0, own) + " * " + operand(1, own)
	default:
		text = operand(0, own) + " " + e.Op + " " + operand(1, own+1)
	}
	if own < around {
		return "(" + text + ")"
	}
	return text
}

// isProduct reports whether e is spelled with no operator but *.
func (e *Expr) isProduct(inline func(*Var) bool) bool {
	if e.Var != nil && inline(e.Var) {
		return e.Var.Definition.isProduct(inline)
	}
	return e.Op == "" || e.Op == "*" && e.Args[0].isProduct(inline) && e.Args[1].isProduct(inline)
}

// Numeral spells a number for both TOML and an expression.
func Numeral(x float64, isFloat bool) string {
	if !isFloat && x == math.Trunc(x) {
		return strconv.FormatFloat(x+0, 'f', 0, 64)
	}
	text := strconv.FormatFloat(x, 'g', 9, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}
