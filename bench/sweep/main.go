// Sweep compares kerf with a C++ program that tunes ReLU over the same
// configurations and sizes. Run it from the repository's root, on a GPU.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/base/human"
	"kerf/internal/result"
)

var peerBest = regexp.MustCompile(`(?s)=== (N=\d+).*?>> BEST: (.*?)  (\d+) GB/s  \(([\d.]+)%`)

func main() {
	log.SetFlags(0)
	kerf := flag.String("kerf", "bin/kerf", "kerf's path")
	peer := flag.String("peer", "", "the path of the C++ sweep, already built")
	runs := flag.Int("runs", 5, "how often to run kerf")
	flag.Parse()
	if *peer == "" {
		log.Fatal("give -peer")
	}
	os.Setenv("CUDA_CACHE_DISABLE", "1")
	peerOutput, peerWall := launch.Timed(exec.Command(*peer), nil)
	bests := peerBest.FindAllStringSubmatch(string(peerOutput), -1)

	var walls []time.Duration
	var report result.Report
	for range *runs {
		var wall time.Duration
		report, wall = tune(*kerf, nil)
		walls = append(walls, wall.Round(time.Millisecond))
	}
	// Watching memory costs time, so it has a run of its own.
	var peak func() int64
	tune(*kerf, func(p *os.Process) { peak = watchMemory(p.Pid) })
	if len(bests) != len(report.Best) {
		log.Fatalf("the peer has %d winners and kerf %d:\n%s", len(bests), len(report.Best), peerOutput)
	}

	ratio, held := peerWall.Seconds()/launch.Median(walls).Seconds(), peak()
	fmt.Printf("%s: %d trials, each checked, from an empty cache\n", report.Device.Name, len(report.Results))
	fmt.Printf("wall time: peer %.2f s, kerf %v; by the median %.1f times faster, which %s\n", peerWall.Seconds(), walls, ratio, launch.AgainstTarget(ratio >= 35, "35"))
	fmt.Printf("host memory without compile workers: %s, which %s\n", human.Bytes(held), launch.AgainstTarget(held < 500e6, "500 MB"))
	fmt.Printf("%12s %8s %10s %8s %8s %10s %7s\n", "", "peer µs", "peer GB/s", "of peak", "kerf µs", "kerf GB/s", "ratio")
	for i, winner := range report.Best {
		gbps, _ := strconv.ParseFloat(bests[i][3], 64)
		fmt.Printf("%12s %8.2f %10.0f %7s%% %8.2f %10.0f %7.3f  %s\n", bests[i][1], winner.Time.Median*winner.GBps/gbps, gbps, bests[i][4],
			winner.Time.Median, winner.GBps, winner.GBps/gbps, winner.Params)
	}
}

func tune(kerf string, started func(*os.Process)) (result.Report, time.Duration) {
	cache, err := os.MkdirTemp("", "kerf-bench-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache)
	command := exec.Command(kerf, "tune", "bench/sweep/sweep.toml", "--json")
	command.Env = append(os.Environ(), "KERF_CACHE="+cache)
	stdout, wall := launch.Timed(command, started)
	return launch.Report(stdout), wall
}
