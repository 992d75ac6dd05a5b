// Timer measures how well kerf's times repeat, and how accurate they are. Run it
// from the repository's root, on a GPU, with any of the parts repeat, cold, coarse, power and kept.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"slices"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

const inputs = "bench/timer/inputs/"

var kerf = flag.String("kerf", "bin/kerf", "kerf's path")

// report runs kerf with these variables added. A spec need not have a right answer.
func report(variables []string, args ...string) (found result.Report) {
	command := exec.Command(*kerf, append(args, "--json")...)
	command.Env = append(os.Environ(), variables...)
	stdout, _ := launch.Timed(command, nil)
	if err := json.Unmarshal(stdout, &found); err != nil || found.Results[0].Time == nil {
		log.Fatalf("%s gave no time: %v", command, err)
	}
	return found
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	spin := report(nil, "run", inputs+"spin.toml")
	read := spin.Results[0].Time.Median
	fmt.Println(spin.Device.Name)
	fmt.Printf("a spin of 100 µs reads %.2f µs, which %s\n", read, launch.AgainstTarget(math.Abs(read-100) <= 3, "3%%"))
	for _, name := range flag.Args() {
		part, known := map[string]func(){"repeat": repeat, "cold": cold, "coarse": coarse, "power": power, "kept": kept}[name]
		if !known {
			log.Fatalf("there is no part %s", name)
		}
		part()
	}
}

// apart is how far the greatest lies above the least, in percent.
func apart(values ...float64) float64 { return 100 * (slices.Max(values)/slices.Min(values) - 1) }

func repeat() {
	for _, size := range []struct {
		n      string
		target float64
	}{{"2**16", 2}, {"2**26", 0.5}} {
		var medians []float64
		for range 10 {
			medians = append(medians, report(nil, "run", "examples/relu", "--set", "n="+size.n).Results[0].Time.Median)
		}
		spread := apart(medians...)
		fmt.Printf("ten runs at %s: %.4f µs\n  slowest over fastest %.2f%%, which %s\n", size.n, medians, spread, launch.AgainstTarget(spread <= size.target, "%g%%", size.target))
	}
}

// cold holds the cold time of a kernel that reads no memory to its time in a graph, where a sample's own cost counts for little.
func cold() {
	var alone, inGraphs [][]*result.Result
	for range 5 {
		alone, inGraphs = append(alone, report(nil, "run", inputs+"cold.toml").Results), append(inGraphs, report(nil, "run", inputs+"warm.toml").Results)
	}
	for problem := range alone[0] {
		warm := meanOf(timesOf(inGraphs, problem))
		var excess []float64
		for _, t := range timesOf(alone, problem) {
			excess = append(excess, t.Median-warm)
		}
		fmt.Printf("%.3f µs in a graph; cold, longer by %.3f\n", warm, excess)
	}
}

// kept times a kernel whose loads ask to stay in L2, and the same kernel without that.
func kept() {
	var times [2][]float64
	for range 5 {
		for keep, r := range report(nil, "run", inputs+"kept.toml").Results {
			times[keep] = append(times[keep], r.Time.Median)
		}
	}
	plain, last := launch.Median(times[0]), launch.Median(times[1])
	fmt.Printf("cold, with evict_normal %.3f µs and with evict_last %.3f: %.1f%% apart, which %s\n", plain, last, apart(plain, last), launch.AgainstTarget(apart(plain, last) <= 2, "2%%"))
}
