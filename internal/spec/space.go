package spec

import (
	"math"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/suggest"
	"kerf/internal/device"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

const maxProblems = 1 << 16

// Pins reads --set arguments. A value is an expression or, failing that, text.
func (s *Spec) Pins(settings []string) (space.Point, error) {
	settable := slices.Concat(axisNames(s.Problem), s.ParamNamesOfAll())
	if !s.namesSeed() {
		settable = append(settable, seedName)
	}
	pins, err := ParsePins(settings, s.Path, settable, s.Selector)
	if err != nil {
		return nil, err
	}
	if value, pinned := pins.Get(seedName); pinned && !s.namesSeed() {
		if seed, whole := expr.Whole(value); !whole || !seed.IsUint64() {
			return nil, blame.Input.Errorf("--set seed=%s: the seed is a whole number from 0 to 2**64 - 1", expr.Text(value))
		}
	}
	return pins, s.checkPinnedVariant(pins)
}

// checkPinnedVariant refuses a variant that the spec lacks, and a parameter that only other variants have.
func (s *Spec) checkPinnedVariant(pins space.Point) error {
	name, pinned := pins.Get(s.Selector)
	if !pinned {
		return nil
	}
	version, err := s.VersionOf(pins)
	if err != nil {
		return blame.Input.Errorf("--set %s=%s: %w", s.Selector, name, err)
	}
	for _, pin := range pins {
		if slices.Contains(s.ParamNamesOfAll(), pin.Name) && !slices.Contains(version.ParamNames(), pin.Name) {
			return blame.Input.Errorf("--set %s: variant %s has no parameter %s", space.Point{pin}, name, pin.Name)
		}
	}
	return nil
}

// ParsePins is Pins for any file that has these names. selector is the Spec's Selector, whose value is always text.
func ParsePins(settings []string, path string, settable []string, selector string) (space.Point, error) {
	if selector != "" && !slices.Contains(settable, selector) {
		settable = append([]string{selector}, settable...)
	}
	var pins space.Point
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		name, text = strings.TrimSpace(name), strings.TrimSpace(text)
		if text == "" {
			return nil, blame.Input.Errorf("--set %s: write NAME=VALUE", setting)
		}
		if !slices.Contains(settable, name) {
			return nil, blame.Input.Errorf("--set %s: %s has no parameter or problem size %s%s", setting, path, name, suggest.Hint(name, settable))
		}
		var value expr.Value = text
		if e, err := expr.Parse(text); err == nil && len(e.Names()) == 0 && name != selector {
			if value, err = e.Eval(nil); err != nil {
				return nil, blame.Input.Errorf("--set %s: %v", setting, err)
			}
		}
		if !isPlain(value) {
			return nil, blame.Input.Errorf("--set %s: the value must be one number or text, not %s", setting, expr.Describe(value))
		}
		pins = append(slices.DeleteFunc(pins, func(b space.Binding) bool { return b.Name == name }), space.Binding{Name: name, Value: value})
	}
	return pins, nil
}

