// Package job compiles Plans and binds their arguments, which makes them Jobs for a trial.
package job

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
)

// Builder makes the Jobs of one spec. It reads each source once.
type Builder struct {
	// Texts holds, by path, sources that are in no file.
	Texts map[string]string

	// Inspect gives the source of each timed launch a Listing.
	Inspect bool

	compiler *compile.Compiler
	toolbox  Toolbox
	anySize  bool // formulas take numbers as arguments, so that a bundle serves problems that it was not built for

	mutex     sync.Mutex
	trees     map[string]*source.Tree
	completed map[string]*source.Tree // with the headers that a compiler told of
	reads     reads.Set
}

// NewBuilder takes a Toolbox from the same compiler.
func NewBuilder(compiler *compile.Compiler, toolbox Toolbox) *Builder {
	return &Builder{compiler: compiler, toolbox: toolbox, trees: map[string]*source.Tree{}, completed: map[string]*source.Tree{}, reads: reads.Set{}}
}

// Compilers names those that the Drafts so far need, such as "CUDA 13.0".
func (b *Builder) Compilers() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.toolbox.shelf != nil {
		return b.toolbox.shelf.Compilers
	}
	names := "CUDA " + b.compiler.Toolkit().Version()
	for _, tree := range b.trees {
		if tree != nil && tree.HasTile() && b.compiler.TileToolkit() != nil {
			return names + " and Tile " + b.compiler.TileToolkit().Version()
		}
	}
	return names
}

// Draft is a Plan whose sources have been read.
type Draft struct {
	Plan *spec.Plan
	// Notes says what looks unintended in the spec.
	Notes []string

	toolbox   Toolbox
	report    func(paths ...string) // nil if nobody asks
	sources   []*source.Tree        // of parts, as they were drafted
	parts     []*part
	generated *part         // each, expect and where; nil if there are none
	calls     []bundle.Call // of generated
	constants space.Point   // in generated
}

// part is one of a Draft's sources. One with both Tile kernels and others makes two parts.
type part struct {
	compile.Unit
	path   string
	macros []string // the names behind Defines
	wait   promise  // nil until it is submitted
	binary *compile.Binary
}

// Sources lists the user's files that the Draft compiles.
func (d *Draft) Sources() []*source.Tree { return d.sources }

// Draft reads a Plan's sources and decides their macros.
func (b *Builder) Draft(plan *spec.Plan) (*Draft, error) { return b.DraftAndReport(plan, nil) }

// DraftAndReport is Draft that tells report of the files that the Job rests on: some now, and the
// rest once they are compiled. A Builder makes one such call at a time.
func (b *Builder) DraftAndReport(plan *spec.Plan, report func(paths ...string)) (*Draft, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	d := &Draft{Plan: plan, toolbox: b.toolbox, report: report}
	if report == nil {
		return b.draft(d)
	}
	for _, l := range d.launches() {
		report(l.Source)
	}
	for _, buffer := range plan.Buffers {
		report(buffer.File.Path, buffer.ExpectFile.Path)
	}
	drafted, err := b.draft(d)
	for _, tree := range d.sources {
		report(tree.Files()...)
	}
	return drafted, err
}

func (b *Builder) draft(d *Draft) (*Draft, error) {
	plan := d.Plan
	if shelf := b.toolbox.shelf; shelf != nil {
		return d, shelf.draft(d)
	}
	for i, l := range d.launches() {
		tree, err := b.load(l.Source, plan)
		if err != nil && plan.Spec.Bare != nil {
			return nil, blame.Input.Errorf("%v", err)
		} else if err != nil {
			return nil, l.SourcePos.Errorf("%v", err)
		}
		p, isNew, err := d.join(l, tree, tree.IsTile(l.Kernel))
		if err == nil && isNew {
			p.Inspect = b.Inspect && i < len(plan.Launches)
			err = d.defineMacros(p)
		}
		if err != nil {
			return nil, err
		}
	}
	d.askForSymbols()
	d.noteIdleParameters()
	b.generate(d, b.anySize)
	return d, nil
}

func (b *Builder) load(path string, plan *spec.Plan) (tree *source.Tree, err error) {
	search := source.SearchIn(plan.Options, b.compiler.Toolkit().Includes)
	if bare := plan.Spec.Bare; bare != nil {
		search.Header = bare.Header
	}
	key := fmt.Sprintf("%q %q", path, search)
	tree = b.trees[key]
	if tree == nil {
		if text, own := b.Texts[path]; own {
			tree = source.FromText(path, text, search)
		} else {
			tree, err = source.Load(path, search)
		}
		b.trees[key] = tree
	}
	return tree, err
}

