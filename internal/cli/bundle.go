package cli

import (
	"cmp"
	"runtime"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/device"
	"kerf/internal/engine/tune"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"
)

// openBundle returns a bundle's spec as it was built.
func (f *trialFlags) openBundle(path string) (*spec.Spec, error) {
	b, err := bundle.Open(path)
	if err != nil {
		return nil, err
	}
	s, err := spec.Parse(b.Spec, b.SpecText, b.Paths()...)
	if err == nil && b.Space != "" {
		err = useSpace(s, b.Space, b.SpaceText)
	}
	if err != nil {
		return nil, blame.Input.Errorf("%s: %v", path, err)
	}
	s.UseCompiler(b.Backend)
	if f.backend != "" && string(f.backend) != cmp.Or(s.Compiler, "nvrtc") {
		return nil, blame.Input.Errorf("%s is compiled already, and was not built with --backend %s: give that to `kerf build`", path, f.backend)
	}
	for _, data := range b.Data {
		file, err := b.File(data)
		if err != nil {
			return nil, err
		}
		s.Supply(data.Path, data.Type, data.Digest, file)
	}
	f.bundle = b
	return s, nil
}

// pins reads --set, and gives the spec its seed. A bundle's own pins yield to --set, and its parameters to --best.
func (f *trialFlags) pins(s *spec.Spec) (space.Point, error) {
	pins, err := s.Pins(f.set)
	if err != nil {
		return nil, err
	}
	var bundled space.Point
	if f.bundle != nil {
		bundled = f.bundle.Pins
	}
	for _, built := range bundled {
		if _, set := pins.Get(built.Name); !set && (f.best == "" || !slices.Contains(s.ParamNames(), built.Name)) {
			pins = append(pins, built)
		}
	}
	s.UseSeed(pins)
	return pins, nil
}

// stockedFrom returns a lab for one command, with this one's device and no compiler.
func (l *lab) stockedFrom(b *bundle.Bundle) (*lab, error) {
	if err := suits(b, l.Device); err != nil {
		return nil, err
	}
	absent := compile.Absent(blame.Input.Errorf("this needs a compiler and the sources, and %s holds only compiled code: name its spec, %s", b.Path, b.Spec))
	return &lab{Lab: tune.Lab{Device: l.Device, Rig: l.Rig, Compiler: absent, Toolbox: job.Unpack(b, l.Device)}, rig: l.rig}, nil
}

func suits(b *bundle.Bundle, dev device.Info) error {
	refuse := func(party blame.Party, format string, args ...any) error {
		return party.Errorf("%s "+format, append([]any{b.Path}, args...)...)
	}
	switch {
	case b.CC != dev.CC:
		return refuse(blame.Input, "was built for sm_%d, and %s is %s: build it again with --arch %[4]s", b.CC, dev.Name, dev.Arch)
	case b.Targets[dev.Kind] == nil:
		return refuse(blame.Input, "holds no code for %s: `kerf build` said why", dev.Name)
	case dev.Emulated():
		return nil
	case needOf(dev).DriverMajor < b.CUDA:
		return refuse(blame.Environment, "was built with CUDA %d, and this driver supports %s: build it again with CUDA_HOME at a toolkit that suits", b.CUDA, dev.Driver)
	case b.Host != "" && b.Host != runtime.GOARCH:
		return refuse(blame.Input, "was built on %s, and its Tile kernels hold code for that processor: build it again on %s", b.Host, runtime.GOARCH)
	}
	for _, fact := range b.Facts {
		if here := spec.Fact(dev, fact.Name); !expr.Equal(here, fact.Value) {
			return refuse(blame.Input, "was built with %s=%s, and %s has %s: build it again with --set %[2]s=%[5]s", fact.Name, expr.Text(fact.Value), dev.Name, expr.Text(here))
		}
	}
	return nil
}
