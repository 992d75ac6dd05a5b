package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

// product is the reference. With cuBLAS in its place, kerf's time would include starting a library that ncu's program does not use.
//
//go:embed product.cu
var product string

const hopperSpec = `source = %q
options = ["-O3 -DNDEBUG --use_fast_math --expt-relaxed-constexpr"]
compiler = "nvcc"

[problem]
n = "256 if device.emulated else 4096"

[buffers]
a = { type = "bf16", size = "n * n", fill = "normal(0, 1)" }
b = { type = "bf16", size = "n * n", fill = "normal(0, 1)" }
c = { type = "bf16", size = "n * n" }

[[launch]]
call = %q

[[reference]]
source = "product.cu"
kernel = "product"
grid = ["n // 16", "n // 16"]
block = [16, 16]
args = ["c", "a", "b", "n"]
`

// hopper diagnoses two kernels of fast.cu, which use TMA and wgmma, through their launchers.
func hopper(dir string) {
	source := filepath.Join(required("fast", *fastDir), "matmul.cu")
	write(dir, "product.cu", product)
	for _, k := range []struct {
		name, call string
		judge      func(spec string, r *result.Result)
	}{
		{"hopper-2", "runKernel2(n, n, n, a, b, c)", judgeFinding},
		{"hopper-10", "runKernel10(n, n, n, a, b, c, nullptr)", judgeSpeed},
	} {
		if !only.MatchString(k.name) {
			continue
		}
		spec := write(dir, k.name+".toml", fmt.Sprintf(hopperSpec, source, k.call))
		results, wall, err := diagnose(k.name, spec)
		if err != nil {
			fmt.Printf("%s: FAILED: %v\n", k.name, err)
			continue
		}
		fmt.Printf("%s, in %.1f s with any compiling: %s\n", k.name, wall.Seconds(), summary(results[0]))
		k.judge(spec, results[0])
	}
}

func judgeFinding(_ string, r *result.Result) {
	fmt.Printf("%s: the first finding %s\n", card, launch.AgainstTarget(startsWith(r.Findings, result.NoOverlap), "%s", result.NoOverlap))
}

// judgeSpeed times a spec that has been diagnosed once, and so is in the compile cache.
func judgeSpeed(spec string, _ *result.Result) {
	var text []byte
	var walls []time.Duration
	for range 3 {
		stdout, wall := launch.Timed(exec.Command(*kerf, "diagnose", spec), nil)
		text, walls = stdout, append(walls, wall.Round(time.Millisecond))
	}
	keep("hopper-10.txt", text)
	lines := bytes.Count(text, []byte("\n"))
	fmt.Printf("kerf takes %v for %d lines, which %s\n", walls, lines, launch.AgainstTarget(lines < 30, "under 30"))

	output, peerWall := ncu("--set", "full", "--kernel-name", "regex:matmulKernel10", "--launch-count", "1", required("fast-peer", *fastPeer))
	if !bytes.Contains(output, []byte("Section:")) {
		log.Fatalf("ncu profiled nothing:\n%s", output)
	}
	ratio := peerWall.Seconds() / launch.Median(walls).Seconds()
	fmt.Printf("%s: ncu takes %.2f s for %d lines; by the median kerf is %.1f times faster, which %s\n",
		card, peerWall.Seconds(), bytes.Count(output, []byte("\n")), ratio, launch.AgainstTarget(ratio >= 3, "3"))
}
