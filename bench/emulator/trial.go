package main

import (
	"fmt"
	"os/exec"
	"slices"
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
