// Package formula holds arithmetic over named variables, which can be computed, and spelled as a spec's expression.
package formula

import (
	"math"
	"slices"
)

// Expr is a number, a variable, or an operation that is spelled as in a spec.
type Expr struct {
	Op   string // "" for a number or a variable
	Args []*Expr
	Var  *Var

	Number  float64
	IsFloat bool // of a number
}

// Var is a name in a spec. Its Value counts unless it has a Definition.
type Var struct {
	Name       string
	Definition *Expr
	Value      float64
	IsFloat    bool
	// Given holds the values that the source gives it.
	Given  []float64
	Origin Origin
	// Cxx is a constant expression that only the compiler can compute.
	Cxx string
}

// Origin is where a Var comes from.
type Origin int

const (
	Local      Origin = iota // a variable or a parameter of a host function
	Global                   // a macro or a constant, which device code can see too
	Undeclared               // a name that the source does not define
	Device                   // such as device.sms
)

// Int returns a whole number.
func Int[N int | int64 | float64](n N) *Expr { return &Expr{Number: float64(n)} }

// Float returns a number that makes arithmetic floating.
func Float(x float64) *Expr { return &Expr{Number: x, IsFloat: true} }

// Of returns a use of v.
func Of(v *Var) *Expr { return &Expr{Var: v} }

// IsNumber is false of nil.
func (e *Expr) IsNumber() bool { return e != nil && e.Op == "" && e.Var == nil }

// Is reports whether e is just this number.
func (e *Expr) Is(n float64) bool { return e.IsNumber() && e.Number == n }

// Floating reports whether e's value is a float rather than an integer.
func (e *Expr) Floating() bool {
	switch {
	case e.Var != nil && e.Var.Definition != nil:
		return e.Var.Definition.Floating()
	case e.Var != nil:
		return e.Var.IsFloat
	case e.Op == "int" || e.Op == "ceil_div" || strength[e.Op] == comparing:
		return false
	}
	return e.IsFloat || e.Op == "/" || slices.ContainsFunc(e.Args, (*Expr).Floating)
}

// Value computes e. It is NaN or infinite where a spec would report an error.
func (e *Expr) Value() float64 {
	switch {
	case e.Var != nil && e.Var.Definition != nil:
		return e.Var.Definition.Value()
	case e.Var != nil:
		return e.Var.Value
	case e.Op == "":
		return e.Number
	case e.Op == "if" && e.Args[0].Value() != 0:
		return e.Args[1].Value()
	case e.Op == "if":
		return e.Args[2].Value()
	}
	a, b := e.Args[0].Value(), 0.0
	if len(e.Args) > 1 {
		b = e.Args[1].Value()
	}
	return operations[e.Op](a, b)
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var operations = map[string]func(a, b float64) float64{
	"+":        func(a, b float64) float64 { return a + b },
	"-":        func(a, b float64) float64 { return a - b },
	"*":        func(a, b float64) float64 { return a * b },
	"/":        func(a, b float64) float64 { return a / b },
	"//":       func(a, b float64) float64 { return math.Floor(a / b) },
	"%":        func(a, b float64) float64 { return a - b*math.Floor(a/b) },
	"<<":       func(a, b float64) float64 { return a * math.Exp2(b) },
	">>":       func(a, b float64) float64 { return math.Floor(a / math.Exp2(b)) },
	"&":        func(a, b float64) float64 { return float64(int64(a) & int64(b)) },
	"|":        func(a, b float64) float64 { return float64(int64(a) | int64(b)) },
	"^":        func(a, b float64) float64 { return float64(int64(a) ^ int64(b)) },
	"==":       func(a, b float64) float64 { return truth(a == b) },
	"!=":       func(a, b float64) float64 { return truth(a != b) },
	"<":        func(a, b float64) float64 { return truth(a < b) },
	">":        func(a, b float64) float64 { return truth(a > b) },
	"<=":       func(a, b float64) float64 { return truth(a <= b) },
	">=":       func(a, b float64) float64 { return truth(a >= b) },
	"and":      func(a, b float64) float64 { return truth(a != 0 && b != 0) },
	"or":       func(a, b float64) float64 { return truth(a != 0 || b != 0) },
	"not":      func(a, _ float64) float64 { return truth(a == 0) },
	"~":        func(a, _ float64) float64 { return -a - 1 },
	"negative": func(a, _ float64) float64 { return -a },
	"int":      func(a, _ float64) float64 { return math.Trunc(a) },
	"abs":      func(a, _ float64) float64 { return math.Abs(a) },
	"ceil_div": func(a, b float64) float64 { return math.Ceil(a / b) },
	"**":       math.Pow,
	"min":      math.Min,
	"max":      math.Max,
}

// Walk visits e and its parts, and the definitions of its variables, until visit returns false for one. e may be nil.
func (e *Expr) Walk(visit func(*Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	if e.Var != nil {
		e.Var.Definition.Walk(visit)
	}
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Vars lists the variables that the expressions rest on, each after those of its own definition.
func Vars(list ...*Expr) (vars []*Var) {
	var visit func(*Expr) bool
	visit = func(e *Expr) bool {
		if e.Var != nil && !slices.Contains(vars, e.Var) {
			e.Var.Definition.Walk(visit)
			vars = append(vars, e.Var)
		}
		return e.Var == nil
	}
	for _, e := range list {
		e.Walk(visit)
	}
	return vars
}

// Leaves is Vars without those that have a definition.
func Leaves(list ...*Expr) []*Var {
	return slices.DeleteFunc(Vars(list...), func(v *Var) bool { return v.Definition != nil })
}

// Resolved looks through the variables that have a definition.
func (e *Expr) Resolved() *Expr {
	for e.Var != nil && e.Var.Definition != nil {
		e = e.Var.Definition
	}
	return e
}

// Equal reports whether two expressions are written alike.
func Equal(a, b *Expr) bool {
	return a.Op == b.Op && a.Var == b.Var && a.Number == b.Number && slices.EqualFunc(a.Args, b.Args, Equal)
}
