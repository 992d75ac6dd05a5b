package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

// mystery gives both tools the program's executable, and nothing else. ncu takes the four launches that the program's author profiles.
func mystery(string) {
	if *peer == "" {
		log.Fatal("give -peer")
	}
	var report result.Report
	var walls []time.Duration
	for range 4 {
		stdout, wall := launch.Timed(exec.Command(*kerf, "diagnose", "--json", "--", *peer), nil)
		report, walls = result.Report{}, append(walls, wall.Round(time.Millisecond))
		if err := json.Unmarshal(stdout, &report); err != nil {
			log.Fatal(err)
		}
	}
	for _, r := range report.Results {
		if r.Recorded.Replay != result.Reproduced || r.Diagnosis == nil || r.Launches[0].Counts == nil {
			log.Fatalf("%s has no counts: %s %s", r.Recorded.Kernel, r.Message, r.Notes)
		}
		l := r.Launches[0]
		fmt.Printf("%s, %d bytes shared: %.1f µs, %d load requests, %d load sectors, %.1f lanes, occupancy %.2f, %s-bound, %.0f%% of %s\n  findings:%s\n  cleared:%s\n",
			l.Kernel, l.SharedBytes, l.Time.Median, l.Counts.GlobalLoadRequests, l.Counts.GlobalLoadSectors, l.Counts.ActiveLanes, l.Occupancy, l.Bound,
			100*l.CeilingShare, l.Ceiling, describe(r.Findings, 0), describe(r.Cleared, 0))
	}
	output, peerWall := ncu("--set", "full", "--kernel-name", "regex:mystery", "--launch-count", "4", *peer)
	ratio := peerWall.Seconds() / launch.Median(walls[1:]).Seconds()
	fmt.Printf("%s, as user %d: ncu %.2f s for %d lines, kerf %v after a first run of %v; by the median %.1f times faster, which %s\n", report.Device.Name, os.Getuid(),
		peerWall.Seconds(), bytes.Count(output, []byte("\n")), walls[1:], walls[0], ratio, launch.AgainstTarget(ratio >= 5, "5"))
}
