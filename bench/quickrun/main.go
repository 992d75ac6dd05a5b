// Quickrun compares kerf with QuickRunCUDA on one GPU: same output, time for a
// command, and a long mix of requests. No other server may be on the default pipes.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"kerf/bench/internal/launch"
)

// sides holds the two programs, which take the same arguments.
type sides struct{ peer, kerf string }

func main() {
	log.SetFlags(0)
	kerf := flag.String("kerf", "bin/kerf", "kerf's path")
	peer := flag.String("peer", "", "the path of QuickRunCUDA, already built")
	kernels := flag.String("kernels", "", "the folder of its test kernels")
	parts := flag.String("parts", "output,speed,soak", "what to run")
	requests := flag.Int("requests", 10_000, "the length of the soak, for each kind of server")
	flag.Parse()
	if *peer == "" || *kernels == "" {
		log.Fatal("give -peer and -kernels")
	}
	for _, path := range []*string{kerf, peer, kernels} {
		*path, _ = filepath.Abs(*path)
	}
	dir, err := os.MkdirTemp("", "kerf-bench-")
	must(err)
	defer os.RemoveAll(dir)
	must(os.Chdir(dir))
	os.Setenv("KERF_SOCKET", filepath.Join(dir, "socket"))
	os.Setenv("KERF_CACHE", filepath.Join(dir, "cache"))
	s := sides{*peer, filepath.Join(dir, "QuickRunCUDA")}
	must(os.Symlink(*kerf, s.kerf))

	card, _ := launch.Timed(exec.Command("nvidia-smi", "--query-gpu=name", "--format=csv,noheader"), nil)
	fmt.Printf("%s", card)
	if strings.Contains(*parts, "output") {
		s.compareOutput(*kernels)
	}
	if strings.Contains(*parts, "speed") {
		s.compareSpeed(*kerf, *kernels)
	}
	if strings.Contains(*parts, "soak") {
		s.soak(*kerf, *requests)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
