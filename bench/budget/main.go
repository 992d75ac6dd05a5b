// Budget sets a search of a real kernel's space against the time that its compiles take. Run it on a GPU.
package main

import (
	"bytes"
	"embed"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"kerf/bench/internal/launch"
)

var (
	kerf   = flag.String("kerf", "bin/kerf", "kerf's path")
	corpus = flag.String("corpus", "", "the `FOLDER` with a checkout of siboehm/SGEMM_CUDA")
)

//go:embed inputs
var inputs embed.FS

var compilerTime = regexp.MustCompile(`the compiler's time: ([\d.]+) s`)

func main() {
	log.SetFlags(0)
	flag.Parse()
	launch.PartsBesideCorpus(map[string]func(){"warptiling": warptiling}, inputs, kerf, corpus)
}

func warptiling() {
	command := exec.Command(*kerf, "tune", "warptiling.toml", "--budget", "100", "--verbose")
	command.Env = append(os.Environ(), "KERF_CACHE=cache")
	started := time.Now()
	said, err := command.CombinedOutput()
	wall, found := time.Since(started).Seconds(), compilerTime.FindSubmatch(said)
	if err != nil || found == nil {
		log.Fatalf("%v: %s", err, said)
	}
	for line := range bytes.Lines(said) {
		if bytes.Contains(line, []byte("'s time: ")) || bytes.Contains(line, []byte("best: ")) || bytes.Contains(line, []byte(" on ")) {
			os.Stdout.Write(line)
		}
	}
	compiling, _ := strconv.ParseFloat(string(found[1]), 64)
	ratio := wall / (compiling / float64(runtime.GOMAXPROCS(0)))
	fmt.Printf("%.1f s, %.1f times the compiles over %d cores, which %s\n", wall, ratio, runtime.GOMAXPROCS(0), launch.AgainstTarget(ratio <= 1.3, "1.3"))
}
