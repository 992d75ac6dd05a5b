// Command indigo runs a sample of the Indigo suite's CUDA programs, unmodified, on the emulator.
// It counts false alarms on the bug-free ones, and the races found among those that the input reaches.
//
//	go run ./bench/indigo -codes SUITE/CUDA -include SUITE/include -graph SUITE/inputs/GRAPH.egr
//
// The codes and the graph come from the generators of github.com/burtscher/IndigoSuite, with its default type, int.
// A graph needs over 64 vertices and some with over 32 neighbours, or few races cross warps; those left out are listed.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"sync"
)

var (
	kerf      = flag.String("kerf", "bin/kerf", "kerf's path")
	codesPath = flag.String("codes", "", "the `FOLDER` of the generated CUDA codes, which has one folder for each pattern")
	include   = flag.String("include", "", "the `FOLDER` of indigo_cuda.h")
	graphPath = flag.String("graph", "", "the input, an .egr `FILE`")
	count     = flag.Int("n", 200, "how many codes to take")
	seed      = flag.Uint64("seed", 1, "of the sample")
	only      = flag.String("only", "", "of the sample, run only the codes whose name has a match of `REGEXP`")
	verbose   = flag.Bool("v", false, "print every report")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("indigo: ")
	flag.Parse()
	if *codesPath == "" || *include == "" || *graphPath == "" || *count < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	filter, err := regexp.Compile(*only)
	must(err)
	in, err := readInput(*graphPath)
	must(err)
	all, err := listCodes(*codesPath)
	must(err)
	var runs []*run
	for _, c := range sample(all, *count, *seed) {
		if filter.MatchString(c.name) {
			runs = append(runs, &run{code: c, reached: c.reachesRace(in)})
		}
	}
	fmt.Printf("%d of %d codes without a boundsBug, seed %d, on %d vertices and %d edges\n", len(runs), len(all), *seed, in.vertices(), len(in.neighbours))
	slots := make(chan struct{}, runtime.NumCPU())
	var running sync.WaitGroup
	for _, r := range runs {
		slots <- struct{}{}
		running.Go(func() {
			r.emulate(in)
			<-slots
		})
	}
	running.Wait()
	if !printScore(runs) {
		os.Exit(1)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
