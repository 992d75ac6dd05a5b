package function

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// Parameter is what a caller may give an argument for.
type Parameter struct {
	// Name suits an expression and Python. Declared is the kernel's own, which may be a keyword such as in.
	Name     string `json:"name"`
	Declared string `json:"declared"`
	// Writable is set unless the kernel cannot change what the argument points to.
	Writable bool `json:"writable"`
}

// ParametersOf makes a spec file a function. Its parameters are the buffers, in the order in which
// the launches' args first name them, and then the problem's names.
func ParametersOf(s *spec.Spec) (parameters []Parameter) {
	var order []string
	for _, version := range s.Versions() {
		order = append(order, version.NamesInArgs()...)
	}
	for _, name := range append(order, s.BufferNames()...) {
		at := slices.Index(s.BufferNames(), name)
		if at >= 0 && s.Buffers[at].Role != spec.Scratch && !slices.ContainsFunc(parameters, func(p Parameter) bool { return p.Name == name }) {
			parameters = append(parameters, Parameter{name, name, mayBeWritten(s, s.Buffers[at])})
		}
	}
	for _, name := range s.ProblemNames() {
		parameters = append(parameters, Parameter{name, name, false})
	}
	return parameters
}

func mayBeWritten(s *spec.Spec, b spec.Buffer) bool {
	hasContent := b.Distribution != spec.NoFill || b.Each.Text != "" || b.File.Given()
	mayHaveAnswer := b.Expect.Text != "" || b.ExpectFile.Given() || s.Reference != nil
	return b.Role != spec.In && (b.Role != "" || !hasContent || mayHaveAnswer)
}

// ProblemOf returns the sizes that the arguments give, by name or as the length or the shape of an array.
func ProblemOf(s *spec.Spec, arguments []Argument) (problem space.Point, err error) {
	add := func(name string, value expr.Value) {
		if _, known := problem.Get(name); !known && slices.Contains(s.ProblemNames(), name) {
			problem = append(problem, space.Binding{Name: name, Value: value})
		}
	}
	for _, a := range arguments {
		if a.Array != nil && slices.Contains(s.ProblemNames(), a.Name) {
			return nil, spec.Pos{File: s.Path}.Errorf("%s is a size, and the call gives an array", a.Name)
		} else if a.Array != nil {
			continue
		}
		value, err := a.number()
		if err != nil || !slices.Contains(s.ProblemNames(), a.Name) {
			return nil, spec.Pos{File: s.Path}.Errorf("%s is a buffer, and the call gives a number", a.Name)
		}
		add(a.Name, value)
	}
	for _, b := range s.Buffers {
		a := find(arguments, b.Name)
		if a == nil {
			continue
		} else if b.Size.Given() {
			add(b.Size.String(), a.Array.Len())
		}
		for i := 0; i < len(b.Shape) && len(b.Shape) == len(a.Array.Shape); i++ {
			add(b.Shape[i].String(), a.Array.Shape[i])
		}
	}
	return problem, nil
}

// UseArguments turns a spec file's one configuration into a spec that only launches, on the caller's arrays.
func UseArguments(s *spec.Spec, dev device.Info, problem, params space.Point, arguments []Argument) (*spec.Spec, error) {
	s, err := s.VersionOf(params)
	if err != nil {
		return nil, err
	}
	own := *s
	own.Setup, own.Reference, own.Buffers = nil, nil, slices.Clone(s.Buffers)
	for i, b := range s.Buffers {
		own.Buffers[i] = spec.Buffer{Name: b.Name, Pos: b.Pos, Type: b.Type, Size: b.Size, Shape: b.Shape, Symbol: b.Symbol, Role: spec.Scratch}
		a := find(arguments, b.Name)
		switch isShared := i < len(s.Shared().Buffers); {
		case a == nil && isShared && b.Role != spec.Scratch:
			return nil, b.Pos.Errorf(`the call has no array for %s: give one, or give the buffer role = "scratch"`, b.Name)
		case a == nil:
			continue
		case !b.Size.Given() && b.Shape == nil:
			own.Buffers[i].Size = spec.Expr{Expr: expr.Constant(a.Array.Len()), Pos: b.Pos, Key: "size"}
		}
		own.Buffers[i].Role = a.Role
	}
	plan, err := own.Plan(dev, problem, params)
	if err != nil {
		return nil, err
	}
	for _, b := range plan.Buffers {
		if a := find(arguments, b.Name); a != nil && (a.Array.Type != b.Type.Name || a.Array.Len() != b.Len) {
			return nil, b.Pos.Errorf("%s has %d elements of %s with %s, and the call gives %d of %s", b.Name, b.Len, b.Type.Name, problem, a.Array.Len(), a.Array.Type)
		}
	}
	return &own, giveArrays(&own, arguments, spec.Pos{File: s.Path})
}
