package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"kerf/bench/internal/launch"
)

var fastDir = flag.String("fast", "", "a checkout of fast.cu, for power")

// productSpec is kernel 10, through its launcher.
const productSpec = `source = %q
options = ["-O3 -DNDEBUG --use_fast_math --expt-relaxed-constexpr"]
compiler = "nvcc"
link = ["cublas"]
prepare = "cublasCreate(&cublas_handle)"
reference = [{ call = "runCublasGemmBF16(n, n, n, a, b, c)" }]
launch = [{ call = "runKernel10(n, n, n, a, b, c, nullptr)" }]
problem = { n = 4096 }
work = { flops = "2 * n**3", math = "bf16" }

[buffers]
a = { type = "bf16", size = "n * n", fill = "normal(0, 1)" }
b = { type = "bf16", size = "n * n", fill = "normal(0, 1)" }
c = { type = "bf16", size = "n * n" }
`

// power times a product that reaches the card's power limit, with each command that gives a time.
func power() {
	source, err := filepath.Abs(filepath.Join(*fastDir, "matmul.cu"))
	if _, missing := os.Stat(source); err != nil || missing != nil {
		log.Fatal("power needs -fast, with a checkout of fast.cu")
	}
	dir, err := os.MkdirTemp("", "kerf-bench-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	spec := filepath.Join(dir, "product.toml")
	if err := os.WriteFile(spec, fmt.Appendf(nil, productSpec, source), 0o666); err != nil {
		log.Fatal(err)
	}
	var times []float64
	for range 3 {
		for _, args := range [][]string{{"tune", spec}, {"run", spec}, {"compare", spec, spec}} {
			for _, r := range report(nil, args...).Results {
				times = append(times, r.Time.Median)
				fmt.Printf("%-7s %.1f µs, and %.1f sustained\n", args[0], r.Time.Median, r.Sustained)
			}
		}
	}
	fmt.Printf("the times are within %.1f%%, which %s\n", apart(times...), launch.AgainstTarget(apart(times...) <= 2, "2%%"))
}
