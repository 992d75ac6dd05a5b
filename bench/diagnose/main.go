// Diagnose compares kerf diagnose with Nsight Compute. Run it from the repository's root, on a GPU.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

var (
	kerf = flag.String("kerf", "bin/kerf", "kerf's path")
	peer = flag.String("peer", "", "the path of the mystery program, already built")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	dir, err := os.MkdirTemp("", "kerf-bench-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for name, part := range map[string]func(dir string){"counters": counters, "estimates": estimates, "mystery": mystery} {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), name) {
			part(dir)
		}
	}
}

func write(dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		log.Fatal(err)
	}
	return path
}

func diagnose(spec string) (result.Report, time.Duration) {
	stdout, wall := launch.Timed(exec.Command(*kerf, "diagnose", spec, "--json"), nil)
	return launch.Report(stdout), wall
}

func ncu(args ...string) (stdout []byte, wall time.Duration) {
	return launch.Timed(exec.Command("ncu", append([]string{"--clock-control", "none"}, args...)...), nil)
}

func describe(findings []result.Finding, launch int) (text string) {
	for _, f := range findings {
		if f.Launch == launch {
			text += fmt.Sprintf(" %s at line %d, %.2fx (measured: %t);", f.Kind, f.Line, *f.Speedup, f.Measured)
		}
	}
	return text
}

// estimates compares the speed-up that kerf predicts for each example with the measured speed-up of its fix.
func estimates(string) {
	specs, _ := filepath.Glob("examples/diagnose/*.toml")
	for _, spec := range specs {
		report, _ := diagnose(spec)
		sick, cured := report.Results[0], report.Results[1]
		fmt.Printf("%s:%s the fix gives %.2fx (%.1f and %.1f µs), and has %d findings%s\n", filepath.Base(spec), describe(sick.Findings, 0),
			sick.Time.Median/cured.Time.Median, sick.Time.Median, cured.Time.Median, len(cured.Findings), describe(cured.Findings, 0))
	}
}
