// Memory compares kerf memory with the same steps in C++, and its pinned copies
// with PyTorch's. Run it from the repository's root, on a GPU. It allocates no managed memory.
package main

import (
	"flag"
	"fmt"
	"log"
	"os/exec"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

var kerf = flag.String("kerf", "bin/kerf", "kerf's path")

func main() {
	log.SetFlags(0)
	peer := flag.String("peer", "", "the path of peer.cu, already built")
	python := flag.String("python", "", "a Python that has PyTorch")
	sides := flag.String("sides", "512, 1024, 2048", "the matrices' sides")
	rounds := flag.Int("rounds", 15, "how many turns kerf and the peer take at each side and strategy")
	runs := flag.Int("runs", 20, "the timed runs of a turn")
	flag.Parse()
	if *peer == "" && *python == "" {
		log.Fatal("give -peer, -python or both")
	}
	if *peer != "" {
		for _, pairs := range takeTurns(*peer, *sides, *rounds, *runs) {
			pairs.print()
		}
	}
	if *python != "" {
		againstPyTorch(*python)
	}
}

func againstPyTorch(python string) {
	stdout, _ := launch.Timed(exec.Command(python, "bench/memory/torch_copies.py"), nil)
	var in, out float64
	if _, err := fmt.Sscan(string(stdout), &in, &out); err != nil {
		log.Fatalf("%v in %q", err, stdout)
	}
	stdout, _ = launch.Timed(exec.Command(*kerf, "memory", "examples/relu", "--set", "n=2**26", "--strategy", "CpHpglk", "--json"), nil)
	r := launch.Report(stdout).Results[0]
	compare := func(way string, bytes int64, copied result.Phase, theirs float64) {
		ours := float64(bytes) / copied.Median / 1e3
		fmt.Printf("256 MiB %s: kerf %.1f GB/s, PyTorch %.1f; %.1f%%, which %s\n", way, ours, theirs, 100*ours/theirs, launch.AgainstTarget(ours >= 0.95*theirs, "95%%"))
	}
	compare("in", r.In, r.Phases.CopyIn, in)
	compare("out", r.Out, r.Phases.CopyOut, out)
}
