// Command mistakes scores the emulator, a card and compute-sanitizer on the planted mistakes in cases/.
//
//	go run ./bench/mistakes emulator
//	go run ./bench/mistakes sanitizer   # needs a Hopper card, nvcc and compute-sanitizer
//
// A case is KIND-WHAT.cu and its spec. MISTAKE=1 plants the mistake, and MISTAKE=0 is its correct twin.
// A trailing "// here" marks the lines of which a report must name one.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
)

var (
	kerf    = flag.String("kerf", "bin/kerf", "kerf's path")
	folder  = flag.String("cases", "bench/mistakes/cases", "the `FOLDER` of the cases")
	only    = flag.String("only", "", "take only the cases whose name has a match of `REGEXP`")
	skip    = flag.String("skip", "", "leave out the case of this `NAME`")
	runs    = flag.Int("runs", 10, "how often the emulator must find each mistake")
	jobs    = flag.Int("jobs", runtime.NumCPU(), "how many commands run at once")
	verbose = flag.Bool("v", false, "print every report")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("mistakes: ")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: mistakes [flags] emulator|sanitizer [flags]")
		flag.PrintDefaults()
	}
	flag.Parse()
	part := map[string]func([]*planted) bool{"emulator": scoreEmulator, "sanitizer": scoreSanitizer}[flag.Arg(0)]
	if part != nil {
		must(flag.CommandLine.Parse(flag.Args()[1:]))
	}
	if part == nil || flag.NArg() > 0 || *runs < 1 || *jobs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	filter, err := regexp.Compile(*only)
	must(err)
	cases, err := readCases(*folder, filter)
	must(err)
	if !part(keep(cases, func(c *planted) bool { return c.name != *skip })) {
		os.Exit(1)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
