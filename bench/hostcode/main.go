// Hostcode measures the compiling of kernels without their file's host code. Run it on a GPU, with PyTorch installed.
package main

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"slices"
)

// bench is one run of the benchmark.
type bench struct {
	kerf, corpus string
	dir          string // for its specs and its cache
}

func main() {
	log.SetFlags(0)
	kerf := flag.String("kerf", "bin/kerf", "kerf's path")
	corpus := flag.String("corpus", "", "a folder with checkouts of llm.c, SGEMM_CUDA, stylegan2-pytorch and flash-attention-minimal")
	small := flag.Bool("small", false, "time nothing, and use sizes that suit the emulator")
	only := flag.String("only", "", "compare only the kernels whose names match this regular expression")
	flag.Parse()
	if *corpus == "" {
		log.Fatal("-corpus is required")
	}
	dir, err := os.MkdirTemp("", "hostcode")
	check(err)
	defer os.RemoveAll(dir)
	check(os.Setenv("KERF_CACHE", filepath.Join(dir, "cache")))
	check(os.Setenv("KERF_SOCKET", filepath.Join(dir, "socket")))
	b := bench{absolute(*kerf), absolute(*corpus), dir}

	b.tuneLayernorm()
	kernels := b.writeSpecs(*only, *small)
	if *small {
		b.compareOutputs(kernels)
		return
	}
	// PyTorch's build takes one core, so it starts when most cores are idle again.
	b.compileAll(slices.DeleteFunc(slices.Clone(kernels), comparison.includesTorch))
	peer := make(chan float64)
	go func() { peer <- b.timeExtension() }()
	b.compileAll(slices.DeleteFunc(slices.Clone(kernels), func(c comparison) bool { return !c.includesTorch() }))
	b.compareRoutes(kernels)
	b.timeEdits(<-peer)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func absolute(path string) string {
	path, err := filepath.Abs(path)
	check(err)
	return path
}