// launches lists the Plan's, with the timed ones first.
func (d *Draft) launches() (all []*spec.LaunchPlan) {
	for _, table := range [][]spec.LaunchPlan{d.Plan.Launches, d.Plan.Setup, d.Plan.Reference} {
		for i := range table {
			all = append(all, &table[i])
		}
	}
	return all
}

// join gives a launch to the part for its source and its kind of kernel.
func (d *Draft) join(l *spec.LaunchPlan, tree *source.Tree, tile bool) (p *part, isNew bool, err error) {
	at := slices.IndexFunc(d.parts, func(p *part) bool { return p.path == l.Source && p.Tile == tile })
	isNew = at < 0
	if isNew {
		s := d.Plan.Spec
		d.sources = append(d.sources, tree)
		at, d.parts = len(d.parts), append(d.parts, &part{path: l.Source, Unit: compile.Unit{
			Source: tree, Compiler: s.Compiler, Options: d.Plan.Options, Cubin: s.Bare != nil, Tile: tile,
		}})
	}
	d.parts[at].ask(*l)
	return d.parts[at], isNew, d.settleBlock(l, tile)
}

func (p *part) runs(l spec.LaunchPlan) bool {
	return p.path == l.Source && slices.Contains(p.Kernels, l.Kernel)
}

func (d *Draft) part(l spec.LaunchPlan) *part {
	return d.parts[slices.IndexFunc(d.parts, func(p *part) bool { return p.runs(l) })]
}

func (d *Draft) allParts() []*part {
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
func (d *Draft) askForSymbols() {
	for _, b := range d.Plan.Spec.Buffers {
		if b.Symbol == "" {
			continue
		}
		words := source.Words(b.Symbol)
		owners := slices.DeleteFunc(slices.Clone(d.parts), func(p *part) bool {
			return len(words) == 0 || !p.Source.Mentions(words[len(words)-1])
		})
		if len(owners) == 0 {
			owners = d.parts[:1]
		}
		for _, p := range owners {
			p.Symbols = append(p.Symbols, b.Symbol)
		}
	}
}

// Submit starts compiling drafts. Those submitted together can share programs.
func (b *Builder) Submit(drafts []*Draft) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	var owners []*Draft
	var parts []*part
	var units []compile.Unit
	for _, d := range drafts {
		for _, p := range d.allParts() {
			if p.wait == nil {
				owners, parts, units = append(owners, d), append(parts, p), append(units, p.Unit)
			}
		}
	}
	for i, pending := range b.compiler.Submit(units) {
		parts[i].wait = b.await(owners[i], parts[i], pending)
	}
}

// Job waits for a submitted Draft's binaries. The error is a *compile.Error if
// the source does not compile, and a *Mismatch if the spec does not suit it.
func (d *Draft) Job(ctx context.Context) (*trial.Job, []string, error) {
	j := &trial.Job{Exercise: trial.Timed{}, Timing: trial.Timing{TimingPlan: d.Plan.Timing}}
	var err error
	if j.Images, j.Toolbox, err = d.toolbox.wait(ctx); err != nil {
		return nil, nil, err
	}
	binder := &binder{Draft: d}
	for _, p := range d.allParts() {
		if p.binary, err = p.wait(ctx); err != nil {
			return nil, nil, d.explain(p, err)
		}
		j.Images, binder.notes = append(j.Images, d.image(p)), append(binder.notes, p.binary.Notes...)
	}
	j.Buffers = d.buffers()
	j.Setup, j.Launches, j.Reference = binder.calls(d.Plan.Setup), binder.calls(d.Plan.Launches), binder.calls(d.Plan.Reference)
	if binder.err != nil {
		return nil, nil, &Mismatch{binder.err}
	}
	if bare := d.Plan.Spec.Bare; bare != nil {
		j.Exercise, j.Opening, j.Setup = trial.QuickRun(bare.Routine), j.Setup, nil
	}
	return j, binder.notes, nil
}

// Cubin returns a Bare spec's machine code, after Job has succeeded.
func (d *Draft) Cubin() []byte { return d.parts[0].binary.CubinFile() }

// Listing returns that of a timed launch's source, after Job has succeeded with a Builder that inspects.
// A bundle has no Listing, and its Tree no text.
func (d *Draft) Listing(l spec.LaunchPlan) (*source.Tree, *compile.Listing) {
	p := d.part(l)
	return p.Source, p.binary.Listing
}

func (d *Draft) image(p *part) trial.Image {
	image := trial.Image{Hash: p.binary.Hash, Bytes: p.binary.Image, Stateful: p.binary.Stateful, Heap: p.binary.Heap, Tile: p.Tile, Symbols: map[string]string{}}
	for _, b := range d.Plan.Spec.Buffers {
		if mangled := p.binary.Symbols[b.Symbol]; mangled != "" {
			image.Symbols[b.Name] = mangled
		}
	}
	return image
}
