package job

import (
	"fmt"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/spec"
	"kerf/internal/trial/python"
)

// Sources is the Code that a compiler makes of a spec's own files. It reads each file once.
type Sources struct {
	Compiler *compile.Compiler
	// Inspect gives the source of each timed launch a Listing.
	Inspect  bool
	Recorder Recorder

	tools   Toolbox
	anySize bool // formulas take numbers as arguments, so that a bundle serves problems that it was not built for

	mutex     sync.Mutex
	trees     map[string]*source.Tree
	completed map[string]*source.Tree // with the headers that a compiler told of
	reads     reads.Set

	interpreter python.Interpreter // found for the first Python function
	pythonFiles map[string]pythonFile
}

// NewSources takes a Toolbox from the same compiler.
func NewSources(compiler *compile.Compiler, tools Toolbox) *Sources {
	return &Sources{Compiler: compiler, tools: tools, trees: map[string]*source.Tree{}, completed: map[string]*source.Tree{}, reads: reads.Set{}, pythonFiles: map[string]pythonFile{}}
}

func (s *Sources) recorder() Recorder { return s.Recorder }
func (s *Sources) toolbox() Toolbox   { return s.tools }

func (s *Sources) Compilers() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	names := "CUDA " + s.Compiler.Toolkit().Version()
	for _, tree := range s.trees {
		if tree == nil || !tree.HasTile() {
			continue
		}
		if tile := s.Compiler.TileToolkit(tree.Workspace); tile != nil {
			return names + " and Tile " + tile.Version()
		}
	}
	return names
}

func (s *Sources) find(d *Pending) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, l := range d.launches() {
		if l.Python != nil {
			if err := s.findPython(d, i, l); err != nil || d.unusable != nil {
				return err
			}
			continue
		}
		tree, err := s.load(l, d)
		if err != nil && l.SourcePos.File == l.Source {
			return blame.Input.Errorf("%w", err) // the error names the file already
		} else if err != nil {
			return d.failLaunch(i, nil, l.SourcePos.Errorf("%w", err))
		}
		p, isNew, err := d.join(l, tree, tree.IsTile(l.Kernel))
		if err == nil && isNew {
			p.Inspect = s.Inspect && i < len(d.Plan.Launches)
			err = d.defineMacros(p)
		}
		if err != nil {
			return d.failLaunch(i, tree, err)
		}
		p.Registers = p.Registers || p.calls == nil && !p.Tile && needsPTXAS(l.Shape, s.Compiler.Target())
	}
	for _, p := range d.parts {
		if p.calls != nil {
			d.writeLauncher(p, s.Compiler.Target())
		}
	}
	d.askForSymbols()
	d.noteIdleParameters()
	s.generate(d, s.anySize)
	return nil
}

func (s *Sources) load(l *spec.LaunchPlan, d *Pending) (tree *source.Tree, err error) {
	search := source.SearchIn(l.Options, s.Compiler.Toolkit().Includes)
	search.Header = d.builder.Convention.header()
	key := fmt.Sprintf("%q %q", l.Source, search)
	if s.trees[key] == nil {
		s.trees[key], err = source.Load(d.Plan.Spec.Workspace, l.Source, search)
	}
	return s.trees[key], err
}

func (s *Sources) submit(jobs []*Pending) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var owners []*Pending
	var parts []*part
	var units []compile.Unit
	for _, d := range jobs {
		for _, p := range d.allParts() {
			if p.wait == nil {
				owners, parts, units = append(owners, d), append(parts, p), append(units, p.Unit)
			}
		}
	}
	for i, pending := range s.Compiler.Submit(units) {
		parts[i].wait = s.await(owners[i], parts[i], pending)
	}
}

// needsPTXAS reports whether the emulator could otherwise run a launch that its card would not. ptxas takes time, so it is mostly left out.
func needsPTXAS(shape spec.Shape, target compile.Target) bool {
	const mostRegisters, lanes = 255, 32
	limitedByRegisters := shape.Block.Count() > lanes*device.WarpsByRegisters(mostRegisters) || shape.Cooperative || len(shape.Grids) > 1
	// Only ptxas refuses an instruction that an architecture lacks.
	return target.PTX && (limitedByRegisters || target.CC != cpu.DefaultCC)
}
