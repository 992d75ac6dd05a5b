// Tile tunes examples/tile-matmul, and gives each winner's speed as a share of
// cuBLAS's. Run it from the repository's root, on a GPU, with PyTorch. Its
// arguments are specs or bundles, with the wider space last.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os/exec"
	"strings"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
)

func main() {
	log.SetFlags(0)
	kerf := flag.String("kerf", "bin/kerf", "kerf's path")
	python := flag.String("python", "python3", "a Python with PyTorch")
	script := flag.String("script", "bench/tile/cublas.py", "the peer")
	flag.Parse()
	spaces := flag.Args()
	if len(spaces) == 0 {
		spaces = []string{"examples/tile-matmul", "examples/tile-matmul/wide.toml"}
	}
	var reports []result.Report
	for _, space := range spaces {
		stdout, wall := launch.Timed(exec.Command(*kerf, "tune", space, "--json"), nil)
		report := launch.Report(stdout)
		reports = append(reports, report)
		fmt.Printf("%s on %s: %d configurations checked and timed in %.1f s\n", space, report.Device.Name, len(report.Results), wall.Seconds())
	}

	args := []string{*script}
	for _, size := range reports[0].Best[0].Problem {
		args = append(args, expr.Text(size.Value))
	}
	stdout, _ := launch.Timed(exec.Command(*python, args...), nil)
	var toFloat, toHalf float64
	if _, err := fmt.Sscan(string(stdout), &toFloat, &toHalf); err != nil {
		log.Fatalf("the peer said %q: %v", stdout, err)
	}
	fmt.Printf("cuBLAS on %s: %.2f µs with the same FP32 result, %.2f µs with an FP16 one\n", strings.Join(args[1:], " by "), toFloat, toHalf)

	widest, narrower := 0.0, math.Inf(1)
	for i, report := range reports {
		winner := report.Best[0]
		widest = winner.Time.Median
		if i < len(reports)-1 {
			narrower = min(narrower, widest)
		}
		fmt.Printf("%s: %.2f µs, %.0f%% of cuBLAS (%.0f%% of its FP16 product), with %s\n", spaces[i], widest, 100*toFloat/widest, 100*toHalf/widest, winner.Params)
	}
	fmt.Printf("the last space %s, and %s\n", launch.AgainstTarget(widest < narrower, "beating the others"), launch.AgainstTarget(toFloat/widest >= 0.8, "80%% of cuBLAS"))
}
