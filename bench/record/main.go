// Record tries launchers and whole programs on other people's unmodified code. Run it from the repository's root.
//
//	go run ./bench/record -corpus FOLDER [launchers] [capture] [samples]
package main

import (
	"embed"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

var (
	kerfPath = flag.String("kerf", "bin/kerf", "kerf's path")
	corpus   = flag.String("corpus", "", "the `FOLDER` with checkouts of fast.cu, cutlass, llm.c and cuda-samples")
)

//go:embed inputs
var inputs embed.FS

func main() {
	log.SetFlags(0)
	flag.Parse()
	parts := map[string]func(){"launchers": launchers, "capture": capture, "samples": samples}
	launch.PartsBesideCorpus(parts, inputs, kerfPath, corpus)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// passing runs a command whose results must all be right and timed, and prints them.
func passing(args ...string) []*result.Result {
	stdout, wall := launch.Timed(exec.Command(*kerfPath, append(args, "--json")...), nil)
	report := launch.Report(stdout)
	fmt.Printf("kerf %s, on %s, in %.1f s\n", strings.Join(args, " "), report.Device.Name, wall.Seconds())
	for _, r := range report.Results {
		fmt.Printf("  %s %s: ok, %.2f µs\n", r.Problem, r.Params, r.Time.Median)
	}
	return report.Results
}

func launchers() {
	var ratios []float64
	for range 5 {
		results := passing("run", "fast10.toml")
		ratios = append(ratios, results[0].Time.Median/results[2].Time.Median)
	}
	ratio := launch.Median(ratios)
	fmt.Printf("recorded over by hand: %.3f; the median is %.3f, which %s\n", ratios, ratio, launch.AgainstTarget(math.Abs(ratio-1) <= 0.02, "1 ± 0.02"))
	passing("run", "cute.toml")
	passing("tune", "attention.toml")
}

// capture takes the third launch of llm.c's layernorm, whose outputs hold the answer from the first two.
func capture() {
	const source, spec = "corpus/llm.c/dev/cuda/layernorm_forward.cu", "layernorm/1-layernorm_forward_kernel3.toml"
	launch.Timed(exec.Command(*kerfPath, "capture", source, "-O3", "--use_fast_math", "-lcublas", "-lcublasLt", "--skip", "2", "--count", "1", "--out", "layernorm", "--", "3"), nil)
	edit(spec, spec, `grid = \d+\nblock = \d+`, "grid = \"ceil_div(32 * N, BLOCK)\"\nblock = \"BLOCK\"")
	edit(spec, spec, `\[let\]`, "[params]\nBLOCK = [32, 64, 128, 256, 512, 1024]\n\n[let]")
	passing("tune", spec)

	edit(source, "dropped.cu", `__stcs\(rstd \+ idx, s\);`, "")
	edit(spec, spec, `source = .*`, `source = "../dropped.cu"`)
	said, _ := exec.Command(*kerfPath, "run", spec, "-I", filepath.Dir(source)).Output()
	fmt.Printf("%swithout a store, that %s\n", said, launch.AgainstTarget(strings.Contains(string(said), "wrong: rstd[0]"), "wrong"))
}

// edit replaces every match of a pattern, which must have one.
func edit(from, to, pattern, replacement string) {
	text, err := os.ReadFile(from)
	check(err)
	matcher := regexp.MustCompile(pattern)
	if !matcher.Match(text) {
		log.Fatalf("%s has no %s", from, pattern)
	}
	check(os.WriteFile(to, matcher.ReplaceAllLiteral(text, []byte(replacement)), 0o666))
}
