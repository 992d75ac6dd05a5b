// Package spec says what to compile, what to feed it and what must come out. A
// Spec holds expressions; a Plan is a Spec with all its numbers known.
package spec

import (
	"fmt"
	"path/filepath"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
)

// Format is the newest version of the spec format.
const Format = 1

// Spec is a kernel with its problems, parameters, data and launches.
type Spec struct {
	// Workspace is where its files are found.
	Workspace workspace.Workspace
	Path      string
	// Dir is the folder that its relative paths start from. If it is "", they are used as they are.
	Dir string
	// Digest changes with the spec's meaning, and not with its comments or layout.
	Digest string
	// UnamendedDigest is the Digest before flags or a bundle changed it, or "".
	UnamendedDigest string

	Options  []Template
	Compiler string // "nvrtc", "nvcc", or "" for whichever works
	Seed     uint64
	// Allow lists the mistakes that the emulator is to pass over.
	Allow []device.Hazard
	// Prepare runs before the Calls of the launches, which may use the libraries in Link.
	Prepare Template
	Link    []string
	// Defines lists the macros. If it is nil they are guessed.
	Defines []string
	// Implied lists further names, which are macros only for a source that mentions them and does not set them.
	Implied []string
	// UnrollFactors lists the macros for which 0 in a #pragma unroll means no pragma at all.
	UnrollFactors []string

	Problem, Params []Axis
	Require         []Expr
	Lets            []Let

	Buffers                    []Buffer
	TensorMaps                 []TensorMap
	Setup, Launches, Reference []Launch
	Work                       Work
	Timing                     Timing

	// Variants lists the versions of the kernel. A spec that has any has no Launches until With applies one, which is then its Variant.
	Variants []*Variant
	Variant  *Variant
	// Selector is the name under which a configuration holds its variant's name, or "" without variants.
	Selector string

	// Budget is the budget that a T1 file gives.
	Budget Budget
	// Unrunnable is set for a T1 file whose space could be read but whose kernel could not.
	Unrunnable error

	shared *Spec // what With was called on
	// needs holds, for each derived name and buffer, the names that it uses.
	needs map[string][]string
	// deviceFacts is set if any expression asks about the device.
	deviceFacts bool
	files       map[string]datafile.File // by type and path
}

// Pos is a line of a file, or with Line 0 the whole file.
type Pos struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an input error that starts with p.
func (p Pos) Errorf(format string, args ...any) error {
	return blame.Input.At(p.File, p.Line, format, args...)
}

// Expr is an expression and where it was written. The zero Expr is one that was left out.
type Expr struct {
	*expr.Expr
	Pos Pos
	Key string
}

// Given reports whether the spec has this expression.
func (e Expr) Given() bool { return e.Expr != nil }

// Template is text with {expressions} in it: Text[0], Holes[0], Text[1] and so on.
type Template struct {
	Text  []string
	Holes []Expr
	Pos   Pos
}

// Given reports whether the spec has this text.
func (t Template) Given() bool { return t.Text != nil }

// Code is CUDA C++ from the spec. It is absent if Text is empty.
type Code struct {
	Text string
	Pos  Pos
}

// Axis is an entry of [problem] or [params].
type Axis struct {
	Names  []string
	Values Expr
}

// Let is a derived name.
type Let struct {
	Name  string
	Value Expr
}

// Role says how a buffer is prepared and checked. The zero Role is left to the trial to work out.
type Role string

const (
	In      Role = "in"
	Out     Role = "out"
	InOut   Role = "inout"
	Scratch Role = "scratch"
	State   Role = "state"
)

// Distribution is a kind of fill. kerf's own kernels use these values.
type Distribution int

const (
	NoFill Distribution = iota
	Constant
	Uniform
	Normal
	Integers
	Twister // the Mersenne Twister of a bare kernel, from the Spec's own Seed
)

// Buffer is an entry of [buffers].
type Buffer struct {
	Name                    string
	Pos                     Pos
	Type, File, ExpectFile  Template
	Size, RTol, ATol, Align Expr
	Address, HoldsPointers  Expr
	Distribution            Distribution
	Fill                    Expr // the constant, or a list of the distribution's two numbers
	Each, Expect, Where     Code
	Symbol                  string
	Role                    Role
	// Shape is how a Python function sees the buffer. Its product is the size.
	Shape []Expr
	// Content and Answer take the place of File and ExpectFile, for an array of the caller's.
	Content, Answer datafile.File
}

// TensorMap is an entry of [tensor_maps].
type TensorMap struct {
	Name                       string
	Buffer, Dims, Strides, Box Expr
	Swizzle, L2Promotion       Expr
}

// Launch is a [[launch]], [[setup]] or [[reference]].
type Launch struct {
	// Call is host code. A Launch that has one has only a Source, a When and a Zero beside it.
	Call Template
	// Python, if it is set, leaves only When in use.
	Python *Python
	// OwnSource is set if the Source is not the spec's, so that its Prepare does not apply.
	OwnSource                           bool
	Source, Kernel                      Template
	Grid, Block, Cluster                Expr
	Shared, Carveout, Cooperative, When Expr
	Args                                []Arg
	ArgsPos                             Pos
	Zero                                []string
}

// Arg is an argument or a part of one. Value, TensorMap or Fields is set.
type Arg struct {
	Pos       Pos
	Value     Expr
	Type      string // of Value, where the spec gives it
	TensorMap string
	ByPointer bool    // of TensorMap
	Fields    []Field // not nil for a struct
	Raw       []byte  // a struct's bytes. The Path of each of its Fields is then an offset
}

// Field is a member of a struct argument, such as "inner.dims[2]".
type Field struct {
	Path string
	Arg
}

// Work is what one run of the launches achieves.
type Work struct {
	Bytes, Flops Expr
	Math         string
}

// Timing is the [timing] table.
type Timing struct {
	Warm         bool
	Warmup, Runs Expr
}

// AsksAboutDevice reports whether any expression uses device.sms or the like.
func (s *Spec) AsksAboutDevice() bool { return s.deviceFacts }

// Quote shows an expression in a message, cut short if it is long.
func Quote(source string) string {
	const longest = 80
	if runes := []rune(source); len(runes) > longest {
		source = string(runes[:longest]) + "…"
	}
	return `"` + source + `"`
}

// Budget is how much of a space to try. Any of its limits may be 0, for none.
type Budget struct {
	Count    int
	Time     time.Duration
	Fraction float64
}

// Resolve turns a path in the Spec into one of its Workspace.
func (s *Spec) Resolve(path string) string {
	if filepath.IsAbs(path) || s.Dir == "" {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// UseFile says where the elements of the file at path are, so that the file is not inspected.
func (s *Spec) UseFile(path, typeName string, file datafile.File) {
	if s.files == nil {
		s.files = map[string]datafile.File{}
	}
	s.files[typeName+" "+path] = file
}
