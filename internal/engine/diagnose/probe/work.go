package probe

import (
	"regexp"
	"slices"
	"strconv"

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
	Maths
)

func (m Math) String() string {
	return [Maths]string{"f32", "f64", "f16", "tensor f64", "tensor tf32", "tensor f16", "tensor 8-bit"}[m]
}

// Work is the arithmetic that instructions do, and the issue slots and units that they occupy.
type Work struct {
	// Slots is the machine instructions that a warp issues, roughly.
	Slots float64
	Flops [Maths]float64
	// Pipe is the operations that the same units could have done in that time, with full warps and only multiply-adds.
	Pipe [Maths]float64
}

// add adds the Work that one lane does in an instruction, for this many executions by warps and by lanes.
func (w *Work) add(each Work, warps, lanes float64) {
	w.Slots += each.Slots * warps
	for m := range Maths {
		w.Flops[m] += each.Flops[m] * lanes
		w.Pipe[m] += each.Pipe[m] * warps * warpSize
	}
}

// AllFlops is the sum of Flops.
func (w Work) AllFlops() (flops float64) {
	for _, some := range w.Flops {
		flops += some
	}
	return flops
}

const warpSize = 32

var (
	flopsOf = map[string]float64{"add": 1, "sub": 1, "mul": 1, "div": 1, "fma": 2, "mad": 2}
	// ptxas folds these into their users.
	free = []string{"mov", "cvta"}
	// slowSlots is for the instructions that become a sequence, or run on the few special units.
	slowSlots   = map[string]float64{"div": 12, "rem": 16, "sqrt": 8, "rcp": 8, "rsqrt": 4, "sin": 4, "cos": 4, "ex2": 4, "lg2": 4, "tanh": 4}
	matrixShape = lazy.Regexp(`^m(\d+)n(\d+)k(\d+)$`)
	tensorMaths = map[string]Math{
		"f64": TensorF64, "tf32": TensorTF32, "f16": Tensor16, "bf16": Tensor16, "e4m3": Tensor8, "e5m2": Tensor8, "s8": Tensor8, "u8": Tensor8,
	}
)

func has(in *ptx.Instruction, modifiers ...string) bool {
	return slices.ContainsFunc(in.Modifiers, func(m string) bool { return slices.Contains(modifiers, m) })
}

// workOf gives an instruction's Work for one lane.
func workOf(in *ptx.Instruction) (w Work) {
	if slices.Contains(free, in.Opcode) || (in.Opcode == "ld" || in.Opcode == "st") && has(in, "param") {
		return w
	}
	w.Slots = max(1, slowSlots[in.Opcode])
	if in.Opcode == "mma" || has(in, "mma", "mma_async") && in.Opcode != "tcgen05" {
		math, flops := matrixWork(in)
		w.Flops[math], w.Pipe[math] = flops, flops
	} else if flops := flopsOf[in.Opcode]; flops > 0 {
		switch {
		case has(in, "f32"):
			w.Flops[F32], w.Pipe[F32] = flops, 2
		case has(in, "f64"):
			w.Flops[F64], w.Pipe[F64] = flops, 2*w.Slots
		case has(in, "f16", "bf16"):
			w.Flops[F16], w.Pipe[F16] = flops, 4
		case has(in, "f16x2", "bf16x2"):
			w.Flops[F16], w.Pipe[F16] = 2*flops, 4
		}
	}
	return w
}

func matrixWork(in *ptx.Instruction) (math Math, flops float64) {
	math = Tensor16 // wmma names no input type for f16
	for _, modifier := range in.Modifiers {
		if known, ok := tensorMaths[modifier]; ok {
			math = known // the inputs' types follow the result's
		} else if shape := matrixShape().FindStringSubmatch(modifier); shape != nil {
			flops = 2.0 / warpSize
			for _, digits := range shape[1:] {
				size, _ := strconv.Atoi(digits)
				flops *= float64(size)
			}
		}
	}
	if in.Opcode == "wgmma" {
		flops /= 4 // warps share it
	}
	return math, flops
}

// uncounted names the instructions that move or compute what no probe sees.
var uncounted = []struct {
	name    string
	pattern func() *regexp.Regexp
}{
	{"TMA", lazy.Regexp(`^cp\.(reduce\.)?async\.bulk\b.*\.global\b`)},
	{"textures and surfaces", lazy.Regexp(`^(tex|tld4|suld|sust|sured)\.`)},
	{"wmma's loads and stores", lazy.Regexp(`^wmma\.(load|store)\.`)},
	{"tcgen05", lazy.Regexp(`^tcgen05\.mma\b`)},
}
