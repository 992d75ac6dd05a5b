package build

import (
	"cmp"
	"runtime"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/bundle"
	"kerf/internal/device"
	"kerf/internal/engine/setup"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/load"
	"kerf/internal/spec/searchspace"
)

// Open returns a bundle, with its spec as it was built. backend is the compiler that the request asks for, or "".
func Open(w workspace.Workspace, path, backend string) (*bundle.Bundle, *spec.Spec, error) {
	b, err := bundle.Open(w, path)
	if err != nil {
		return nil, nil, err
	}
	s, err := load.Bundled(w, b.Spec, b.SpecText, b.Paths())
	if err == nil && b.Space != "" {
		err = searchspace.Apply(s, b.Space, b.SpaceText)
	}
	if err != nil {
		return nil, nil, blame.Input.Errorf("%s: %w", path, err)
	}
	s.UseCompiler(b.Backend)
	if err := s.AddOptions(b.Options); err != nil {
		return nil, nil, blame.Input.Errorf("%s: %w", path, err)
	}
	if backend != "" && backend != cmp.Or(s.Compiler, "nvrtc") {
		return nil, nil, blame.Input.Errorf("%s is compiled already, and was not built with --backend %s: give that to `kerf build`", path, backend)
	}
	for _, data := range b.Data {
		file, err := b.File(data)
		if err != nil {
			return nil, nil, err
		}
		s.UseBundledFile(data.Path, data.Type, data.Digest, file)
	}
	return b, s, nil
}

// CheckSuits is an error unless the bundle runs on this device.
func CheckSuits(b *bundle.Bundle, dev device.Info) error {
	refuse := func(party blame.Party, format string, args ...any) error {
		return party.Errorf("%s "+format, append([]any{b.Path}, args...)...)
	}
	switch {
	case b.CC != dev.CC && dev.Emulated() && b.Targets[dev.Kind] != nil:
		return refuse(blame.Input, "was built for sm_%d, and %s is %s: give it --arch sm_%[2]d", b.CC, dev.Name, dev.Arch)
	case b.CC != dev.CC:
		return refuse(blame.Input, "was built for sm_%d, and %s is %s: build it again with --arch %[4]s", b.CC, dev.Name, dev.Arch)
	case b.Targets[dev.Kind] == nil:
		return refuse(blame.Input, "holds no code for %s: `kerf build` said why", dev.Name)
	case dev.Emulated():
		return nil
	case setup.NeedOf(dev).DriverMajor < b.CUDA:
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
