package spec

import "slices"

// Python is a function that takes the place of a reference's or a variant's kernels.
type Python struct {
	File, Function string
	// Outputs lists the buffers that it returns. A variant may leave that to those which have a right answer.
	Outputs []string
	Pos     Pos
}

// FirstPython returns the first function, in the reference or in a variant, or nil.
func (s *Spec) FirstPython() *Python {
	for _, version := range s.Versions() {
		for _, l := range slices.Concat(version.Reference, version.Launches) {
			if l.Python != nil {
				return l.Python
			}
		}
	}
	return nil
}

// withoutKernelParams drops the parameters that only kernels use, with all that rests on them.
// A Python variant would otherwise be tried once for each of their values.
func (s *Spec) withoutKernelParams() *Spec {
	rest := *s
	rest.Launches, rest.needs = nil, map[string][]string{}
	for _, let := range s.Lets {
		rest.needs[let.Name] = let.Value.Names()
	}
	if !slices.ContainsFunc(slices.Concat(s.Setup, s.Reference), func(l Launch) bool { return l.Python == nil }) {
		rest.Options, rest.TensorMaps = nil, nil // nothing is compiled
	}
	needed := rest.UsedInTrial()
	rest.Params = slices.DeleteFunc(slices.Clone(s.Params), func(a Axis) bool { return !sharesAny(a.Names, needed) })
	dropped := slices.DeleteFunc(s.ParamNames(), func(name string) bool { return slices.Contains(rest.ParamNames(), name) })
	restsOnDropped := func(e Expr) bool { return sharesAny(rest.dependencies(e), dropped) }
	rest.Require = slices.DeleteFunc(slices.Clone(s.Require), restsOnDropped)
	rest.Lets = slices.DeleteFunc(slices.Clone(s.Lets), func(l Let) bool { return restsOnDropped(l.Value) })
	return &rest
}

func sharesAny(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// RestsOnParams reports whether a name is a parameter or the variant's, or is derived from one.
func (s *Spec) RestsOnParams(name string) bool {
	isOwn := s.Variant != nil && slices.ContainsFunc(s.Variant.Lets, func(l Let) bool { return l.Name == name })
	return isOwn || sharesAny(s.withDependencies(name), append(s.ParamNames(), s.Selector))
}
