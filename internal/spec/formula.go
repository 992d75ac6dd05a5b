package spec

import (
	"errors"
	"slices"

	"kerf/internal/device"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// Formulas is a configuration's launches for any size, in C++. Its names are problem.NAME, card.sms and card.blocks_per_sm.
type Formulas struct {
	// Fixed lists the names of the problem whose values the configuration is tied to.
	Fixed    []string
	Requires []string
	Launches []LaunchFormula
}

// LaunchFormula is one [[launch]]. A size that the spec leaves out is nil.
type LaunchFormula struct {
	Kernel                             string
	When, Grid, Block, Cluster, Shared []string
}

// Formulas keeps the problem's integers as C++ variables, unless the compiler sees them or a formula needs more than integer arithmetic.
// member gives the C++ name for a name of the problem.
func (s *Spec) Formulas(dev device.Info, problem, params space.Point, member func(name string) string) (*Formulas, error) {
	s, err := s.VersionOf(params)
	if err != nil {
		return nil, err
	}
	compiled := slices.Concat(s.Defines, s.NamesInTemplates())
	for _, name := range slices.Clone(compiled) {
		compiled = append(compiled, s.withDependencies(name)...)
	}
	var open []string
	for _, b := range problem {
		if _, whole := b.Value.(int64); whole && !slices.Contains(compiled, b.Name) {
			open = append(open, b.Name)
		}
	}
	t := &translator{scope{spec: s, device: dev, problem: problem, params: params}, append(open, "device.sms", blocksPerSM), member}
	formulas, err := t.formulas()
	if errors.Is(err, expr.ErrNotWhole) {
		t.open, t.err = []string{blocksPerSM}, nil
		formulas, err = t.formulas()
	}
	if errors.Is(err, expr.ErrNotWhole) {
		err = s.Launches[0].Grid.Pos.Errorf("a launch's shape cannot be written in C++ on whole numbers")
	}
	return formulas, err
}

// let returns the definition of a [let] name, or the zero Expr for any other name.
func (s *Spec) let(name string) Expr {
	if at := slices.IndexFunc(s.Lets, func(l Let) bool { return l.Name == name }); at >= 0 {
		return s.Lets[at].Value
	}
	return Expr{}
}

type translator struct {
	scope
	open   []string
	member func(string) string
}

func (t *translator) formulas() (*Formulas, error) {
	f := &Formulas{}
	for _, b := range t.problem {
		if !slices.Contains(t.open, b.Name) {
			f.Fixed = append(f.Fixed, b.Name)
		}
	}
	var failure error
	spell := func(e Expr) []string {
		if !e.Given() {
			return nil
		}
		items, err := e.Host(t.known, t.spell)
		failure = errors.Join(failure, err)
		return items
	}
	for _, condition := range t.spec.Require {
		f.Requires = append(f.Requires, spell(condition)...)
	}
	for _, l := range t.spec.Launches {
		// A call's host code, and a Python function, have the shapes of their own launches.
		if when := spell(l.When); !slices.Equal(when, []string{"0LL"}) && l.Kernel.Given() {
			f.Launches = append(f.Launches, LaunchFormula{t.text(l.Kernel), when, spell(l.Grid), spell(l.Block), spell(l.Cluster), spell(l.Shared)})
		}
	}
	return f, errors.Join(failure, t.err)
}

// known fails for a name that stays a C++ variable, or depends on one.
func (t *translator) known(name string) (expr.Value, error) {
	_, isParam := t.params.Get(name)
	for _, needed := range t.spec.withDependencies(name) {
		if slices.Contains(t.open, needed) && !isParam {
			return nil, expr.ErrNotWhole
		}
	}
	return t.lookup(name)
}

func (t *translator) spell(name string, length bool) (string, error) {
	definition := t.spec.let(name)
	if at := slices.IndexFunc(t.spec.Buffers, func(b Buffer) bool { return b.Name == name }); length && at >= 0 {
		definition = t.spec.Buffers[at].Size
	} else if _, inProblem := t.problem.Get(name); length {
		return "", expr.ErrNotWhole
	} else if inProblem {
		return "problem." + t.member(name), nil
	} else if fact := map[string]string{"device.sms": "card.sms", blocksPerSM: "card." + blocksPerSM}[name]; fact != "" {
		return fact, nil
	}
	if !definition.Given() {
		return "", expr.ErrNotWhole
	}
	items, err := definition.Host(t.known, t.spell)
	if err != nil || len(items) != 1 {
		return "", expr.ErrNotWhole
	}
	return items[0], nil
}

// withDependencies returns a name and all the names that it depends on.
func (s *Spec) withDependencies(name string) []string {
	e, _ := expr.Parse(name)
	return s.dependencies(Expr{Expr: e})
}
