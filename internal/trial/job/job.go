// Package job compiles Plans and binds their arguments, which makes them Jobs for a trial.
package job

import (
	"context"
	"slices"

	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/compile/source"
	"kerf/internal/ptx/cubin"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
)

// Builder makes the Jobs of one spec.
type Builder struct {
	Code       Code
	Convention Convention
	// Reads, if set, learns of the files that the Jobs rest on: some from NewJob, and the rest once they are compiled.
	// Several goroutines may call it.
	Reads func(paths ...string)
}

// Pending is a Job to come: a Plan whose code has been found, and may still be compiling.
type Pending struct {
	Plan *spec.Plan
	// Notes says what looks unintended in the spec.
	Notes []string

	builder     *Builder
	sources     []*source.Tree // of parts, before any compiler has added headers
	parts       []*part
	generated   *part           // each, expect and where; nil if there are none
	calls       []bundle.Call   // of generated
	constants   space.Point     // in generated
	unusable    *unusableSource // if set, there are no parts
	pythonCalls map[*spec.Python]*trial.PythonCall
}

// part is one of a Pending's sources. It makes a part for each list of options, and for each of Tile kernels, other kernels and calls.
type part struct {
	compile.Unit
	path        string
	optionTexts []string   // the Options as the spec has them
	macros      []string   // the names behind Defines
	calls       *hostCalls // nil unless it is host code
	wait        promise    // nil until it is submitted
	binary      *compile.Binary
}

// Sources lists the user's files that the Pending compiles.
func (d *Pending) Sources() []*source.Tree { return d.sources }

// NewJob finds a Plan's code. Submit then starts whatever is to be compiled.
func (b *Builder) NewJob(plan *spec.Plan) (*Pending, error) {
	d := &Pending{Plan: plan, builder: b, pythonCalls: map[*spec.Python]*trial.PythonCall{}}
	if b.Reads == nil {
		return d, b.Code.find(d)
	}
	for _, l := range d.launches() {
		b.Reads(l.Source)
	}
	for _, buffer := range plan.Buffers {
		b.Reads(buffer.File.Path, buffer.ExpectFile.Path)
	}
	err := b.Code.find(d)
	for _, tree := range d.sources {
		b.Reads(tree.Files()...)
	}
	return d, err
}

// Submit starts compiling. Jobs that are submitted together can share programs.
func (b *Builder) Submit(jobs []*Pending) { b.Code.submit(jobs) }

// launches lists the Plan's, with the timed ones first.
func (d *Pending) launches() (all []*spec.LaunchPlan) {
	for _, table := range [][]spec.LaunchPlan{d.Plan.Launches, d.Plan.Setup, d.Plan.Reference} {
		for i := range table {
			all = append(all, &table[i])
		}
	}
	return all
}

// join gives a launch to the part for its source and its kind of kernel.
func (d *Pending) join(l *spec.LaunchPlan, tree *source.Tree, tile bool) (p *part, isNew bool, err error) {
	if l.Call != "" {
		p, isNew = d.joinCall(l, tree)
		return p, isNew, nil
	}
	at := slices.IndexFunc(d.parts, func(p *part) bool { return p.compiles(*l) && p.Tile == tile && p.calls == nil })
	isNew = at < 0
	if isNew {
		d.sources = append(d.sources, tree)
		at, d.parts = len(d.parts), append(d.parts, &part{path: l.Source, optionTexts: l.OptionTexts, Unit: compile.Unit{
			Source: tree, Compiler: d.Plan.Spec.Compiler, Options: l.Options, Cubin: d.builder.Convention.needsCubin(), Tile: tile,
		}})
	}
	d.parts[at].ask(*l)
	return d.parts[at], isNew, d.settleBlock(l, tile)
}

func (p *part) compiles(l spec.LaunchPlan) bool {
	return p.path == l.Source && slices.Equal(p.optionTexts, l.OptionTexts)
}

func (p *part) runs(l spec.LaunchPlan) bool {
	return p.compiles(l) && slices.Contains(p.Kernels, l.Kernel)
}

func (d *Pending) part(l spec.LaunchPlan) *part {
	return d.parts[slices.IndexFunc(d.parts, func(p *part) bool { return p.runs(l) })]
}

func (d *Pending) allParts() []*part {
	if d.generated == nil {
		return d.parts
	}
	return append([]*part{d.generated}, d.parts...)
}

// ask adds a launch's kernel, and the fields of its struct arguments, to what the compiler must describe.
func (p *part) ask(l spec.LaunchPlan) {
	if !slices.Contains(p.Kernels, l.Kernel) {
		p.Kernels = append(p.Kernels, l.Kernel)
	}
	for i, arg := range l.Args {
		if arg.Raw != nil {
			continue
		}
		for _, field := range arg.Fields {
			for _, path := range append(arraysIn(field.Path), field.Path) {
				if f := (compile.Field{Kernel: l.Kernel, Param: i, Path: path}); !slices.Contains(p.Fields, f) {
					p.Fields = append(p.Fields, f)
				}
			}
		}
	}
}