// isPlain reports whether v can be a parameter's value.
func isPlain(v expr.Value) bool {
	if text, ok := v.(string); ok {
		return !strings.ContainsAny(text, "\n\r\x00")
	}
	x, ok := expr.Float(v)
	return ok && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// Problems lists every combination in [problem]. A spec without that table has one, empty problem.
func (s *Spec) Problems(dev device.Info, pins space.Point) ([]space.Point, error) {
	problems := []space.Point{nil}
	for _, a := range s.Problem {
		var longer []space.Point
		for _, problem := range problems {
			sc := &scope{spec: s, device: dev, problem: problem}
			axis := sc.axis(a, pins)
			if sc.err != nil {
				return nil, sc.err
			}
			if len(longer)+len(axis.Values) > maxProblems {
				return nil, a.Values.Pos.Errorf("[problem] has more than %d combinations", maxProblems)
			}
			for _, values := range axis.Values {
				longer = append(longer, axis.Extend(slices.Clone(problem), values))
			}
		}
		problems = longer
	}
	return problems, nil
}

// Space returns the configurations of one problem, for one of Versions.
func (s *Spec) Space(dev device.Info, problem, pins space.Point) (*space.Space, error) {
	sc := &scope{spec: s, device: dev, problem: problem}
	configurations := &space.Space{}
	if s.Variant != nil {
		configurations.Axes = []space.Axis{{Names: []string{s.Selector}, Values: [][]expr.Value{{s.Variant.Name}}}}
	}
	for _, a := range s.Params {
		configurations.Axes = append(configurations.Axes, sc.axis(a, pins))
	}
	for _, condition := range s.Require {
		configurations.Constraints = append(configurations.Constraints, space.Constraint{
			Uses: s.dependencies(condition),
			Holds: func(params space.Point) (bool, error) {
				at := &scope{spec: s, device: dev, problem: problem, params: params}
				holds := at.truth(condition, true)
				return holds, at.err
			},
			Quick: func(param func(string) expr.Quick) expr.Quick {
				return (&scope{spec: s, device: dev, problem: problem}).quick(condition, param)
			},
		})
	}
	return configurations, sc.err
}

// quick makes an expression's fast path, given those of the parameters.
func (s *scope) quick(e Expr, param func(name string) expr.Quick) expr.Quick {
	room := 256 // for [let] names, each of which may use the one before twice
	var resolve func(name string) expr.Quick
	resolve = func(name string) expr.Quick {
		if q := param(name); q != nil {
			return q
		}
		i := slices.IndexFunc(s.spec.Lets, func(l Let) bool { return l.Name == name })
		if i < 0 {
			value, _ := s.lookup(name) // the fast path gives up on a value that is no number
			return expr.QuickConstant(value)
		}
		room--
		if room > 0 {
			return s.spec.Lets[i].Value.Quick(resolve)
		}
		return expr.QuickConstant(nil)
	}
	return e.Quick(resolve)
}

// ExplainEmpty names the condition that leaves a Space from this spec with no point.
func (s *Spec) ExplainEmpty(configurations *space.Space, problem, pins space.Point) error {
	last := 0
	for ; last < len(s.Require)-1; last++ {
		fewer := space.Space{Axes: configurations.Axes, Constraints: configurations.Constraints[:last+1]}
		if size, err := fewer.Index().List(); size == 0 && err == nil {
			break
		}
	}
	sc := &scope{problem: problem}
	for _, pin := range pins {
		if _, inProblem := problem.Get(pin.Name); !inProblem {
			sc.params = append(sc.params, pin)
		}
	}
	sc.fail(s.Require[last].Pos, "no configuration is left after %s %s", s.Require[last].Key, Quote(s.Require[last].String()))
	return sc.err
}

func (s *scope) axis(a Axis, pins space.Point) space.Axis {
	axis := space.Axis{Names: a.Names}
	for _, item := range AsList(s.value(a.Values)) {
		row := AsList(item)
		if len(row) != len(a.Names) {
			s.fail(a.Values.Pos, "%s: each entry needs %d value(s), but one is %s", a.Values.Key, len(a.Names), expr.Repr(item))
			return axis
		}
		if at := slices.IndexFunc(row, func(v expr.Value) bool { return !isPlain(v) }); at >= 0 {
			s.fail(a.Values.Pos, "%s: a value must be a finite number, true, false or one line of text, not %s", a.Values.Key, expr.Describe(row[at]))
		}
		axis.Values = append(axis.Values, row)
	}
	if len(axis.Values) == 0 {
		s.fail(a.Values.Pos, "%s has no values", a.Values.Key)
	}
	for column, name := range a.Names {
		pin, _ := pins.Get(name)
		text, isText := pin.(string)
		if isText && !slices.ContainsFunc(axis.Values, func(row []expr.Value) bool { _, ok := row[column].(string); return ok }) {
			s.fail(a.Values.Pos, "--set %s=%s: %s takes numbers", name, text, name)
		}
	}
	return axis.Pin(pins)
}
