package spec

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// scope evaluates a spec's expressions at one point. It keeps the first error,
// and its methods return harmless values after one.
type scope struct {
	spec            *Spec
	device          device.Info
	problem, params space.Point
	derived         map[string]expr.Value // [let] names and buffers, computed when first asked for
	err             error
}

func (s *scope) lookup(name string) (expr.Value, error) {
	if v, ok := s.params.Get(name); ok {
		return v, nil
	}
	if s.spec.Variant != nil && name == s.spec.Selector {
		return s.spec.Variant.Name, nil
	}
	if v, ok := s.problem.Get(name); ok {
		return v, nil
	}
	if v, ok := s.derived[name]; ok {
		return v, nil
	}
	if fact := deviceFacts[name]; fact != nil {
		return fact(s.device), nil
	}
	if i := slices.IndexFunc(s.spec.Lets, func(l Let) bool { return l.Name == name }); i >= 0 {
		s.remember(name, s.value(s.spec.Lets[i].Value))
	} else if i := slices.IndexFunc(s.spec.Buffers, func(b Buffer) bool { return b.Name == name }); i >= 0 {
		s.remember(name, expr.Buffer{Name: name, Len: s.length(s.spec.Buffers[i])})
	} else {
		return nil, fmt.Errorf("%s is not defined", name)
	}
	return s.derived[name], s.err
}

func (s *scope) remember(name string, v expr.Value) {
	if s.derived == nil {
		s.derived = map[string]expr.Value{}
	}
	s.derived[name] = v
}

func (s *scope) fail(pos Pos, format string, args ...any) {
	if s.err != nil {
		return
	}
	s.err = pos.Errorf(format, args...)
	if point := slices.Concat(s.problem, s.params); len(point) > 0 {
		s.err = blame.Input.Errorf("%w (with %s)", s.err, point)
	}
}

func (s *scope) value(e Expr) expr.Value {
	v, err := e.Eval(s.lookup)
	if err != nil {
		s.fail(e.Pos, "%s: in %s: %v", e.Key, Quote(e.String()), err)
	}
	return v
}

func (s *scope) truth(e Expr, otherwise bool) bool {
	if !e.Given() {
		return otherwise
	}
	return expr.Truth(s.value(e))
}

// whole returns an integer from low to high.
func (s *scope) whole(e Expr, otherwise, low, high int64) int64 {
	if !e.Given() {
		return otherwise
	}
	return s.toWhole(e, s.value(e), low, high)
}

func (s *scope) toWhole(e Expr, v expr.Value, low, high int64) int64 {
	n, ok := expr.Whole(v)
	_, isFloat := v.(float64)
	switch {
	case !ok && isFloat:
		s.fail(e.Pos, "%s is %s, not a whole number: divide with // or ceil_div", e.Key, expr.Repr(v))
	case !ok:
		s.fail(e.Pos, "%s must be a whole number, not %s", e.Key, expr.Describe(v))
	case n.IsInt64() && n.Int64() >= low && n.Int64() <= high:
		return n.Int64()
	case n.Sign() > 0 && (!n.IsInt64() || n.Int64() > high):
		s.fail(e.Pos, "%s is %s, and must be at most %d", e.Key, n, high)
	default:
		s.fail(e.Pos, "%s is %s, and must be at least %d", e.Key, n, low)
	}
	return low
}

// wholes returns a list of integers. One counts as a list of one.
func (s *scope) wholes(e Expr, low, high int64) (list []int64) {
	for _, v := range AsList(s.value(e)) {
		list = append(list, s.toWhole(e, v, low, high))
	}
	return list
}

// AsList counts one value as a list of one.
func AsList(v expr.Value) []expr.Value {
	if list, ok := v.([]expr.Value); ok {
		return list
	}
	return []expr.Value{v}
}

// amount returns a finite number that is not negative.
func (s *scope) amount(e Expr, otherwise float64) float64 {
	if !e.Given() {
		return otherwise
	}
	v := s.value(e)
	x, ok := expr.Float(v)
	if !ok || !(x >= 0) || math.IsInf(x, 0) {
		s.fail(e.Pos, "%s must be a number from 0 up, not %s", e.Key, expr.Describe(v))
	}
	return x
}

func (s *scope) text(t Template) string {
	var text strings.Builder
	for i, part := range t.Text {
		text.WriteString(part)
		if i < len(t.Holes) {
			text.WriteString(expr.Text(s.value(t.Holes[i])))
		}
	}
	return text.String()
}
