package probe

import (
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/ptx"
)

var (
	matrixShape = lazy.Regexp(`^m(\d+)n(\d+)k(\d+)$`)
	// tensorForms is by the inputs' type. FP4 and FP6 run at FP8's rate, except in the kinds that take FP4 alone.
	tensorForms = map[string]Form{
		"f64": {TensorF64, "f64_tensor"}, "tf32": {TensorTF32, "tf32"}, "f16": {Tensor16, "f16"}, "bf16": {Tensor16, "bf16"},
		"e4m3": {Tensor8, "f8"}, "e5m2": {Tensor8, "f8"}, "e3m2": {Tensor8, "f8"}, "e2m3": {Tensor8, "f8"}, "e2m1": {Tensor8, "f8"},
		"s8": {Tensor8, "i8"}, "u8": {Tensor8, "i8"}, "s4": {Tensor4, "i4"}, "u4": {Tensor4, "i4"},
	}
)

func isMatrixProduct(in *ptx.Instruction) bool {
	return (in.Opcode == "mma" || in.Has("mma", "mma_async") && in.Opcode != "tcgen05") && !in.Has("b1")
}

func matrixForm(in *ptx.Instruction) Form {
	var types []string // the sum's comes first
	for _, modifier := range in.Modifiers {
		if strings.HasPrefix(modifier, "kind::mxf4") {
			return Form{Tensor4, "f4"}
		} else if _, known := tensorForms[modifier]; known || modifier == "f32" || modifier == "s32" {
			types = append(types, modifier)
		}
	}
	form := tensorForms["f16"] // wmma names no input type for f16
	if len(types) < 2 {
		return form
	}
	if input, known := tensorForms[types[1]]; known {
		form = input
	}
	if types[0] == "f16" {
		form.Name += "_acc16"
	}
	return form
}

func matrixWork(in *ptx.Instruction) Work {
	w, math, sizes, sparse := Work{Slots: 1}, matrixForm(in).Math, [3]float64{}, false
	for _, modifier := range in.Modifiers {
		sparse = sparse || modifier == "sp" || strings.HasPrefix(modifier, "sp::")
		if shape := matrixShape().FindStringSubmatch(modifier); shape != nil {
			for i := range sizes {
				sizes[i], _ = strconv.ParseFloat(shape[1+i], 64)
			}
		}
	}
	flops := 2 * sizes[0] * sizes[1] * sizes[2]
	switch {
	case in.Opcode == "wgmma":
		// Four warps share it. A row of either matrix has 32 bytes, and the first matrix may be in registers.
		const warps, rowBytes = 4, 32
		rows := sizes[1]
		if len(in.Operands) > 1 && in.Operands[1].Kind != ptx.Vector {
			rows += sizes[0]
		}
		flops, w.Wavefronts = flops/warps, rows*rowBytes/WavefrontBytes/warps
	case in.Has("m8n8k4") && math == Tensor16:
		flops *= 4 // in Volta's shape, each eight lanes have a product of their own
	}
	if sparse {
		flops /= 2 // half of the first matrix is zeros, which take no time
	}
	w.Flops[math], w.Pipe[math] = flops, flops
	return w
}
