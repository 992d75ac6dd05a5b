// Compare counts how often kerf compare is right. Run it from the repository's root, on a GPU.
package main

import (
	"flag"
	"fmt"
	"log"
	"os/exec"
	"slices"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

func main() {
	log.SetFlags(0)
	kerf := flag.String("kerf", "bin/kerf", "kerf's path")
	runs := flag.Int("runs", 20, "how many separate runs of each case")
	flag.Parse()
	const spec = "bench/compare/work.toml"
	for _, c := range []struct {
		percent int
		want    result.Verdict
	}{{100, result.NoDifference}, {102, result.Slower}} {
		right, ratios, card := map[string]int{}, map[string][]float64{}, ""
		var problems []string
		for range *runs {
			// SIDE makes the two sides separate modules, as two files would be.
			stdout, _ := launch.Timed(exec.Command(*kerf, "compare", spec, spec, "--set-b", "SIDE=1", "--set-b", fmt.Sprint("PERCENT=", c.percent), "--json"), nil)
			report := launch.Report(stdout)
			for _, found := range report.Comparisons {
				problem := found.Problem.String()
				ratios[problem] = append(ratios[problem], found.Ratio.Median)
				if found.Verdict == c.want {
					right[problem]++
				}
				card = report.Device.Name
				if !slices.Contains(problems, problem) {
					problems = append(problems, problem)
					fmt.Printf("%s takes %.1f µs\n", problem, found.A.Time.Median)
				}
			}
		}
		for _, problem := range problems {
			fmt.Printf("%s, %s, %d%% of the work: %q in %d of %d runs, with ratios from %.4f to %.4f, which %s\n", card, problem, c.percent, c.want, right[problem], *runs,
				slices.Min(ratios[problem]), slices.Max(ratios[problem]), launch.AgainstTarget(20*right[problem] >= 19**runs, "19 in 20"))
		}
	}
}
