package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

// mystery gives both tools the program's executable, and nothing else. ncu takes the four launches that the program's author profiles.
func mystery(string) {
	program := required("peer", *peer)
	var results []*result.Result
	var walls []time.Duration
	for range 4 {
		latest, wall, err := diagnose("mystery", "--", program)
		must(err)
		results, walls = latest, append(walls, wall.Round(time.Millisecond))
	}
	right := 0
	for _, r := range results {
		if r.Recorded.Replay != result.Reproduced {
			log.Fatalf("%s was not reproduced: %s %s", r.Recorded.Kernel, r.Message, r.Notes)
		}
		met, verdict := intended(r)
		if met {
			right++
		}
		l := r.Launches[0]
		fmt.Printf("%s, %d bytes shared: %d load requests, %d load sectors, %.1f lanes, occupancy %.2f\n  %s; that %s\n", l.Kernel, l.SharedBytes,
			l.Counts.GlobalLoadRequests, l.Counts.GlobalLoadSectors, l.Counts.ActiveLanes, l.Occupancy, summary(r), launch.AgainstTarget(met, "%s", verdict))
	}
	fmt.Printf("%d of %d verdicts are right, which %s\n", right, len(results), launch.AgainstTarget(right == 4 && len(results) == 4, "4 of 4"))

	output, peerWall := ncu("--set", "full", "--kernel-name", "regex:mystery", "--launch-count", "4", program)
	ratio := peerWall.Seconds() / launch.Median(walls[1:]).Seconds()
	fmt.Printf("%s, as user %d: ncu %.2f s for %d lines, kerf %v after a first run of %v; by the median %.1f times faster, which %s\n", card, os.Getuid(),
		peerWall.Seconds(), bytes.Count(output, []byte("\n")), walls[1:], walls[0], ratio, launch.AgainstTarget(ratio >= 8, "8"))
}

// intended says whether a launch gets the verdict that the program was written to teach, and names that verdict.
func intended(r *result.Result) (met bool, verdict string) {
	switch {
	case strings.Contains(r.Recorded.Kernel, "mysteryA"):
		return startsWith(r.Findings, result.Uncoalesced), "uncoalesced first"
	case strings.Contains(r.Recorded.Kernel, "mysteryB"):
		return startsWith(r.Findings, result.Divergence), "divergence first"
	case r.Recorded.SharedBytes > 0:
		return len(r.Findings) == 0 && has(r.Cleared, result.LowOccupancy), "no findings, with low_occupancy cleared"
	}
	return len(r.Findings) == 0, "no findings"
}
