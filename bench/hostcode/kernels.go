package main

import (
	"fmt"
	"strings"
)

// kernel is one launch of somebody else's kernel, as its own host code makes it.
type kernel struct {
	file, name          string
	buffers             string // TOML
	grid, block, shared string
	args                string
}

// Outputs must equal the reference's exactly.
func input(name, element, size string) string {
	return fmt.Sprintf("%s = { type = %q, size = %q, fill = \"uniform(-1, 1)\" }\n", name, element, size)
}

func output(name, element, size string) string {
	return fmt.Sprintf("%s = { type = %q, size = %q, rtol = 0, atol = 0 }\n", name, element, size)
}

func inout(name, size, fill string) string {
	return fmt.Sprintf("%s = { type = \"f32\", size = %q, fill = %s, role = \"inout\", rtol = 0, atol = 0 }\n", name, size, fill)
}

// kernels uses the sizes R and C for rows and columns, M for a square matrix, and H for heads of attention.
func kernels() (list []kernel) {
	add := func(file, buffers, args string, launches ...string) {
		for _, launch := range launches {
			f := strings.Split(launch, "; ")
			list = append(list, kernel{file, f[0], buffers, f[1], f[2], f[3], args})
		}
	}
	const llm = "llm.c/dev/cuda/"
	x, y := input("x", "f32", "R * C"), output("y", "f32", "R * C")
	add(llm+"layernorm_forward.cu", x+input("w", "f32", "C")+input("b", "f32", "C")+y+output("mean", "f32", "R")+output("rstd", "f32", "R"), "y mean rstd x w b R C",
		"layernorm_forward_kernel1; R // 32; 32; 0", "layernorm_forward_kernel3; R // 4; 128; 0", "layernorm_forward_kernel4; R // 4; 128; 0",
		"layernorm_forward_kernel5; R; 128; 0", "layernorm_forward_kernel6; R // 4; 32, 4; 6 * 4 * C")
	add(llm+"layernorm_forward.cu", x+output("mean", "f32", "R"), "mean x R C 128", "mean_kernel; R; 128; 512")
	add(llm+"softmax_forward.cu", x+y, "y x R C",
		"softmax_forward_kernel1; R // 32; 32; 0", "softmax_forward_kernel3; R; 32; 128", "softmax_forward_online_kernel1; R // 32; 32; 0",
		"softmax_forward_online_kernel2; R // 4; 128; 0", "softmax_forward_kernel7; R; 128; 32", "softmax_forward_online_kernel8; R // 4; 128; 0")
	x16, y16 := input("x", "bf16", "R * C"), output("y", "bf16", "R * C")
	add(llm+"gelu_forward.cu", x16+y16, "y x R*C", "gelu_forward_kernel1; R * C // 256; 256; 0", "gelu_forward_kernel2; R * C // 2048; 256; 0")
	add(llm+"residual_forward.cu", x16+input("z", "bf16", "R * C")+y16, "y x z R*C",
		"residual_forward_kernel1; R * C // 256; 256; 0", "residual_forward_kernel2; R * C // 2048; 256; 0")
	a, b := input("a", "f32", "M * M"), input("b", "f32", "M * M")
	product := a + b + input("bias", "f32", "M") + output("y", "f32", "M * M")
	add(llm+"matmul_forward.cu", product, "y a b bias M M M", "matmul_forward_kernel1; M // 16, M // 16; 16, 16; 0")
	add(llm+"matmul_forward.cu", product, "y a b bias M M", "matmul_forward_kernel4; M // 128, M // 128; 16, 16; 0")
	const tiles = "; M // 128, M // 128; "
	add("SGEMM_CUDA/src/runner.cu", a+b+inout("c", "M * M", `"uniform(-1, 1)"`), "M M M 0.5 a b 3.0 c",
		"sgemm_naive; M // 32, M // 32; 32, 32; 0", "sgemm_global_mem_coalesce<32>; M // 32, M // 32; 1024; 0", "sgemm_shared_mem_block<32>; M // 32, M // 32; 1024; 0",
		"sgemm1DBlocktiling<64, 64, 8, 8>; M // 64, M // 64; 512; 0", "sgemm2DBlocktiling<128, 128, 8, 8, 8>"+tiles+"256; 0",
		"sgemmVectorize<128, 128, 8, 8, 8>"+tiles+"256; 0", "sgemmAutotuned<128, 128, 16, 8, 8>"+tiles+"256; 0",
		"sgemmWarptiling<128, 128, 16, 64, 64, 4, 8, 4, 128>"+tiles+"128; 0")
	add("stylegan2-pytorch/op/fused_bias_act_kernel.cu", input("x", "f16", "R * C")+input("b", "f16", "C")+output("y", "f16", "R * C"), "y x b None 3 0 0.2 1.4 4 R*C 1 C 1 0",
		"fused_bias_act_kernel<at::Half>; R * C // 512; 128; 0")
	add(flashFile, flashInputs+inout("l", "H * 64", "0")+inout("m", "H * 64", "-1e30")+inout("o", "H * 4096", "0"), flashArgs, "forward_kernel; H // 4, 4; 32; "+flashShared)
	return list
}

// launch is the TOML of its launch.
func (k kernel) launch() string {
	list := func(items []string) string { return `["` + strings.Join(items, `", "`) + `"]` }
	return fmt.Sprintf("[{ kernel = %q, grid = %s, block = %s, shared = %q, args = %s }]\n",
		k.name, list(strings.Split(k.grid, ", ")), list(strings.Split(k.block, ", ")), k.shared, list(strings.Fields(k.args)))
}