// askForSymbols gives each symbol to the sources that mention it or, if none does, to the timed one.
func (d *Pending) askForSymbols() {
	for _, b := range d.Plan.Spec.Buffers {
		if b.Symbol == "" {
			continue
		}
		words := source.Words(b.Symbol)
		owners := slices.DeleteFunc(slices.Clone(d.parts), func(p *part) bool {
			return len(words) == 0 || !p.Source.Mentions(words[len(words)-1])
		})
		if len(owners) == 0 {
			owners = d.parts[:min(len(d.parts), 1)]
		}
		for _, p := range owners {
			if p.calls == nil { // a Recording has all its variables
				p.Symbols = append(p.Symbols, b.Symbol)
			}
		}
	}
}

// AwaitCompiles returns once Wait would not have to wait for a compiler. Wait reports any error.
func (d *Pending) AwaitCompiles(ctx context.Context) {
	if d.unusable != nil {
		return
	}
	for _, p := range d.allParts() {
		_, _ = p.wait(ctx)
	}
}

// LocalBytes is the most local memory that a thread of the timed kernels needs, as far as their machine code says. It waits for that.
func (d *Pending) LocalBytes(ctx context.Context) (most int) {
	for _, l := range d.Plan.Launches {
		at := slices.IndexFunc(d.parts, func(p *part) bool { return p.runs(l) })
		if at < 0 || d.unusable != nil {
			continue
		}
		binary, err := d.parts[at].wait(ctx)
		if err != nil {
			continue
		}
		if file, err := cubin.Open(binary.Image); err == nil {
			most = max(most, file.Kernel(binary.Kernels[l.Kernel].Symbol).LocalBytes)
		}
	}
	return most
}

// HasHostCode reports whether Wait may run a launcher. One that calls a library uses the card, and would disturb a trial there.
func (d *Pending) HasHostCode() bool {
	return slices.ContainsFunc(d.parts, func(p *part) bool { return p.calls != nil })
}

// Wait returns the Job and its notes, once it has been submitted and compiled. The error is a *compile.Error if
// the source does not compile, a *Mismatch if the spec does not suit it, and a *HostFailure if its host code fails.
func (d *Pending) Wait(ctx context.Context) (*trial.Job, []string, error) {
	if d.unusable != nil {
		return nil, nil, d.unusable.failure
	}
	j := &trial.Job{Allow: d.Plan.Spec.Allow, Timing: trial.Timing{TimingPlan: d.Plan.Timing}}
	var err error
	if j.Images, j.Toolbox, err = d.builder.Code.toolbox().wait(ctx); err != nil {
		return nil, nil, err
	}
	binder := &binder{Pending: d}
	for _, p := range d.allParts() {
		if p.binary, err = p.wait(ctx); err != nil {
			return nil, nil, d.explain(p, err)
		}
		binder.notes = append(binder.notes, p.binary.Notes...)
	}
	j.Buffers = d.buffers()
	for _, p := range d.allParts() {
		if p.calls == nil {
			j.Images = append(j.Images, d.image(p))
		} else if err := binder.addRecording(ctx, j, p); err != nil {
			return nil, nil, err
		}
	}
	j.Setup, j.Reference = append(j.Setup, binder.calls(d.Plan.Setup)...), binder.calls(d.Plan.Reference)
	untimedErr := binder.err
	j.Launches = binder.calls(d.Plan.Launches)
	if binder.err != nil {
		return nil, nil, &Mismatch{binder.err, untimedErr == nil}
	}
	if len(j.Launches) == 0 {
		return nil, nil, &HostFailure{result.LaunchError, d.Plan.Launches[0].KernelPos.String() + ": the host code launches nothing, and copies nothing"}
	}
	d.builder.Convention.complete(j)
	if j.Launches[0].Python != nil {
		j.Exercise = trial.Rival{}
	}
	return j, binder.notes, nil
}

// Cubin returns a bare kernel's machine code, after Wait has succeeded.
func (d *Pending) Cubin() []byte { return d.parts[0].binary.CubinFile() }

// Listing returns that of a timed launch's image, with its source, after Wait has succeeded with Sources that inspect.
func (d *Pending) Listing(image string) (*source.Tree, *compile.Listing) {
	for _, p := range d.parts {
		binaries := []*compile.Binary{p.binary}
		if p.calls != nil {
			binaries = p.calls.recording.Binaries
		}
		if at := slices.IndexFunc(binaries, func(b *compile.Binary) bool { return b.Hash == image }); at >= 0 {
			return p.Source, binaries[at].Listing
		}
	}
	return d.parts[0].Source, nil
}

// Unit returns what a timed launch's image was compiled from, after Wait has succeeded. It is false for an image that host code brought.
func (d *Pending) Unit(image string) (compile.Unit, bool) {
	at := slices.IndexFunc(d.parts, func(p *part) bool { return p.calls == nil && p.binary.Hash == image })
	if at < 0 {
		return compile.Unit{}, false
	}
	return d.parts[at].Unit, true
}

func (d *Pending) image(p *part) trial.Image {
	image := trial.Image{Hash: p.binary.Hash, Bytes: p.binary.Image, Stateful: p.binary.Stateful, Heap: p.binary.Heap, Tile: p.Tile, Symbols: map[string]string{}}
	for _, b := range d.Plan.Spec.Buffers {
		if mangled := p.binary.Symbols[b.Symbol]; mangled != "" {
			image.Symbols[b.Name] = mangled
		}
	}
	return image
}
