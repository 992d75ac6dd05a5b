package spec

import (
	"math"
	"slices"

	"kerf/internal/device"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// Plan is one configuration of one problem, with all its numbers known.
type Plan struct {
	Spec            *Spec
	Problem, Params space.Point
	// Names holds the problem, the parameters and the [let] names that were needed.
	Names space.Point

	Buffers                    []BufferPlan
	Setup, Launches, Reference []LaunchPlan
	Prepare                    Code
	Bytes, Flops               float64 // 0 where [work] does not say
	Timing                     TimingPlan
}

// BufferPlan is a Buffer with its expressions evaluated. It is plain data, which can be sent to a worker process.
type BufferPlan struct {
	Name             string
	Pos              Pos
	Type             dtype.Type
	Len, Align       int64
	Shape            []int64 // nil unless the spec gives one
	Seed             uint64  // of this buffer's random numbers
	Fill             Fill
	File, ExpectFile datafile.File // no Path if absent
	RTol             float64
	ATol             float64 // or DefaultATol
	Role             Role
	// Varies is set if a parameter or the variant decides the type or the length.
	Varies bool
	// Address is where the buffer lay when it was captured, or 0. HoldsPointers is set if its files have such addresses in them.
	Address       uint64
	HoldsPointers bool
}

// DefaultATol stands for RTol times the median non-zero magnitude of the right answer.
const DefaultATol = -1

// Bytes is the buffer's size.
func (b BufferPlan) Bytes() int64 { return b.Len * int64(b.Type.Size) }

// Fill is a distribution's numbers as kerf's fill kernel takes them: for Constant
// an element's bits; for Integers the least value and the number of values (0
// for 2^64); for Twister a mask and the length of the array drawn before;
// otherwise the bits of two float64s, an offset and a scale.
type Fill struct {
	Distribution Distribution
	A, B         uint64
}

// LaunchPlan is a launch that is not skipped.
type LaunchPlan struct {
	// A launch has a Kernel, or else a Call and no more of a Shape than its Zero. KernelPos is the place of either.
	Source, Kernel, Call string
	SourcePos, KernelPos Pos
	OwnSource            bool
	// Python takes the place of both. Source is then its file.
	Python *Python
	// Options are for the compiler. OptionTexts has them as the spec does, with paths left relative.
	Options, OptionTexts []string
	Shape                Shape
	Args                 []ArgPlan
	ArgsPos              Pos
}

// Shape is everything about a launch but its kernel and arguments.
type Shape struct {
	// Grids holds one grid or, where it uses blocks_per_sm, one for each value from 1 up.
	Grids            []device.Dim3
	Block, Cluster   device.Dim3
	Shared, Carveout int
	Cooperative      bool
	Attributes       []device.Attribute // from host code
	Zero             []string
}

// ArgPlan is an argument or a field of one.
type ArgPlan struct {
	Pos       Pos
	Text      string     // as the spec has it
	Value     expr.Value // a number, None or a buffer
	Type      string     // of Value, where the spec gives it
	TensorMap *TensorMapPlan
	Fields    []ArgPlan // not nil for a struct
	Path      string    // of a field
	Raw       []byte    // as in Arg
}

// TensorMapPlan is a tensor map that lacks only its Base.
type TensorMapPlan struct {
	Name string
	Over expr.Buffer
	device.TensorMap
	ByPointer bool
}

// TimingPlan is how to time. A count of Adaptive is left to the timer.
type TimingPlan struct {
	Warm         bool
	Warmup, Runs int
}

// Adaptive is a count that the spec does not fix.
const Adaptive = -1

const maxRuns = 1_000_000

// Plan works out one configuration.
func (s *Spec) Plan(dev device.Info, problem, params space.Point) (*Plan, error) {
	if s.Unrunnable != nil {
		return nil, s.Unrunnable
	}
	s, err := s.VersionOf(params)
	if err != nil {
		return nil, err
	}
	sc := &scope{spec: s, device: dev, problem: problem, params: params}
	p := &Plan{
		Spec: s, Problem: problem, Params: params,
		Prepare: Code{sc.cxx(s.Prepare), s.Prepare.Pos},
		Bytes:   sc.amount(s.Work.Bytes, 0),
		Flops:   sc.amount(s.Work.Flops, 0),
		Timing: TimingPlan{
			Warm:   s.Timing.Warm,
			Warmup: int(sc.whole(s.Timing.Warmup, Adaptive, 0, maxRuns)),
			Runs:   int(sc.whole(s.Timing.Runs, Adaptive, 1, maxRuns)),
		},
	}
	for _, b := range s.Buffers {
		p.Buffers = append(p.Buffers, sc.buffer(b))
	}
	p.Setup, p.Launches, p.Reference = sc.launches(s.Setup, p), sc.launches(s.Launches, p), sc.launches(s.Reference, p)
	if len(p.Launches) == 0 {
		sc.fail(s.Launches[0].When.Pos, "every [[launch]] is skipped by its when: rule this configuration out with require")
	}
	sc.assignOptions(p)
	// A variant's name is no macro and no constant: C++ may well use the word for something else.
	p.Names = slices.DeleteFunc(slices.Concat(problem, params), func(b space.Binding) bool { return b.Name == s.Selector })
	for _, let := range s.Lets {
		// A name that only a skipped launch uses need not be computable.
		aside := *sc
		if v, err := aside.lookup(let.Name); err == nil && isPlain(v) {
			p.Names = append(p.Names, space.Binding{Name: let.Name, Value: v})
		} else if slices.Contains(s.Defines, let.Name) {
			sc.value(let.Value)
			sc.fail(let.Value.Pos, "%s is in defines, so it must be a number or text", let.Name)
		}
	}
	return p, sc.err
}

// maxLength keeps sizes in bytes far from overflowing.
const maxLength = math.MaxInt64 >> 12
