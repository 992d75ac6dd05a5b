package expr

import "math"

// Quick is a fast path for Eval, some twenty times faster, that computes in float64 from the
// numbers in slots. It returns NaN wherever its answer might differ from Eval's.
type Quick func(slots []float64) float64

// unsure is a NaN, so that arithmetic passes it on.
var unsure = math.NaN()

// AsQuick converts a value for a slot of a Quick. The result is NaN if it has no exact float64.
func AsQuick(v Value) float64 {
	if x, ok := Float(v); ok {
		return exactOnly(x)
	}
	return unsure
}

// exactOnly returns NaN outside the range in which a float64 holds every integer.
func exactOnly(x float64) float64 {
	if math.Abs(x) < 1<<53 {
		return x
	}
	return unsure
}

// QuickConstant is the Quick whose value is v.
func QuickConstant(v Value) Quick {
	x := AsQuick(v)
	return func([]float64) float64 { return x }
}

// Quick returns e's fast path. resolve gives the Quick for each name.
func (e *Expr) Quick(resolve func(name string) Quick) Quick {
	// A chained comparison has each inner operand twice, so nested ones could double without end.
	room := 1 << 12
	var build func(n node) Quick
	build = func(n node) Quick {
		room--
		if room < 0 {
			return QuickConstant(nil)
		}
		switch n.op {
		case opConstant:
			return QuickConstant(n.value)
		case opName:
			return resolve(n.value.(string))
		}
		args := make([]Quick, len(n.args))
		for i, arg := range n.args {
			args[i] = build(arg)
		}
		return quickOperation(n.op, args)
	}
	return build(e.root)
}

func quickOperation(op string, args []Quick) Quick {
	switch {
	case op == "and" || op == "or":
		return quickChain(op == "or", args)
	case op == "if":
		return func(s []float64) float64 {
			if c := args[0](s); c != c {
				return c
			} else if c != 0 {
				return args[1](s)
			}
			return args[2](s)
		}
	case op == "not":
		return quickOperation("==", []Quick{args[0], QuickConstant(false)})
	case op == opSign+"-":
		return quickOperation("-", []Quick{QuickConstant(false), args[0]})
	case len(args) != 2:
		return QuickConstant(nil)
	}
	a, b := args[0], args[1]
	switch op {
	case "+":
		return func(s []float64) float64 { return exactOnly(a(s) + b(s)) }
	case "-":
		return func(s []float64) float64 { return exactOnly(a(s) - b(s)) }
	case "*":
		return func(s []float64) float64 { return exactOnly(a(s) * b(s)) }
	case "/":
		return func(s []float64) float64 { return exactOnly(a(s) / b(s)) }
	case "//":
		return quickDivision(a, b, func(x, y int64) int64 { return x / y })
	case "%":
		return quickDivision(a, b, func(x, y int64) int64 { return x % y })
	case "ceil_div":
		return quickDivision(a, b, func(x, y int64) int64 { return (x + y - 1) / y })
	case "min":
		return func(s []float64) float64 { return min(a(s), b(s)) }
	case "max":
		return func(s []float64) float64 { return max(a(s), b(s)) }
	}
	if answers, ok := comparisons[op]; ok {
		return quickComparison(a, b, answers)
	}
	return QuickConstant(nil)
}

// comparisons holds each operator's answer where its left side is less, equal and greater.
var comparisons = map[string][3]float64{"<": {1, 0, 0}, "<=": {1, 1, 0}, "==": {0, 1, 0}, "!=": {1, 0, 1}, ">=": {0, 1, 1}, ">": {0, 0, 1}}

func quickComparison(a, b Quick, answers [3]float64) Quick {
	return func(s []float64) float64 {
		switch x, y := a(s), b(s); {
		case x < y:
			return answers[0]
		case x == y:
			return answers[1]
		case x > y:
			return answers[2]
		}
		return unsure
	}
}

// quickDivision takes only the operands for which Go's division is Python's.
func quickDivision(a, b Quick, divide func(x, y int64) int64) Quick {
	return func(s []float64) float64 {
		if x, y := a(s), b(s); x >= 0 && y > 0 && x == float64(int64(x)) && y == float64(int64(y)) {
			return float64(divide(int64(x), int64(y)))
		}
		return unsure
	}
}

func quickChain(decisive bool, operands []Quick) Quick {
	if len(operands) == 1 {
		return operands[0]
	}
	return func(s []float64) (x float64) {
		for _, operand := range operands {
			x = operand(s)
			if x != x || (x != 0) == decisive {
				break
			}
		}
		return x
	}
}
