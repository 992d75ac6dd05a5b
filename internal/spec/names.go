package spec

import (
	"maps"
	"slices"
	"strings"

	"kerf/internal/base/suggest"
	"kerf/internal/device"
	"kerf/internal/spec/expr"
)

const blocksPerSM = "blocks_per_sm"

var deviceFacts = map[string]func(device.Info) expr.Value{
	"device.sms":              func(d device.Info) expr.Value { return int64(d.SMs) },
	"device.threads_per_sm":   func(d device.Info) expr.Value { return int64(d.ThreadsPerSM) },
	"device.shared_per_block": func(d device.Info) expr.Value { return int64(d.SharedPerBlock) },
	"device.l2_bytes":         func(d device.Info) expr.Value { return d.L2Bytes },
	"device.cc":               func(d device.Info) expr.Value { return int64(d.CC) },
	"device.emulated":         func(d device.Info) expr.Value { return d.Emulated() },
}

func axisNames(axes []Axis) (names []string) {
	for _, axis := range axes {
		names = append(names, axis.Names...)
	}
	return names
}

// ParamNames lists the parameters.
func (s *Spec) ParamNames() []string { return axisNames(s.Params) }

// ProblemNames lists the names of [problem].
func (s *Spec) ProblemNames() []string { return axisNames(s.Problem) }

// ScalarNames lists the names of the problem, the parameters and [let].
func (s *Spec) ScalarNames() []string {
	names := slices.Concat(axisNames(s.Problem), axisNames(s.Params))
	for _, let := range s.Lets {
		names = append(names, let.Name)
	}
	return names
}

// BufferNames lists the buffers.
func (s *Spec) BufferNames() (names []string) {
	for _, b := range s.Buffers {
		names = append(names, b.Name)
	}
	return names
}

// dependencies returns the names in the expressions, and all the names that those depend on.
func (s *Spec) dependencies(exprs ...Expr) (names []string) {
	var add func(more []string)
	add = func(more []string) {
		for _, name := range more {
			if !slices.Contains(names, name) {
				names = append(names, name)
				add(s.needs[name])
			}
		}
	}
	add(namesIn(exprs))
	return names
}

func namesIn(exprs []Expr) (names []string) {
	for _, e := range exprs {
		if e.Given() {
			names = append(names, e.Names()...)
		}
	}
	return names
}

// shape lists what decides the buffer's type and length.
func (b Buffer) shape() []Expr {
	return slices.Concat([]Expr{b.Size}, b.Shape, b.Type.Holes, b.File.Holes, b.ExpectFile.Holes)
}

// exprs lists the launch's expressions, apart from its grid.
func (l Launch) exprs() []Expr {
	return slices.Concat(l.Source.Holes, l.Kernel.Holes, l.Call.Holes, []Expr{l.Block, l.Cluster, l.Shared, l.Carveout, l.Cooperative, l.When}, l.argExprs())
}

func (l Launch) argExprs() (exprs []Expr) {
	for _, arg := range l.Args {
		exprs = append(exprs, arg.Value)
		for _, field := range arg.Fields {
			exprs = append(exprs, field.Value)
		}
	}
	return exprs
}

// trialExprs lists what is computed for each configuration.
func (s *Spec) trialExprs() (exprs, grids []Expr) {
	exprs = []Expr{s.Work.Bytes, s.Work.Flops, s.Timing.Warmup, s.Timing.Runs}
	exprs = append(exprs, s.Prepare.Holes...)
	for _, option := range s.Options {
		exprs = append(exprs, option.Holes...)
	}
	for _, b := range s.Buffers {
		exprs = append(append(exprs, b.shape()...), b.Fill, b.RTol, b.ATol, b.Align, b.Address, b.HoldsPointers)
	}
	for _, m := range s.TensorMaps {
		exprs = append(exprs, m.Buffer, m.Dims, m.Strides, m.Box, m.Swizzle, m.L2Promotion)
	}
	for _, l := range slices.Concat(s.Setup, s.Launches, s.Reference) {
		exprs, grids = append(exprs, l.exprs()...), append(grids, l.Grid)
	}
	return exprs, grids
}

// UsedInTrial lists the names that reach a trial through an expression.
func (s *Spec) UsedInTrial() []string {
	exprs, grids := s.trialExprs()
	return s.dependencies(slices.Concat(exprs, grids)...)
}

// NamesInArgs lists, in order, the names in the timed launches' arguments.
func (s *Spec) NamesInArgs() (names []string) {
	for _, l := range s.Launches {
		names = append(names, namesIn(l.argExprs())...)
	}
	return names
}

// IsOnlyPassed reports whether a name reaches the launches only as a whole argument, so that its value changes nothing else.
func (s *Spec) IsOnlyPassed(name string) bool {
	rest := *s
	rest.Launches = slices.Clone(s.Launches)
	for i, l := range s.Launches {
		rest.Launches[i].Args = slices.DeleteFunc(slices.Clone(l.Args), func(a Arg) bool { return a.Value.Given() && a.Value.String() == name })
	}
	return !slices.Contains(slices.Concat(rest.UsedInTrial(), s.dependencies(s.Require...), s.Defines), name) && !s.Derives(name)
}

// FirstCall returns the first launch that is host code, in any table or variant, or nil.
func (s *Spec) FirstCall() *Launch {
	for _, version := range s.Versions() {
		for _, l := range slices.Concat(version.Launches, version.Setup, version.Reference) {
			if l.Call.Given() {
				return &l
			}
		}
	}
	return nil
}

