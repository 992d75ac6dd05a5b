package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
)

// Bundled is the Code that a bundle holds for one device. It needs no sources and no compiler.
type Bundled struct {
	bundle   *bundle.Bundle
	tools    Toolbox
	formulas []*bundle.Formulas
	sources  map[string]*bundledSource // by sourceKey
}

type bundledSource struct {
	*bundle.Source
	tree     *source.Tree                    // with no text
	programs map[[2]string][]*bundle.Program // by the Key of their Values, and by each kernel
}

// NewBundled takes a bundle that has a Target for this device.
func NewBundled(b *bundle.Bundle, dev device.Info) *Bundled {
	target := b.Targets[dev.Kind]
	s := &Bundled{bundle: b, formulas: target.Formulas, sources: map[string]*bundledSource{}}
	for _, held := range target.Sources {
		programs := map[[2]string][]*bundle.Program{}
		for _, p := range held.Programs {
			for kernel := range p.Kernels {
				key := [2]string{p.Values.Key(), kernel}
				programs[key] = append(programs[key], p)
			}
		}
		s.sources[sourceKey(held.Variant, held.Path, held.Options)] = &bundledSource{held, &source.Tree{Path: held.Path, Digest: held.Digest}, programs}
	}
	for _, names := range trial.ToolNames() {
		if image := target.Tools[names[0]]; image != "" {
			s.tools.programs = append(s.tools.programs, toolProgram{names, s.promise(bundle.Compiled{Image: image}, compile.Binary{})})
		}
	}
	return s
}

func (s *Bundled) Compilers() string            { return s.bundle.Compilers }
func (s *Bundled) Reads(int) reads.Set          { return nil }
func (s *Bundled) MayFindHeaders(*Pending) bool { return false }
func (s *Bundled) submit([]*Pending)            {}
func (s *Bundled) recorder() Recorder           { return nil }
func (s *Bundled) toolbox() Toolbox             { return s.tools }

func (s *Bundled) lacks(d *Pending, what string) error {
	return blame.Input.Errorf("%s does not hold %s, which %s needs: build it again with --set for that", s.bundle.Path, what, slices.Concat(d.Plan.Problem, d.Plan.Params))
}

func (s *Bundled) find(d *Pending) error {
	for _, b := range d.Plan.Buffers {
		for _, file := range []datafile.File{b.File, b.ExpectFile} {
			if file.Path != "" && file.Path != s.bundle.Path {
				return s.lacks(d, file.Path)
			}
		}
	}
	candidates := map[*part][]*bundle.Program{}
	for i, l := range d.launches() {
		held := s.sources[sourceKey(d.Plan.Spec.VariantName(), l.Source, l.OptionTexts)]
		if held == nil {
			return s.lacks(d, fmt.Sprintf("%s with the options %q", l.Source, l.OptionTexts))
		}
		values := d.valuesOf(held.Macros)
		programs := held.programs[[2]string{values.Key(), l.Kernel}]
		if programs == nil && held.Failure != nil {
			return d.failLaunch(i, held.tree, (*compile.Error)(held.Failure))
		} else if programs == nil {
			return s.lacks(d, strings.TrimSuffix(fmt.Sprintf("%s with %s", l.Kernel, values), " with "))
		}
		p, isNew, err := d.join(l, held.tree, programs[0].Tile)
		if err != nil {
			return err
		} else if isNew {
			p.macros, candidates[p] = held.Macros, programs
		}
	}
	for _, p := range d.parts {
		program := choose(candidates[p], p)
		if program == nil {
			return s.lacks(d, "one program with "+strings.Join(p.Kernels, " and "))
		}
		p.wait = s.promise(program.Compiled, signatures(program))
	}
	return s.findFormulas(d)
}

// choose takes the program that was compiled for just this part or, failing that, a good one with more in it.
func choose(programs []*bundle.Program, p *part) (larger *bundle.Program) {
	for _, program := range programs {
		lacksKernel := func(name string) bool { _, has := program.Kernels[name]; return !has }
		lacksField := func(f compile.Field) bool {
			return !slices.ContainsFunc(program.Fields, func(held bundle.Field) bool { return fieldOf(held) == f })
		}
		switch {
		case slices.ContainsFunc(p.Kernels, lacksKernel) || slices.ContainsFunc(p.Fields, lacksField):
		case len(program.Kernels) == len(p.Kernels) && len(program.Fields) == len(p.Fields):
			return program
		case program.Failure == nil:
			larger = program
		}
	}
	return larger
}

func fieldOf(f bundle.Field) compile.Field {
	return compile.Field{Kernel: f.Kernel, Param: f.Index, Path: f.Path}
}

func signatures(p *bundle.Program) compile.Binary {
	b := compile.Binary{Kernels: map[string]compile.Kernel{}, Symbols: p.Symbols, Fields: map[string]compile.Param{}}
	for name, held := range p.Kernels {
		kernel := compile.Kernel{Symbol: held.Symbol, Code: held.Code}
		for _, param := range held.Params {
			kernel.Params = append(kernel.Params, compile.Param(param))
		}
		b.Kernels[name] = kernel
	}
	for _, f := range p.Fields {
		b.Fields[fieldOf(f).String()] = compile.Param(f.Param)
	}
	return b
}

// promise completes b with its image, which is read only for a trial.
func (s *Bundled) promise(c bundle.Compiled, b compile.Binary) promise {
	b.Hash, b.Stateful, b.Heap, b.Notes = c.Image, c.Stateful, c.Heap, c.Notes
	return func(context.Context) (_ *compile.Binary, err error) {
		if c.Failure != nil {
			return nil, (*compile.Error)(c.Failure)
		}
		whole := b
		whole.Image, err = s.bundle.Image(c.Image)
		return &whole, err
	}
}

func (s *Bundled) findFormulas(d *Pending) error {
	wanted := d.formulas()
	if wanted == nil {
		return nil
	}
	differs := func(b space.Binding) bool {
		value, _ := d.Plan.Names.Get(b.Name)
		return expr.Repr(value) != expr.Repr(b.Value)
	}
	// The buffers that a call reads must be there, and the numbers of the kind that it takes.
	suits := func(f formula, call bundle.Call) bool {
		visible := d.visibleTo(f)
		return call.Buffer == d.Plan.Buffers[f.buffer].Name && call.Key == f.key &&
			!slices.ContainsFunc(call.Reads, func(name string) bool {
				return !slices.ContainsFunc(visible, func(b spec.BufferPlan) bool { return b.Name == name })
			}) &&
			!slices.ContainsFunc(call.Numbers, func(n bundle.Number) bool {
				value, _ := d.Plan.Names.Get(n.Name)
				kind, _ := asArgument(value)
				return kind == "" || kind != n.Kind
			})
	}
	for _, held := range s.formulas {
		if slices.Equal(held.Types, d.types()) && !slices.ContainsFunc(held.Constants, differs) && slices.EqualFunc(wanted, held.Calls, suits) {
			d.calls, d.generated = held.Calls, &part{Unit: compile.Unit{Source: &source.Tree{}}, wait: s.promise(held.Compiled, compile.Binary{})}
			return nil
		}
	}
	return s.lacks(d, "each, expect and where for the types and constants")
}
