// Timer measures how well kerf's times repeat, and how accurate they are. Run it
// from the repository's root, on a GPU.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os/exec"
	"slices"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

func main() {
	log.SetFlags(0)
	kerf := flag.String("kerf", "bin/kerf", "kerf's path")
	flag.Parse()
	run := func(args ...string) result.Report {
		stdout, _ := launch.Timed(exec.Command(*kerf, append([]string{"run", "--json"}, args...)...), nil)
		return launch.Report(stdout)
	}

	spin := run("bench/timer/spin.toml")
	read := spin.Results[0].Time.Median
	fmt.Println(spin.Device.Name)
	fmt.Printf("a spin of 100 µs reads %.2f µs, which %s\n", read, launch.AgainstTarget(math.Abs(read-100) <= 3, "3%%"))

	for _, size := range []struct {
		n      string
		target float64
	}{{"2**16", 2}, {"2**26", 0.5}} {
		var medians []float64
		for range 10 {
			medians = append(medians, run("examples/relu", "--set", "n="+size.n).Results[0].Time.Median)
		}
		spread := 100 * (slices.Max(medians)/slices.Min(medians) - 1)
		fmt.Printf("ten runs at %s: %.4f µs\n  slowest over fastest %.2f%%, which %s\n", size.n, medians, spread, launch.AgainstTarget(spread <= size.target, "%g%%", size.target))
	}
}
