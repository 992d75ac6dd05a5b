package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"kerf/bench/internal/launch"
)

// againstRelease times a whole large trial, with its fills and checks, in this kerf and in an earlier one. The first round fills the compile cache.
func againstRelease(kerf, release string) {
	const rounds = 5
	var walls [2][]time.Duration
	var peaks [2][]int64
	for range rounds + 1 {
		for side, program := range []string{release, kerf} {
			command := exec.Command(program, "run", "examples/relu", "--device", "cpu", "--set", "n=2**24")
			_, wall := launch.Timed(command, nil)
			// That of the largest process, which is the worker.
			walls[side], peaks[side] = append(walls[side], wall), append(peaks[side], command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
		}
	}
	then, now := launch.Median(walls[0][1:]).Seconds(), launch.Median(walls[1][1:]).Seconds()
	held, holds := slices.Max(peaks[0][1:]), slices.Max(peaks[1][1:])
	fmt.Printf("examples/relu at 2^24: %.2f s against the release's %.2f; %.1f times faster, which %s\n", now, then, then/now, launch.AgainstTarget(then >= 2*now, "2"))
	fmt.Printf("its memory: %d MiB against %d, which %s\n", holds, held, launch.AgainstTarget(holds <= 2*held, "at most twice"))
}

var oneCore = regexp.MustCompile(`product, one core: emulator ([\d.]+) ms`)

// againstReleaseBench has this benchmark and an earlier one take turns at the tiled product.
func againstReleaseBench(release string) {
	const rounds = 3
	var times [2][]float64
	for range rounds {
		for side, program := range []string{release, os.Args[0]} {
			stdout, _ := launch.Timed(exec.Command(program), nil)
			found := oneCore.FindSubmatch(stdout)
			if found == nil {
				log.Fatalf("%s timed no product:\n%s", program, stdout)
			}
			milliseconds, _ := strconv.ParseFloat(string(found[1]), 64)
			times[side] = append(times[side], milliseconds)
		}
	}
	then, now := launch.Median(times[0]), launch.Median(times[1])
	fmt.Printf("the tiled product: %.1f ms against the release's %.1f; %.2f times as long, which %s\n", now, then, now/then, launch.AgainstTarget(now <= 1.3*then, "at most 1.3"))
}
