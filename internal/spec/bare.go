package spec

import (
	"crypto/sha256"
	"fmt"

	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
)

// Bare is a kernel file with no spec, under QuickRunCUDA's convention: kernel,
// and init if asked for, take three arrays of 32-bit words and three integers.
type Bare struct {
	Path   string
	Header string // goes ahead of the source

	Lengths    [3]int64 // of A, B and C
	Random     [2]bool  // for A and B; otherwise they are zero
	Seed, Mask uint32
	Integers   [3]uint32

	Threads, Blocks  int64
	Persistent       bool // a block for each SM
	Shared, Carveout int64
	Init             bool

	Load, Reference string  // raw files for C
	Tolerance       float64 // above 0, C holds floats
	Routine
}

// Routine is a trial whose launches are counted: the setup, one launch, then
// Runs more. All of them print, and the check comes after the last.
type Routine struct {
	Runs  int // or Adaptive, in which case the check comes before the timing
	Flush Flush
	Apart bool // each run has its own time

	Dump       string // a file for the last buffer
	DumpFormat string
}

// Flush says when the L2 cache is emptied.
type Flush int

const (
	NeverFlush Flush = iota
	FlushAtStart
	FlushEveryRun
)

// The formats of a dump.
const (
	DumpRaw    = "raw"
	DumpInts   = "int_csv"
	DumpFloats = "float_csv"
)

// Spec spells the convention out.
func (b *Bare) Spec() *Spec {
	pos := Pos{File: b.Path}
	constant := func(key string, v expr.Value) Expr { return Expr{expr.Constant(v), pos, key} }
	named := func(name string) Expr {
		e, _ := expr.Parse(name)
		return Expr{e, pos, name}
	}
	text := func(s string) Template {
		if s == "" {
			return Template{}
		}
		return Template{Text: []string{s}, Pos: pos}
	}
	s := &Spec{
		Path: b.Path, Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", *b))), Bare: b,
		Options: []Template{text("-use_fast_math"), text("-std=c++17"), text("-lineinfo")},
		Timing:  Timing{Warm: b.Flush != FlushEveryRun},
		files:   map[string]datafile.File{},
	}
	launch := Launch{
		Source: text(b.Path), Kernel: text("kernel"), ArgsPos: pos,
		Grid: constant("-b", b.Blocks), Block: constant("-t", b.Threads), Shared: constant("-s", b.Shared), Carveout: constant("-o", b.Carveout),
	}
	if b.Persistent {
		launch.Grid = named("device.sms")
	}
	drawn := int64(0)
	for i, name := range []string{"A", "B", "C"} {
		buffer := Buffer{Name: name, Pos: pos, Type: text("u32"), Size: constant("-"+name, b.Lengths[i]), Role: State}
		if i < len(b.Random) && b.Random[i] {
			buffer.Distribution, buffer.Fill = Twister, constant(name, []expr.Value{int64(b.Mask), drawn})
			drawn = b.Lengths[i]
		}
		s.Buffers, launch.Args = append(s.Buffers, buffer), append(launch.Args, Arg{Pos: pos, Value: named(name)})
	}
	c := &s.Buffers[2]
	c.File, c.ExpectFile = text(b.Load), text(b.Reference)
	if b.Tolerance > 0 {
		c.Type, c.RTol, c.ATol = text("f32"), constant("rtol", 0.0), constant("--compare-tolerance", b.Tolerance)
	}
	for _, bits := range b.Integers {
		launch.Args = append(launch.Args, Arg{Pos: pos, Value: constant("integer", int64(bits)), Type: "u32"})
	}
	s.Launches = []Launch{launch}
	if b.Init {
		launch.Kernel = text("init")
		s.Setup = []Launch{launch}
	}
	return s
}

// rawFile finds C's content in a file that is never .npy, and that may be longer if loose.
func (s *scope) rawFile(name Template, length int64, loose bool) datafile.File {
	if !name.Given() {
		return datafile.File{}
	}
	const wordBytes = 4
	file, known := s.spec.files[s.text(name)]
	var err error
	if !known {
		if file, err = datafile.Raw(s.text(name)); err == nil {
			s.spec.files[file.Path] = file
		}
	}
	switch size := file.Stamp.Size; {
	case err != nil:
		s.fail(name.Pos, "%v", err)
	case size < wordBytes*length || size > wordBytes*length && !loose:
		s.fail(name.Pos, "%s has %d bytes, but C has %d (-C %d)", file.Path, size, wordBytes*length, length)
	}
	file.Count = length
	return file
}
