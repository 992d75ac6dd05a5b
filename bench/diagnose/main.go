// Diagnose holds kerf diagnose to the speed-ups of real cures, and compares it with Nsight Compute.
// Run it from the repository's root, on a GPU.
//
//	go run ./bench/diagnose [FLAGS] [counters] [pairs] [sgemm] [hopper] [mystery]
package main

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"kerf/bench/internal/launch"
)

var (
	kerf     = flag.String("kerf", "bin/kerf", "kerf's path")
	keepDir  = flag.String("keep", "", "save each diagnosis in `DIR`")
	peer     = flag.String("peer", "", "the `PATH` of the mystery program, already built")
	sgemmDir = flag.String("sgemm", "", "the `PATH` of a checkout of siboehm/SGEMM_CUDA")
	fastDir  = flag.String("fast", "", "the `PATH` of a checkout of pranjalssh/fast.cu")
	fastPeer = flag.String("fast-peer", "", "the `PATH` of a program that launches fast.cu's kernel 10 at 4096, already built")
	size     = flag.Int("size", 2048, "the side of sgemm's matrices, a multiple of 128")
	only     = regexp.MustCompile("")
)

// A part may write files in dir.
var parts = map[string]func(dir string){"counters": counters, "pairs": pairs, "sgemm": sgemm, "hopper": hopper, "mystery": mystery}

func main() {
	log.SetFlags(0)
	flag.TextVar(only, "only", only, "take only the pairs, steps (sgemm-N) and kernels (hopper-N) whose name has a match for `REGEXP`")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("give any of counters, pairs, sgemm, hopper and mystery")
	}
	for _, name := range flag.Args() {
		if parts[name] == nil {
			log.Fatalf("there is no part %s; flags go before the parts", name)
		}
	}
	dir, err := os.MkdirTemp("", "kerf-bench-")
	must(err)
	defer os.RemoveAll(dir)
	for _, name := range flag.Args() {
		parts[name](dir)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// required returns a path flag's value, which must exist, as an absolute path.
func required(name, path string) string {
	if _, err := os.Stat(path); err != nil {
		log.Fatalf("give -%s: %v", name, err)
	}
	path, err := filepath.Abs(path)
	must(err)
	return path
}

func write(dir, name, text string) string {
	path := filepath.Join(dir, name)
	must(os.WriteFile(path, []byte(text), 0o666))
	return path
}

func ncu(args ...string) (stdout []byte, wall time.Duration) {
	return launch.Timed(exec.Command("ncu", append([]string{"--clock-control", "none"}, args...)...), nil)
}
