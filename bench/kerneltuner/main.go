// Kerneltuner compares kerf with Kernel Tuner: in building the space of a T1 file
// or, on a GPU, in tuning examples/sgemm. Run it from the repository's root.
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/load"
	"kerf/internal/spec/space"
)

//go:embed peer.py
var peerSource string

var (
	kerf   = flag.String("kerf", "bin/kerf", "kerf's path")
	python = flag.String("python", "python3", "a Python that has kernel_tuner, and for sgemm CuPy")
	t1     = flag.String("space", "", "build the space of this T1 file, in place of tuning sgemm")
	runs   = flag.Int("runs", 3, "how often to run kerf")
)

// answer is the last line of the peer's output.
type answer struct {
	Version            string
	Seconds, Compiling float64
	Size               int
	Best               space.Point
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	scratch, err := os.MkdirTemp("", "kerf-bench-")
	check(err)
	defer os.RemoveAll(scratch)
	if *t1 != "" {
		buildSpace(scratch)
	} else {
		tuneSgemm(scratch)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func peer(args ...string) (a answer) {
	stdout, _ := launch.Timed(exec.Command(*python, append([]string{"-c", peerSource}, args...)...), nil)
	lines := bytes.Split(bytes.TrimSpace(stdout), []byte("\n"))
	check(json.Unmarshal(lines[len(lines)-1], &a))
	return a
}

func buildSpace(scratch string) {
	var listings, counts []time.Duration
	var size int
	var read *spec.Spec
	var index *space.Index
	for range *runs {
		start := time.Now()
		var err error
		read, err = load.Spec(workspace.Workspace{}, *t1)
		check(err)
		configurations, err := read.Space(device.Info{}, nil, nil)
		check(err)
		index = configurations.Index()
		size, err = index.List()
		check(err)
		listings = append(listings, time.Since(start))
		_, wall := launch.Timed(exec.Command(*kerf, "tune", *t1, "--dry-run"), nil)
		counts = append(counts, wall)
	}
	// The peer solves in the order of the parameters, which a map would lose.
	var params bytes.Buffer
	for _, column := range index.Columns {
		values, _ := json.Marshal([]expr.Value(column.Values))
		fmt.Fprintf(&params, ",%q:%s", column.Name, values)
	}
	conditions := []string{}
	for _, condition := range read.Require {
		conditions = append(conditions, condition.String())
	}
	given, _ := json.Marshal(map[string]any{"params": json.RawMessage("{" + params.String()[1:] + "}"), "conditions": conditions})
	check(os.WriteFile(filepath.Join(scratch, "space.json"), given, 0o666))
	theirs := peer("space", filepath.Join(scratch, "space.json"))
	if theirs.Size != size {
		log.Fatalf("Kernel Tuner has %d configurations and kerf %d", theirs.Size, size)
	}
	fmt.Printf("%d configurations: Kernel Tuner %s builds them in %.2f s, not counting its start\n", size, theirs.Version, theirs.Seconds)
	for i, walls := range [][]time.Duration{listings, counts} {
		ratio := theirs.Seconds / launch.Median(walls).Seconds()
		fmt.Printf("%s in %v: %.1f times faster, which %s\n", []string{"kerf lists them", "kerf tune --dry-run counts them"}[i],
			launch.Median(walls).Round(time.Millisecond), ratio, launch.AgainstTarget(ratio >= 10, "10"))
	}
}

func tuneSgemm(scratch string) {
	const sgemm = "examples/sgemm/sgemm.toml"
	os.Setenv("CUDA_CACHE_DISABLE", "1")
	os.Setenv("CUPY_CACHE_DIR", filepath.Join(scratch, "cupy"))
	var walls, secondWalls []time.Duration
	var report result.Report
	for run := range *runs {
		os.Setenv("KERF_CACHE", filepath.Join(scratch, fmt.Sprint(run)))
		stdout, wall := launch.Timed(exec.Command(*kerf, "tune", sgemm, "--json"), nil)
		report, walls = launch.Report(stdout), append(walls, wall.Round(time.Millisecond))
		_, wall = launch.Timed(exec.Command(*kerf, "tune", sgemm, "--json"), nil)
		secondWalls = append(secondWalls, wall.Round(time.Millisecond))
	}
	fmt.Printf("%s: %d configurations, each checked, from empty caches; kerf takes %v\n", report.Device.Name, len(report.Results), walls)
	theirs := peer("sgemm", sgemm)
	if theirs.Size != len(report.Results) {
		log.Fatalf("%d configurations passed in Kernel Tuner", theirs.Size)
	}
	ratio := theirs.Seconds / launch.Median(walls).Seconds()
	fmt.Printf("Kernel Tuner %s takes %.1f s, %.1f s of it compiling, not counting its start; by the median kerf is %.1f times faster, which %s\n",
		theirs.Version, theirs.Seconds, theirs.Compiling, ratio, launch.AgainstTarget(ratio >= 16, "16"))
	ratio = theirs.Seconds / launch.Median(secondWalls).Seconds()
	fmt.Printf("a second tuning takes %v; by the median %.1f times faster, which %s\n", secondWalls, ratio, launch.AgainstTarget(ratio >= 50, "50"))
	var times [2]float64
	for i, winner := range []space.Point{report.Best[0].Params, theirs.Best} {
		command := exec.Command(*kerf, "run", sgemm, "--json")
		for _, b := range winner {
			command.Args = append(command.Args, "--set", space.Point{b}.String())
		}
		stdout, _ := launch.Timed(command, nil)
		times[i] = launch.Report(stdout).Results[0].Time.Median
		fmt.Printf("%s winner, timed again: %.1f µs with %s\n", []string{"kerf's", "Kernel Tuner's"}[i], times[i], winner)
	}
	fmt.Printf("kerf's takes %.3f of the other's time, which %s\n", times[0]/times[1], launch.AgainstTarget(times[0] <= times[1]*(1+result.SameSpeed), "a tie or better"))
}
