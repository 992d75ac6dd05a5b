// Large times the commands that read a whole tuning, with a million results, against an earlier kerf. It needs no GPU.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/base/human"
)

var (
	kerf    = flag.String("kerf", "bin/kerf", "kerf's path")
	release = flag.String("release", "", "the path of an earlier kerf")
	sizes   = flag.Int("problems", 10, "how many problems there are, each with 100,000 configurations")
	only    = flag.String("only", "", "take only the commands whose name has a match for this `REGEXP`")
)

const specText = `source = "k.cu"
problem = { n = "[1024 * k for k in range(1, %d)]" }
launch = [{ kernel = "k", grid = 1, block = "BLOCK", args = ["y", "TILE * DEPTH + UNROLL * STAGES"] }]
buffers.y = { type = "f32", size = "n" }

[params]
BLOCK  = "[32 * k for k in range(1, 11)]"
TILE   = "[2**k for k in range(10)]"
DEPTH  = "range(1, 11)"
UNROLL = "range(1, 11)"
STAGES = "range(1, 11)"
`

// resultLine has all the fields of a real one. The times are made up.
const resultLine = `{"problem":{"n":%d},"params":{"BLOCK":%d,"TILE":%d,"DEPTH":%d,"UNROLL":%d,"STAGES":%d},"status":"ok","message":"",` +
	`"time_us":{"median":%.3f,"low":%.3f,"high":%.3f,"samples":6,"repeats":1},"max_error":0.000030517578125,"gbps":%.6f,"bandwidth_share":%.6f,` +
	`"resources":{"registers":%d,"shared_bytes":8192,"local_bytes":0}%s}` + "\n"

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// headerOf has kerf write the header that it would resume.
func headerOf(program string) []byte {
	launch.Timed(exec.Command(program, "tune", "k.toml", "--device", "cpu", "--budget", "1", "--out", "header.jsonl", "--fresh"), nil)
	text, err := os.ReadFile("header.jsonl")
	check(err)
	header, _, _ := bytes.Cut(text, []byte("\n"))
	check(os.Remove("header.jsonl"))
	return header
}

// writeResults writes every result whose number leaves this remainder.
func writeResults(path string, header []byte, seed uint64, remainder, of int) {
	file, err := os.Create(path)
	check(err)
	to, random := bufio.NewWriter(file), rand.New(rand.NewPCG(seed, 0))
	fmt.Fprintf(to, "%s\n", header)
	for i := remainder; i < *sizes*100_000; i += of {
		t, rest := 100+900*random.Float64(), ""
		if i%100_000 == 0 {
			t, rest = 99, `,"finalist":true`
		}
		fmt.Fprintf(to, resultLine, 1024*(1+i/100_000), 32*(1+i/10_000%10), 1<<(i/1000%10), 1+i/100%10, 1+i/10%10, 1+i%10, t, 0.99*t, 1.01*t, 3e5/t, 90/t, 16+random.IntN(200), rest)
	}
	check(to.Flush())
	check(file.Close())
}

// asIfTimed names a card in a header, since compare refuses the emulator's files.
func asIfTimed(header []byte) []byte {
	var fields map[string]any
	check(json.Unmarshal(header, &fields))
	fields["device"].(map[string]any)["kind"] = "cuda"
	text, err := json.Marshal(fields)
	check(err)
	return append([]byte(`{"format":1,`), text[1:]...)
}

type cost struct {
	wall  time.Duration
	bytes int64
}

var commands = []struct {
	name string
	args []string
}{
	{"resume", []string{"tune", "k.toml", "--device", "cpu", "--out", "whole.jsonl"}},
	{"merge", []string{"merge", "even.jsonl", "odd.jsonl", "--out", "out"}},
	{"report", []string{"report", "a.jsonl", "--out", "out"}},
	{"export header", []string{"export", "a.jsonl", "--format", "header", "--out", "out"}},
	{"export csv", []string{"export", "a.jsonl", "--format", "csv", "--out", "out"}},
	{"export t4", []string{"export", "a.jsonl", "--format", "t4", "--out", "out"}},
	{"compare", []string{"compare", "a.jsonl", "b.jsonl"}},
}

func measure(program string) map[string]cost {
	header := headerOf(program)
	writeResults("whole.jsonl", header, 1, 0, 1)
	writeResults("a.jsonl", asIfTimed(header), 1, 0, 1)
	writeResults("b.jsonl", asIfTimed(header), 2, 0, 1)
	writeResults("even.jsonl", asIfTimed(header), 1, 0, 2)
	writeResults("odd.jsonl", asIfTimed(header), 2, 1, 2)
	syscall.Sync()
	costs := map[string]cost{}
	for _, c := range commands {
		if regexp.MustCompile(*only).MatchString(c.name) {
			command := exec.Command(program, c.args...)
			_, wall := launch.Timed(command, nil)
			costs[c.name] = cost{wall, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10}
			os.Remove("out")
		}
	}
	return costs
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	*kerf, _ = filepath.Abs(*kerf)
	if *release != "" {
		*release, _ = filepath.Abs(*release)
	}
	dir, err := os.MkdirTemp("", "kerf-bench-")
	check(err)
	defer os.RemoveAll(dir)
	check(os.Chdir(dir))
	check(os.WriteFile("k.cu", []byte("__global__ void k(float* y, int value) { y[threadIdx.x] = value; }\n"), 0o666))
	check(os.WriteFile("k.toml", fmt.Appendf(nil, specText, *sizes+1), 0o666))
	now, before := measure(*kerf), map[string]cost{}
	if *release != "" {
		before = measure(*release)
	}
	for _, c := range commands {
		own, ran := now[c.name]
		if !ran {
			continue
		}
		fmt.Printf("%-13s %5.1f s in %s, which %s", c.name, own.wall.Seconds(), human.Bytes(own.bytes), launch.AgainstTarget(own.bytes < 1e9, "1 GB"))
		if old, known := before[c.name]; known {
			ratio := old.wall.Seconds() / own.wall.Seconds()
			fmt.Printf("; before, %.1f s in %s: %.1f times faster, which %s", old.wall.Seconds(), human.Bytes(old.bytes), ratio, launch.AgainstTarget(ratio >= 4, "4"))
		}
		fmt.Println()
	}
}
