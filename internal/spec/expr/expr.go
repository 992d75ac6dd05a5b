// Package expr evaluates the expressions of a spec, which mean what they mean in Python.
package expr

import (
	"fmt"
	"slices"
)

// Limits, far above real use, that make a runaway expression fail at once.
const (
	maxDepth   = 200
	maxIntBits = 4096
	maxListLen = 1 << 20
	maxSteps   = 1 << 23
)

// Scope gives the value of a name. A dotted name such as device.sms is one name.
type Scope func(name string) (Value, error)

// Expr is a parsed expression.
type Expr struct {
	source string
	root   node
	names  []string
}

// node is one part of an expression. Besides eval it has its syntax, for Quick,
// Cxx and Host: an operator or function with its operands, a name, or a constant.
type node struct {
	eval  func(*frame) (Value, error)
	op    string // "" if none of those supports the node
	args  []node
	value Value // of a constant, or a name's text
}

// The ops that are not spelled as in the source.
const (
	opConstant = "constant"
	opName     = "name"
	opList     = "[]"
	opSign     = "sign" // followed by + - or ~
)

// frame is the state of one evaluation.
type frame struct {
	scope  Scope
	locals []local // the variables of comprehensions, innermost last
	steps  int
}

type local struct {
	name  string
	value Value
}

// countSteps counts work, so that nested loops cannot run for hours.
func (f *frame) countSteps(steps int) error {
	f.steps += steps
	if f.steps > maxSteps {
		return fmt.Errorf("the expression takes more than %d steps", maxSteps)
	}
	return nil
}

// Constant returns the expression whose value is v.
func Constant(v Value) *Expr { return &Expr{source: Repr(v), root: constant(v)} }

func constant(v Value) node {
	return node{op: opConstant, value: v, eval: func(*frame) (Value, error) { return v, nil }}
}

func (e *Expr) String() string { return e.source }

// Names lists the names that e takes from its Scope, in order of appearance.
func (e *Expr) Names() []string { return slices.Clone(e.names) }

// Eval computes e. scope may be nil if e has no Names.
func (e *Expr) Eval(scope Scope) (Value, error) { return e.root.eval(&frame{scope: scope}) }

func lookup(name string) node {
	return node{op: opName, value: name, eval: func(f *frame) (Value, error) {
		for _, l := range slices.Backward(f.locals) {
			if l.name == name {
				return l.value, nil
			}
		}
		if f.scope == nil {
			return nil, fmt.Errorf("%s is not defined", name)
		}
		return f.scope(name)
	}}
}

func evalAll(f *frame, nodes []node) ([]Value, error) {
	values := make([]Value, len(nodes))
	for i, n := range nodes {
		var err error
		if values[i], err = n.eval(f); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// apply evaluates two operands in order and combines them.
func apply(op string, left, right node, combine func(a, b Value) (Value, error)) node {
	return node{op: op, args: []node{left, right}, eval: func(f *frame) (Value, error) {
		a, err := left.eval(f)
		if err != nil {
			return nil, err
		}
		b, err := right.eval(f)
		if err != nil {
			return nil, err
		}
		v, err := combine(a, b)
		if list, ok := v.([]Value); ok {
			return v, f.countSteps(len(list))
		}
		return v, err
	}}
}
