// Hopper runs other people's unmodified Hopper kernels on the emulator, under every detector. Run it from the repository's root.
//
//	go run ./bench/hopper -corpus FOLDER [-python PATH] [fast] [cute] [triton]
package main

import (
	"embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kerf/bench/internal/launch"
	"kerf/internal/device"
	"kerf/internal/result"
)

var (
	kerfPath = flag.String("kerf", "bin/kerf", "kerf's path")
	corpus   = flag.String("corpus", "", "the `FOLDER` with checkouts of fast.cu and cutlass, and Triton's tutorials in triton/tutorials")
	python   = flag.String("python", "python3", "a Python that has Triton")
)

//go:embed inputs
var inputs embed.FS

func main() {
	log.SetFlags(0)
	flag.Parse()
	parts := map[string]func(){"fast": func() { try("fast.toml") }, "cute": func() { try("cute.toml") }, "triton": triton}
	launch.PartsBesideCorpus(parts, inputs, kerfPath, corpus)
}

// try prints each configuration's result. One that has a mistake which can be allowed runs again with that allowed.
func try(spec string, flags ...string) {
	command := exec.Command(*kerfPath, slices.Concat([]string{"tune", spec, "--device", "cpu", "--timeout", "5m", "--json"}, flags)...)
	stdout, _ := command.Output() // a fault is a result
	var report result.Report
	if json.Unmarshal(stdout, &report) != nil || report.Results == nil {
		log.Fatalf("%s: %s", command, stdout)
	}
	for _, r := range report.Results {
		fmt.Printf("%s %s %s: %s %s\n", spec, r.Problem, r.Params, r.Status, r.Message)
		at := slices.IndexFunc(device.Hazards, func(h device.Hazard) bool { return strings.HasSuffix(r.Message, h.HowToAllow()) })
		if r.Status == result.Fault && at >= 0 {
			again := append(slices.Clone(flags), "--allow", string(device.Hazards[at]))
			for setting := range strings.FieldsSeq(fmt.Sprint(r.Problem, " ", r.Params)) {
				again = append(again, "--set", setting)
			}
			fmt.Printf("  with %s allowed: ", device.Hazards[at])
			try(spec, again...)
		}
	}
}

func triton() {
	const (
		tiles     = "BLOCK_SIZE_M=128 BLOCK_SIZE_N=128 BLOCK_SIZE_K=64 GROUP_SIZE_M=8 num_stages=3 "
		pointers  = "a_ptr=*fp16 b_ptr=*fp16 c_ptr=*fp16 "
		maps      = "a_desc=tensordesc<fp16[128,64]> b_desc=tensordesc<fp16[128,64]> c_desc=tensordesc<fp16[128,128]> FP8_OUTPUT=False "
		attention = "sm_scale=fp32 M=*fp32 desc_q=*fp16 desc_k=*fp16 desc_v=*fp16 desc_o=*fp16 HEAD_DIM=64 BLOCK_M=128 BLOCK_N=64 FP8_OUTPUT=False IS_HOPPER=True "
	)
	for _, k := range []struct{ spec, tutorial, kernel, settings, problem string }{
		{"matmul", "03-matrix-multiplication", "matmul_kernel", tiles + pointers + "stride_ak=1 stride_bn=1 stride_cn=1 ACTIVATION='' num_warps=8", ""},
		{"tma", "09-persistent-matmul", "matmul_kernel_tma", tiles + maps + "WARP_SPECIALIZE=False", ""},
		{"persistent", "09-persistent-matmul", "matmul_kernel_descriptor_persistent", tiles + pointers + "EPILOGUE_SUBTILE=True NUM_SMS=2 WARP_SPECIALIZE=False FLATTEN=True", ""},
		{"persistent", "09-persistent-matmul", "matmul_kernel_descriptor_persistent", tiles + pointers + "EPILOGUE_SUBTILE=False NUM_SMS=2 WARP_SPECIALIZE=True FLATTEN=False", ""},
		{"attention", "06-fused-attention", "_attn_fwd", attention + "STAGE=3 warp_specialize=False num_warps=8 num_stages=3", "causal=1"},
		{"attention", "06-fused-attention", "_attn_fwd", attention + "STAGE=1 warp_specialize=False num_warps=4 num_stages=2", "causal=0"},
		{"attention", "06-fused-attention", "_attn_fwd", attention + "STAGE=1 warp_specialize=True num_warps=4 num_stages=2", "causal=0"},
	} {
		tutorial := filepath.Join("corpus", "triton", "tutorials", k.tutorial+".py")
		needs, _ := launch.Timed(exec.Command(*python, append([]string{"triton_ptx.py", tutorial, k.kernel, "triton.ptx"}, strings.Fields(k.settings)...)...), nil)
		var flags []string
		for setting := range strings.FieldsSeq(string(needs) + k.problem) {
			flags = append(flags, "--set", setting)
		}
		try("triton_"+k.spec+".toml", flags...)
	}
}
