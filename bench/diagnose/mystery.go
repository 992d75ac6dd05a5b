package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"kerf/bench/internal/launch"
)

// mysterySpec has the four launches that the program's author profiles, each with its right answer.
const mysterySpec = `source = %q

[let]
n = "2048 * 2048"

[buffers]
x = { type = "f32", size = "n", each = "i %% 7 * 0.5f" }
a = { type = "f32", size = "n", expect = "fmaf(x[i], 2.5f, 1.25f)" }
b = { type = "f32", size = "n", expect = "const float step = i %% 2 ? 0x1p-11f : 0x1p-12f; %[2]s" }
c = { type = "f32", size = "n", expect = "const float step = 0x1p-12f; %[2]s" }
d = { type = "f32", size = "n", expect = "const float step = 0x1p-12f; %[2]s" }
`

const (
	chains        = "float sum = 0; for (int q = 0; q < 4; q++) { float v = x[i] + q * 0.25f; for (int k = 0; k < 256; k++) v = fmaf(v, 1 + step, step); sum += v; } return sum;"
	mysteryLaunch = "\n[[launch]]\nkernel = %q\ngrid = \"n // 256\"\nblock = 256\nshared = %d\nargs = [\"x\", %s]\n"
)

func mystery(dir string) {
	if *peer == "" || *source == "" {
		log.Fatal("give -peer and -source")
	}
	path, _ := filepath.Abs(*source)
	spec := write(dir, "mystery.toml", fmt.Sprintf(mysterySpec, path, chains)+
		fmt.Sprintf(mysteryLaunch, "mysteryA", 0, `"a", "n"`)+fmt.Sprintf(mysteryLaunch, "mysteryB", 0, `"b", "n", 256`)+
		fmt.Sprintf(mysteryLaunch, "mysteryC", 48000, `"c", "n", 256`)+fmt.Sprintf(mysteryLaunch, "mysteryC", 0, `"d", "n", 256`))
	report, first := diagnose(spec)
	var walls []time.Duration
	for range 3 {
		_, wall := diagnose(spec)
		walls = append(walls, wall.Round(time.Millisecond))
	}
	r := report.Results[0]
	for i, l := range r.Launches {
		fmt.Printf("%s, %d bytes shared: %.1f µs, %d load requests, %d load sectors, %.1f lanes, occupancy %.2f, %s-bound, %.0f%% of %s\n  findings:%s\n  cleared:%s\n",
			l.Kernel, l.SharedBytes, l.Time.Median, l.Counts.GlobalLoadRequests, l.Counts.GlobalLoadSectors, l.Counts.ActiveLanes, l.Occupancy, l.Bound,
			100*l.CeilingShare, l.Ceiling, describe(r.Findings, i), describe(r.Cleared, i))
	}
	output, peerWall := ncu("--set", "full", "--kernel-name", "regex:mystery", "--launch-count", "4", *peer)
	ratio := peerWall.Seconds() / launch.Median(walls).Seconds()
	fmt.Printf("%s, as user %d: ncu %.2f s for %d lines, kerf %v (%.2f s with compiling); by the median %.1f times faster, which %s\n", report.Device.Name, os.Getuid(),
		peerWall.Seconds(), bytes.Count(output, []byte("\n")), walls, first.Seconds(), ratio, launch.AgainstTarget(ratio >= 5, "5"))
}