// Derives reports whether a name in [let] uses this one.
func (s *Spec) Derives(name string) bool {
	return slices.ContainsFunc(s.Lets, func(l Let) bool { return slices.Contains(l.Value.Names(), name) })
}

// TemplateArguments lists the names that appear in a kernel's name.
func (s *Spec) TemplateArguments() (names []string) {
	return namesInKernels(slices.Concat(s.Setup, s.Launches, s.Reference))
}

// TemplateArgumentsOfAll lists the names that appear in a kernel's name in any variant.
func (s *Spec) TemplateArgumentsOfAll() (names []string) {
	for _, v := range s.Variants {
		names = append(names, namesInKernels(v.Launches)...)
	}
	return names
}

func namesInKernels(launches []Launch) (names []string) {
	for _, l := range launches {
		names = append(names, namesIn(l.Kernel.Holes)...)
	}
	return names
}

// Imply adds a derived name that is a macro only for a source that mentions it. The Spec's names must be resolved.
func (s *Spec) Imply(name string, value Expr) {
	s.Lets, s.Implied = append(s.Lets, Let{name, value}), append(s.Implied, name)
	s.needs[name] = value.Names()
}

// resolver keeps the first error.
type resolver struct{ err error }

func (r *resolver) fail(pos Pos, format string, args ...any) {
	if r.err == nil {
		r.err = pos.Errorf(format, args...)
	}
}

// ResolveNames checks that every name is defined once, and before it is needed. An input format calls it last.
func (s *Spec) ResolveNames() error {
	if s.Variants != nil && s.Variant == nil {
		return s.resolveVariants()
	}
	r := &resolver{}
	defined := r.defineNames(s)
	known := slices.Concat(defined, slices.Sorted(maps.Keys(deviceFacts)))
	if s.Variant != nil {
		known = append(known, s.Selector)
	}
	check := func(exprs []Expr, also ...string) {
		for _, e := range exprs {
			for _, name := range namesIn([]Expr{e}) {
				s.deviceFacts = s.deviceFacts || strings.HasPrefix(name, "device.")
				if !slices.Contains(known, name) && !slices.Contains(also, name) {
					r.fail(e.Pos, "%s: %s", e.Key, Undefined(name, known))
				}
			}
		}
	}
	exprs, grids := s.trialExprs()
	for _, axis := range slices.Concat(s.Problem, s.Params) {
		if text := axis.Values.String(); expr.IsName(text) && !slices.Contains(known, text) {
			r.fail(axis.Values.Pos, "%s: %s is not defined: a string is an expression here, so write [%q] for the text", axis.Values.Key, text, text)
		}
		check([]Expr{axis.Values})
	}
	for _, let := range s.Lets {
		check([]Expr{let.Value})
	}
	check(slices.Concat(s.Require, exprs))
	check(grids, blocksPerSM)
	r.checkOrder(s)
	return r.err
}

// Undefined says that a name is not among the known ones.
func Undefined(name string, known []string) string {
	if name == blocksPerSM {
		return "only a grid may use " + blocksPerSM
	}
	return name + " is not defined" + suggest.Hint(name, known)
}

func (r *resolver) defineNames(s *Spec) (defined []string) {
	define := func(name string, pos Pos) {
		switch {
		case !expr.IsName(name):
			r.fail(pos, "%q cannot be a name: use letters, digits and _, and no keyword", name)
		case slices.Contains(defined, name):
			r.fail(pos, "%s is defined twice", name)
		}
		defined = append(defined, name)
	}
	for _, axis := range slices.Concat(s.Problem, s.Params) {
		for _, name := range axis.Names {
			define(name, axis.Values.Pos)
		}
	}
	s.needs = map[string][]string{}
	for _, let := range s.Lets {
		define(let.Name, let.Value.Pos)
		s.needs[let.Name] = let.Value.Names()
	}
	for _, b := range s.Buffers {
		define(b.Name, b.Pos)
		s.needs[b.Name] = namesIn(b.shape())
	}
	for _, m := range s.TensorMaps {
		if !expr.IsName(m.Name) || slices.Contains(defined, m.Name) {
			r.fail(m.Buffer.Pos, "%q cannot name a tensor map: it is taken, or is no name", m.Name)
		}
	}
	return defined
}

func (r *resolver) checkOrder(s *Spec) {
	forbid := func(e Expr, names, later []string, why string) {
		if at := slices.IndexFunc(names, func(name string) bool { return slices.Contains(later, name) }); at >= 0 {
			r.fail(e.Pos, "%s cannot use %s: %s", e.Key, names[at], why)
		}
	}
	lets := s.ScalarNames()[len(axisNames(s.Problem))+len(s.ParamNames()):]
	for i, let := range s.Lets {
		forbid(let.Value, let.Value.Names(), lets[i:], "[let] defines its names in order")
	}
	for _, b := range s.Buffers {
		if slices.Contains(s.dependencies(b.shape()...), b.Name) {
			r.fail(b.Pos, "the size of %s depends on itself", b.Name)
		}
	}
	for i, axis := range s.Problem {
		if v := s.Variant; v != nil {
			own := &Spec{Params: v.Params, Lets: v.Lets, Buffers: v.Buffers}
			forbid(axis.Values, s.dependencies(axis.Values), slices.Concat(own.ScalarNames(), own.BufferNames(), []string{s.Selector}), "variants share the problems")
		}
		forbid(axis.Values, s.dependencies(axis.Values), slices.Concat(axisNames(s.Problem[i:]), s.ParamNames()), "a problem is made of the names above it")
	}
	for _, axis := range s.Params {
		forbid(axis.Values, s.dependencies(axis.Values), s.ParamNames(), "tie parameters together with require, or derive one in [let]")
	}
}
