package probe

import (
	"regexp"
	"slices"

	"kerf/internal/base/lazy"
	"kerf/internal/ptx"
)

// Math is a kind of arithmetic that has a ceiling of its own.
type Math int

const (
	F32 Math = iota
	F64
	F16
	TensorF64
	TensorTF32
	Tensor16
	Tensor8
	Tensor4
	Maths
)

func (m Math) String() string {
	return [Maths]string{"f32", "f64", "f16", "tensor f64", "tensor tf32", "tensor f16", "tensor 8-bit", "tensor 4-bit"}[m]
}

// Work is the arithmetic that instructions do, and the issue slots and units that they occupy.
type Work struct {
	// Slots is the machine instructions that a warp issues, roughly.
	Slots float64
	Flops [Maths]float64
	// Pipe is the operations that the same units could have done in that time, with full warps and only multiply-adds.
	Pipe [Maths]float64
	// Integer and Special are the warps' instructions for the integer unit, and for the one that takes roots and converts.
	Integer, Special float64
	// Wavefronts is what wgmma reads from shared memory.
	Wavefronts float64
}

// Add adds so many times another Work.
func (w *Work) Add(other Work, times float64) {
	w.Slots, w.Integer = w.Slots+times*other.Slots, w.Integer+times*other.Integer
	w.Special, w.Wavefronts = w.Special+times*other.Special, w.Wavefronts+times*other.Wavefronts
	for m := range Maths {
		w.Flops[m] += times * other.Flops[m]
		w.Pipe[m] += times * other.Pipe[m]
	}
}

// AllFlops is the sum of Flops.
func (w Work) AllFlops() (flops float64) {
	for _, some := range w.Flops {
		flops += some
	}
	return flops
}

// WarpSize is the lanes of a warp.
const WarpSize = 32

var flopsOf = map[string]float64{"add": 1, "sub": 1, "mul": 1, "div": 1, "fma": 2, "mad": 2}

// workOf gives the Work of a full warp that runs the instruction once.
func workOf(in *ptx.Instruction) (w Work) {
	// ptxas folds these into their users.
	if in.Is("mov", "cvta") || in.Is("ld", "st") && in.Has("param") {
		return w
	}
	w.Slots = 1
	isFloat := in.Has("f16", "f16x2", "bf16", "bf16x2", "f32", "f32x2", "f64")
	switch {
	case isMatrixProduct(in):
		return matrixWork(in)
	case in.Is("div", "rem") && !isFloat:
		return integerDivisionWork(in)
	case in.Is("div", "sqrt", "rcp") && !in.Has("approx", "full"):
		w.Slots, w.Special = 9, 1 // an approximation, and Newton's steps
	case in.Is("div", "sqrt", "rcp", "rsqrt", "sin", "cos", "ex2", "lg2", "tanh"):
		w.Slots, w.Special = 2, 1
	case in.Opcode == "cvt" && (in.Has("f64") || in.Has("rni", "rzi", "rmi", "rpi")), in.Is("popc", "clz", "bfind", "brev"):
		w.Special = 1
	case in.Is("and", "or", "xor", "not", "lop3", "shl", "shr", "shf", "prmt", "bfe", "bfi", "setp", "selp", "min", "max"):
		w.Integer = 1
	case in.Is("add", "sub", "mul", "mad") && !isFloat:
		w.Integer = 0.5 // the f32 units can do these too
	}
	if flops := WarpSize * flopsOf[in.Opcode]; flops > 0 || in.Is("sqrt", "rcp") {
		switch {
		case in.Has("f32"):
			w.Flops[F32], w.Pipe[F32] = flops, WarpSize*2
		case in.Has("f32x2"):
			w.Flops[F32], w.Pipe[F32] = 2*flops, WarpSize*4
		case in.Has("f64"):
			w.Flops[F64], w.Pipe[F64] = flops, WarpSize*2*w.Slots
		case in.Has("f16", "bf16"):
			w.Flops[F16], w.Pipe[F16] = flops, WarpSize*4
		case in.Has("f16x2", "bf16x2"):
			w.Flops[F16], w.Pipe[F16] = 2*flops, WarpSize*4
		}
	}
	return w
}

// integerDivisionWork is that of the sequence which ptxas makes, since the card has no such instruction.
func integerDivisionWork(in *ptx.Instruction) Work {
	w := Work{Slots: 16, Special: 1}
	if in.Has("s64", "u64") {
		w.Slots *= 4
	}
	w.Integer = w.Slots / 2
	return w
}

// Form is a Math in one of the forms whose speeds differ on some cards. Its Name is that of its ceiling.
type Form struct {
	Math Math
	Name string
}

// FormsIn lists the arithmetic that a kernel has instructions for.
func FormsIn(module *ptx.Module, kernel *ptx.Function) (forms []Form) {
	add := func(form Form) {
		if !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	module.AnyReachable(kernel.Body, func(in *ptx.Instruction) bool {
		if isMatrixProduct(in) {
			add(matrixForm(in))
		}
		for _, plain := range []Form{{F32, "f32"}, {F64, "f64"}, {F16, "f16_plain"}} {
			if workOf(in).Pipe[plain.Math] > 0 {
				add(plain)
			}
		}
		return false
	})
	return forms
}

// uncounted names the instructions that move or compute what no probe sees.
var uncounted = []struct {
	name    string
	pattern func() *regexp.Regexp
}{
	{"textures and surfaces", lazy.Regexp(`^(tex|tld4|suld|sust|sured)\.`)},
	{"wmma's loads and stores", lazy.Regexp(`^wmma\.(load|store)\.`)},
	{"products of bits", lazy.Regexp(`^w?mma\..*\.b1\b`)},
	{"tcgen05", lazy.Regexp(`^tcgen05\.mma\b`)},
}
