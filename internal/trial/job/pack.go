package job

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/space"
)

// Packer puts Jobs into a bundle, for one kind of device.
type Packer struct {
	// Target is the bundle's once its caller adds it to the Manifest.
	Target *bundle.Target

	code    *Sources
	to      *bundle.Writer
	sources map[string]*bundle.Source
	packed  map[string]bool
}

// NewPacker takes Sources that no Job has used yet, and packs their Toolbox.
func NewPacker(ctx context.Context, code *Sources, to *bundle.Writer) (*Packer, error) {
	code.anySize = true
	p := &Packer{Target: &bundle.Target{}, code: code, to: to, sources: map[string]*bundle.Source{}, packed: map[string]bool{}}
	images, tools, err := code.tools.wait(ctx)
	p.Target.Tools = tools
	for _, image := range images {
		if err := to.AddImage(image.Hash, image.Bytes); err != nil {
			return nil, err
		}
	}
	return p, err
}

// Fixed lists the names whose values a Pending's code is compiled for, as macros or as constants of its formulas.
func (d *Pending) Fixed() (names []string) {
	for _, p := range d.parts {
		names = append(names, p.macros...)
	}
	for _, b := range d.constants {
		names = append(names, b.Name)
	}
	return names
}

// Add waits for a submitted Pending, and packs it with any compile errors. One that is only a spare leaves those out.
func (p *Packer) Add(ctx context.Context, d *Pending, spare bool) error {
	for _, b := range d.Plan.Buffers {
		for _, file := range []datafile.File{b.File, b.ExpectFile} {
			if file.Path == "" {
				continue
			} else if err := p.to.AddData(file, b.Type); err != nil {
				return err
			}
		}
	}
	if u := d.unusable; u != nil && !spare {
		p.source(d, u.launch.Source, u.launch.OptionTexts, u.digest).Failure = (*bundle.Failure)(u.failure)
	}
	if d.generated != nil && !spare {
		if err := p.addFormulas(ctx, d); err != nil {
			return err
		}
	}
	for _, part := range d.parts {
		if err := p.addProgram(ctx, d, part, spare); err != nil {
			return err
		}
	}
	return nil
}

func (p *Packer) isNew(parts ...any) bool {
	key := fmt.Sprintf("%#v", parts)
	defer func() { p.packed[key] = true }()
	return !p.packed[key]
}

func (p *Packer) addFormulas(ctx context.Context, d *Pending) error {
	if _, err := d.generated.wait(ctx); err != nil {
		// A name may have to be a constant, say as the length of an array.
		p.code.generate(d, false)
		p.code.submit([]*Pending{d})
	}
	if !p.isNew(d.types(), d.constants.Key(), d.calls) {
		return nil
	}
	_, compiled, err := p.addBinary(ctx, d.generated)
	p.Target.Formulas = append(p.Target.Formulas, &bundle.Formulas{Types: d.types(), Constants: d.constants, Calls: d.calls, Compiled: compiled})
	return err
}

func (d *Pending) types() (names []string) {
	for _, b := range d.Plan.Buffers {
		names = append(names, b.Type.Name)
	}
	return names
}

func (p *Packer) addProgram(ctx context.Context, d *Pending, part *part, spare bool) error {
	key, values := sourceKey(d.Plan.Spec.VariantName(), part.path, part.optionTexts), d.valuesOf(part.macros)
	if _, err := part.wait(ctx); spare && err != nil || !p.isNew(key, values.Key(), part.Kernels, part.Fields) {
		return ctx.Err()
	}
	binary, compiled, err := p.addBinary(ctx, part)
	if err != nil {
		return err
	}
	program := &bundle.Program{Values: values, Tile: part.Tile, Kernels: map[string]bundle.Kernel{}, Symbols: binary.Symbols, Compiled: compiled}
	for _, name := range part.Kernels {
		kernel := bundle.Kernel{Symbol: binary.Kernels[name].Symbol, Code: binary.Kernels[name].Code}
		for _, param := range binary.Kernels[name].Params {
			kernel.Params = append(kernel.Params, bundle.Param(param))
		}
		program.Kernels[name] = kernel
	}
	for _, f := range part.Fields {
		program.Fields = append(program.Fields, bundle.Field{Kernel: f.Kernel, Index: f.Param, Path: f.Path, Param: bundle.Param(binary.Fields[f.String()])})
	}
	held := p.source(d, part.path, part.optionTexts, part.Source.Digest)
	if held.Programs == nil {
		held.Macros = part.macros
	}
	held.Programs = append(held.Programs, program)
	if part.Source.Untracked {
		held.Digest = compiled.Image // its own may miss a header
	}
	if part.Tile {
		p.to.Host = runtime.GOARCH
	}
	return nil
}

// source returns the bundle's entry for one of a Pending's files, and adds it if it is new.
func (p *Packer) source(d *Pending, path string, options []string, digest string) *bundle.Source {
	variant := d.Plan.Spec.VariantName()
	key := sourceKey(variant, path, options)
	if p.sources[key] == nil {
		p.sources[key] = &bundle.Source{Variant: variant, Path: path, Options: options, Digest: digest}
		p.Target.Sources = append(p.Target.Sources, p.sources[key])
	}
	return p.sources[key]
}

// addBinary returns an empty Binary with a Failure.
func (p *Packer) addBinary(ctx context.Context, part *part) (*compile.Binary, bundle.Compiled, error) {
	b, err := part.wait(ctx)
	if failure, ok := errors.AsType[*compile.Error](err); ok {
		return &compile.Binary{}, bundle.Compiled{Failure: (*bundle.Failure)(failure)}, nil
	} else if err != nil {
		return nil, bundle.Compiled{}, err
	}
	return b, bundle.Compiled{Image: b.Hash, Stateful: b.Stateful, Heap: b.Heap, Notes: b.Notes}, p.to.AddImage(b.Hash, b.Image)
}

func sourceKey(variant, path string, options []string) string {
	return fmt.Sprintf("%q %q %q", variant, path, options)
}

func (d *Pending) valuesOf(names []string) space.Point {
	return slices.DeleteFunc(slices.Clone(d.Plan.Names), func(b space.Binding) bool { return !slices.Contains(names, b.Name) })
}
