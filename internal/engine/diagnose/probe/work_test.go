package probe

import (
	"testing"

	"kerf/internal/ptx"
)

func TestEachInstructionCountsAsItsOwnArithmetic(t *testing.T) {
	for name, want := range map[string]struct {
		form  Form
		flops float64
	}{
		"fma.rn.f32x2": {Form{F32, "f32"}, 128},
		"add.f32x2":    {Form{F32, "f32"}, 64},
		"mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32":                                  {Form{Tensor16, "f16"}, 2048},
		"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64":                                  {Form{TensorF64, "f64_tensor"}, 512},
		"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16":                                 {Form{Tensor16, "f16_acc16"}, 2048},
		"wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32":                                  {Form{Tensor16, "f16"}, 8192},
		"wmma.mma.sync.aligned.row.col.m16n16k16.f16.f16":                                  {Form{Tensor16, "f16_acc16"}, 8192},
		"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32":         {Form{Tensor16, "bf16"}, 4096},
		"mma.sync.aligned.m16n8k32.row.col.satfinite.s32.u8.s8.s32":                        {Form{Tensor8, "i8"}, 8192},
		"mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32":                                   {Form{Tensor4, "i4"}, 4096},
		"mma.sync.aligned.kind::f8f6f4.m16n8k32.row.col.f32.e2m1.e3m2.f32":                 {Form{Tensor8, "f8"}, 8192},
		"mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0": {Form{Tensor4, "f4"}, 16384},
	} {
		module := must(ptx.Parse([]byte(".version 8.8\n.target sm_120a\n.address_size 64\n.entry k() { .reg .b64 a; " + name + " a, a, a, a; }")))
		kernel := module.Functions["k"]
		if forms, work := FormsIn(module, kernel), workOf(&kernel.Body[0]); len(forms) != 1 || forms[0] != want.form || work.Flops[want.form.Math] != want.flops {
			t.Errorf("%s: got %v and %v, want %v", name, forms, work.Flops, want)
		}
	}
}
