// Energy holds kerf's energy of one configuration to itself, and to NVML's counter over a long loop.
// Run it from the repository's root, on a GPU, with nvcc on PATH.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kerf/bench/internal/launch"
)

func main() {
	log.SetFlags(0)
	kerf := flag.String("kerf", "bin/kerf", "kerf's path")
	flag.Parse()
	dir, err := os.MkdirTemp("", "kerf-bench-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	loop := filepath.Join(dir, "loop")
	tune, build := []string{"tune", "examples/sgemm", "--objective", "energy", "--json"}, []string{"-O3", "-arch=native", "bench/energy/loop.cu", "-ldl", "-o", loop}
	for _, setting := range []string{"BM=128", "BN=128", "BK=32", "TM=4", "TN=8"} {
		tune, build = append(tune, "--set", setting), append(build, "-D"+setting)
	}
	launch.Timed(exec.Command("nvcc", build...), nil)
	var joules []float64
	var card string
	for range 5 {
		stdout, _ := launch.Timed(exec.Command(*kerf, tune...), nil)
		report := launch.Report(stdout)
		joules, card = append(joules, report.Best[0].Energy.Joules), report.Device.Name
	}
	stdout, _ := launch.Timed(exec.Command(loop), nil)
	looped, err := strconv.ParseFloat(strings.TrimSpace(string(stdout)), 64)
	if err != nil {
		log.Fatal(err)
	}
	least, most := slices.Min(joules), slices.Max(joules)
	apart, off := 100*(most/least-1), 100*max(math.Abs(least/looped-1), math.Abs(most/looped-1))
	fmt.Printf("%s: five runs give %.4f J, within %.1f%%, which %s\n", card, joules, apart, launch.AgainstTarget(apart <= 5, "5%%"))
	fmt.Printf("a loop of ten seconds gives %.4f J; the furthest run is %.1f%% off, which %s\n", looped, off, launch.AgainstTarget(off <= 5, "5%%"))
}
