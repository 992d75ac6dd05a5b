package spec

import (
	"cmp"
	"fmt"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/suggest"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// Variant is a [[variant]]: one version of the kernel, with what it adds to the spec.
type Variant struct {
	Name string
	Pos  Pos

	// Params replace the spec's parameters of the same names. Defines, unless it is nil, replaces the spec's.
	Params     []Axis
	Defines    []string
	Require    []Expr
	Lets       []Let
	Options    []Template
	Buffers    []Buffer
	TensorMaps []TensorMap
	Launches   []Launch
	// IsPython is set before Launches is, for a variant that is a Python function.
	IsPython bool

	needs map[string][]string // of the spec with this variant applied
}

// ParamNames lists the variant's own parameters.
func (v *Variant) ParamNames() []string { return axisNames(v.Params) }

// UseVariants gives the spec its variants, once it and they have all their names.
func (s *Spec) UseVariants(variants []*Variant) {
	s.Variants, s.Selector, s.files = variants, "variant", map[string]datafile.File{}
	var taken []string
	for _, version := range s.Versions() {
		taken = slices.Concat(taken, version.ScalarNames(), version.BufferNames())
	}
	for slices.Contains(taken, s.Selector) {
		s.Selector = "kerf_" + s.Selector
	}
}

// With returns the spec with one of its variants applied.
func (s *Spec) With(v *Variant) *Spec {
	shared := s
	if v.IsPython {
		s = s.withoutKernelParams()
	}
	version := *s
	version.Variant, version.needs, version.shared = v, v.needs, shared
	own := v.ParamNames()
	version.Params = append(slices.DeleteFunc(slices.Clone(s.Params), func(shared Axis) bool {
		return !slices.ContainsFunc(shared.Names, func(name string) bool { return !slices.Contains(own, name) })
	}), v.Params...)
	version.Require, version.Lets = slices.Concat(s.Require, v.Require), slices.Concat(s.Lets, v.Lets)
	version.Options, version.Launches = slices.Concat(s.Options, v.Options), v.Launches
	// The shared buffers keep their places, and so stay on the device from one variant to the next.
	version.Buffers, version.TensorMaps = slices.Concat(s.Buffers, v.Buffers), slices.Concat(s.TensorMaps, v.TensorMaps)
	if v.Defines != nil {
		version.Defines = v.Defines
	} else if s.Defines != nil {
		names := version.ScalarNames()
		version.Defines = slices.DeleteFunc(slices.Clone(s.Defines), func(name string) bool { return !slices.Contains(names, name) })
	}
	return &version
}

// Versions returns the spec with each of its variants applied, or only itself if there is none to apply.
func (s *Spec) Versions() []*Spec {
	if s.Variants == nil || s.Variant != nil {
		return []*Spec{s}
	}
	versions := make([]*Spec, len(s.Variants))
	for i, v := range s.Variants {
		versions[i] = s.With(v)
	}
	return versions
}

// PinnedVersions returns those of Versions that the pins allow.
func (s *Spec) PinnedVersions(pins space.Point) []*Spec {
	name, pinned := pins.Get(s.Selector)
	return slices.DeleteFunc(s.Versions(), func(version *Spec) bool { return pinned && version.VariantName() != name })
}

// VersionOf returns the one of Versions that a configuration belongs to.
func (s *Spec) VersionOf(params space.Point) (*Spec, error) {
	if s.Variants == nil || s.Variant != nil {
		return s, nil
	}
	name, given := params.Get(s.Selector)
	if !given {
		return nil, blame.Input.Errorf("%s has variants, and the configuration {%s} names none", s.Path, params)
	}
	var names []string
	for _, v := range s.Variants {
		if v.Name == name {
			return s.With(v), nil
		}
		names = append(names, v.Name)
	}
	return nil, blame.Input.Errorf("%s has no variant %s%s", s.Path, expr.Text(name), suggest.Hint(expr.Text(name), names))
}

// Shared returns the spec without the variant that With applied, if any.
func (s *Spec) Shared() *Spec { return cmp.Or(s.shared, s) }

// VariantName is "" unless the spec has a variant applied.
func (s *Spec) VariantName() string {
	if s.Variant == nil {
		return ""
	}
	return s.Variant.Name
}

// ParamNamesOfAll lists the parameters of every variant, with the shared ones.
func (s *Spec) ParamNamesOfAll() (names []string) {
	for _, version := range s.Versions() {
		for _, name := range version.ParamNames() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// resolveVariants is ResolveNames for each variant.
func (s *Spec) resolveVariants() error {
	for _, v := range s.Variants {
		version := s.With(v)
		if err := version.ResolveNames(); err != nil {
			return fmt.Errorf("%w (in variant %s)", err, v.Name)
		}
		v.needs, s.deviceFacts = version.needs, s.deviceFacts || version.deviceFacts
	}
	return nil
}

// cloneVariants returns a copy of the spec whose variants can be changed.
func (s *Spec) cloneVariants() *Spec {
	clone := *s
	clone.Variants = slices.Clone(s.Variants)
	for i, v := range s.Variants {
		clone.Variants[i] = new(*v)
	}
	return &clone
}
