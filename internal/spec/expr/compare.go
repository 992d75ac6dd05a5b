package expr

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strings"
)

// Equal is Python's ==.
func Equal(a, b Value) bool {
	equal, _ := new(frame).compare("==", a, b)
	return equal
}

func (f *frame) compare(operator string, a, b Value) (bool, error) {
	if operator == "in" || operator == "not in" {
		found, err := f.contains(b, a)
		return found == (operator == "in"), err
	}
	x, xIsList := a.([]Value)
	if y, ok := b.([]Value); ok && xIsList {
		return f.compareLists(operator, x, y)
	}
	order, comparable := orderOf(a, b)
	switch {
	case operator == "==" || operator == "!=":
		return (comparable && order == 0 || a == nil && b == nil) == (operator == "=="), nil
	case !comparable:
		return false, fmt.Errorf("%s cannot be compared with %s", Describe(a), Describe(b))
	case order == unordered:
		return false, nil
	}
	return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2, nil
}

// compareLists lets the first pair that differs decide, and failing that the lengths.
func (f *frame) compareLists(operator string, a, b []Value) (bool, error) {
	for i := range min(len(a), len(b)) {
		if err := f.countSteps(1); err != nil {
			return false, err
		}
		if same, err := f.compare("==", a[i], b[i]); err != nil {
			return false, err
		} else if !same && (operator == "==" || operator == "!=") {
			return operator == "!=", nil
		} else if !same {
			return f.compare(operator, a[i], b[i])
		}
	}
	return f.compare(operator, int64(len(a)), int64(len(b)))
}

// unordered is the order of NaN and anything.
const unordered = 2

func orderOf(a, b Value) (order int, comparable bool) {
	if x, ok := small(a); ok {
		if y, ok := small(b); ok {
			return cmp.Compare(x, y), true
		}
	}
	if x, ok := a.(string); ok {
		y, ok := b.(string)
		return cmp.Compare(x, y), ok
	}
	x, xIsNumber := exactly(a)
	y, yIsNumber := exactly(b)
	switch {
	case !xIsNumber || !yIsNumber:
		return 0, false
	case x == nil || y == nil:
		return unordered, true
	}
	return x.Cmp(y), true
}

// exactly returns a number without rounding it, or nil for NaN.
func exactly(v Value) (*big.Float, bool) {
	if n, ok := Integer(v); ok {
		return new(big.Float).SetInt(n), true
	}
	x, ok := v.(float64)
	if !ok || math.IsNaN(x) {
		return nil, ok
	}
	return big.NewFloat(x), true
}

func (f *frame) contains(container, item Value) (bool, error) {
	text, inText := container.(string)
	if part, ok := item.(string); ok && inText {
		return strings.Contains(text, part), nil
	}
	items, err := f.iterate(container)
	for i := 0; err == nil && i < len(items); i++ {
		var same bool
		if same, err = f.compare("==", item, items[i]); same {
			return true, err
		}
	}
	return false, err
}
