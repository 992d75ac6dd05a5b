// Package recorded stores what a card counted and timed, so that tests can hold the model to it without a card.
package recorded

import (
	"compress/gzip"
	"encoding/gob"
	"errors"
	"os"
	"slices"

	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
	"kerf/internal/spec"
)

// Launch is plain data. Its instructions have only their offsets in the PTX, until Open.
type Launch struct {
	Model          model.Launch
	PTX, Symbol    string
	Places         map[int]result.Place // by offset
	Lines          map[result.Place]string
	Buffers        []alter.Buffer
	Head           result.Place
	Shape          spec.Shape
	NeedsAllBlocks bool
}

// Take fills in the part of a Launch that is not plain data in a diagnosis.
func (l *Launch) Take(m *model.Launch, code *alter.Launch) {
	l.Model, l.PTX, l.Symbol, l.Buffers = *m, code.Text, code.Kernel.Name, code.Buffers
	l.Places, l.Lines = map[int]result.Place{}, map[result.Place]string{}
	for _, line := range m.Lines {
		l.Lines[line.Place] = line.Code
	}
	l.Model.Places, l.Model.Lines, l.Model.Units, l.Model.Roofline = nil, nil, nil, result.Roofline{}
	l.Model.Profile = withInstructions(m.Profile, func(in *ptx.Instruction) *ptx.Instruction {
		l.Places[in.Offset] = m.Places[in]
		return &ptx.Instruction{Offset: in.Offset}
	})
}

// Open undoes Take.
func (l *Launch) Open() (*model.Launch, *alter.Launch, error) {
	module, err := ptx.Parse([]byte(l.PTX))
	if err != nil {
		return nil, nil, err
	}
	m, byOffset := l.Model, map[int]*ptx.Instruction{}
	m.Places = map[*ptx.Instruction]result.Place{}
	for _, f := range module.Functions {
		for i := range f.Body {
			in := &f.Body[i]
			byOffset[in.Offset], m.Places[in] = in, l.Places[in.Offset]
		}
	}
	m.Profile = withInstructions(m.Profile, func(in *ptx.Instruction) *ptx.Instruction { return byOffset[in.Offset] })
	code := &alter.Launch{Text: l.PTX, Module: module, Kernel: module.Functions[l.Symbol], Profile: m.Profile, Buffers: l.Buffers, Grid: m.Grid}
	code.Index()
	return &m, code, nil
}

func withInstructions(p *probe.Profile, other func(*ptx.Instruction) *ptx.Instruction) *probe.Profile {
	p = p.Clone()
	p.Branches, p.Divisions = slices.Clone(p.Branches), slices.Clone(p.Divisions)
	for i := range p.Steps {
		p.Steps[i].In = other(p.Steps[i].In)
	}
	for i := range p.Branches {
		p.Branches[i].In = other(p.Branches[i].In)
	}
	for i := range p.Divisions {
		p.Divisions[i].In = other(p.Divisions[i].In)
	}
	for i := range p.Accesses {
		a := &p.Accesses[i]
		a.In, a.Parts = other(a.In), slices.Clone(a.Parts)
		for k := range a.Parts {
			a.Parts[k] = other(a.Parts[k])
		}
	}
	return p
}

// Specs has each spec's launches, by the spec's name.
type Specs map[string][]Launch

// Save writes a compressed file.
func (s Specs) Save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	compressed := gzip.NewWriter(file)
	return errors.Join(gob.NewEncoder(compressed).Encode(s), compressed.Close(), file.Close())
}

// Load reads what Save wrote.
func Load(path string) (s Specs, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	err = gob.NewDecoder(plain).Decode(&s)
	return s, err
}
