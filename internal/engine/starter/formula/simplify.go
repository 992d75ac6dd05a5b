package formula

import (
	"math"
	"slices"
)

// Apply returns an operation in its plainest form, or nil if an operand is nil. "if" takes the condition first.
func Apply(op string, args ...*Expr) *Expr {
	if slices.Contains(args, nil) {
		return nil
	}
	e, a, b := &Expr{Op: op, Args: args}, args[0], args[len(args)-1]
	isOne := func(e *Expr) bool { return e.Is(1) && !e.IsFloat }
	switch {
	case op == "if" && a.IsNumber():
		return args[2-int(truth(a.Number != 0))]
	case !slices.ContainsFunc(args, func(arg *Expr) bool { return !arg.IsNumber() }):
		if value := e.Value(); !math.IsNaN(value) && !math.IsInf(value, 0) {
			return &Expr{Number: value, IsFloat: e.Floating()}
		}
		return nil
	case op == "int" && !a.Floating(), (op == "*" || op == "//" || op == "ceil_div") && isOne(b), (op == "+" || op == "-") && b.Is(0):
		return a
	case op == "*" && isOne(a), op == "+" && a.Is(0):
		return b
	case op == "//":
		if dividend := roundedUp(a, b); dividend != nil {
			return Apply("ceil_div", dividend, b)
		}
	case op == "+" && isOne(a) && b.Op == "//":
		return Apply("+", b, a)
	case op == "+" && isOne(b) && a.Op == "//" && a.Args[0].Op == "-" && a.Args[0].Args[1].Is(1):
		return Apply("ceil_div", a.Args[0].Args[0], a.Args[1])
	}
	return e
}

// roundedUp returns n if sum is n + divisor - 1, and otherwise nil.
func roundedUp(sum, divisor *Expr) *Expr {
	if sum.Op == "-" && sum.Args[1].Is(1) && sum.Args[0].Op == "+" {
		if at := slices.IndexFunc(sum.Args[0].Args, func(term *Expr) bool { return Equal(term, divisor) }); at >= 0 {
			return sum.Args[0].Args[1-at]
		}
	}
	if sum.Op != "+" {
		return nil
	}
	switch left, right := sum.Args[0], sum.Args[1]; {
	case Equal(right, Apply("-", divisor, Int(1))):
		return left
	case Equal(right, divisor) && left.Op == "-" && left.Args[1].Is(1):
		return left.Args[0]
	}
	return nil
}

// Product is 1 for no factors.
func Product(factors ...*Expr) *Expr {
	product := Int(1)
	for _, factor := range factors {
		product = Apply("*", product, factor)
	}
	return product
}
