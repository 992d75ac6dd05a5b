package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"kerf/bench/internal/launch"
	"kerf/internal/server"
)

// commands run each of the peer's kernels, and each kind of line and dump.
// Where a kernel writes B, the macro makes it take C for that.
var commands = []string{
	"TESTS/../default_kernel.cu -t 4 -T 2",
	"TESTS/0_WIP.cu -t 1 -0 7 -T 9 --dump-c dump",
	"TESTS/0_WIP.cu -t 1 -0 -7 -C 9 -T 3 --timesPerRun --l2flush 2 -P 2 -U x -L 5 --dump-c dump --dump-c-format int_csv",
	"TESTS/1_RELU.cu -H '#define kernel(in, out, c, x, y, z) kernel(in, c, out, x, y, z)' -r -t 256 -b 262144 -T 10 -N 8 --dump-c dump",
	"TESTS/1_LLMC.cu -H '#define kernel(in, out, c, x, y, z) kernel(in, c, out, x, y, z)' -r -t 256 -b 512 -C 524288 --dump-c dump --dump-c-format float_csv",
	"TESTS/vector_add.cu -r --randomB -A 67108000 -t 256 -b 65528 --l2flush 1 -T 2 --dump-c dump",
	"TESTS/vector_add.cu --randomB --randomSeed 9 --randomMask 0xbfffbfff -t 256 -b 64 -C 65536 --dump-c dump --dump-c-format float_csv",
	"TESTS/0_WIP.cu -t 1 -0 5 -C 4 --load-c words --reference-c words",
	"TESTS/0_WIP.cu -t 1 -0 5000000 -C 4 --load-c words --reference-c words --compare-tolerance 1e-9",
	"TESTS/icache.cu -H 'constexpr int FMA_LOOP_ALWAYS = 1, FMA_LOOP_SKIP = 64, innerloop = 100;' -p -0 1",
	"TESTS/side_aware.cu -i -p -t 1024 -A 1000000000 -0 1000000000 -T 100 -P 4.0 -U GB/s -r --dump-c dump",
}

// measured matches what differs between any two runs: times, rates and latencies.
var measured = regexp.MustCompile(`\d+\.(\d+)( ms| \n|  /|%| ops/s| x| GB/s)|(?m:^\d,\d+\.\d+$)|(?s:Average latency across.*Near pages: [\d.]+)`)

func (s sides) compareOutput(kernels string) {
	must(os.WriteFile("words", []byte("0123456789abcdef"), 0o666))
	for _, command := range commands {
		args, err := server.Split(strings.ReplaceAll(command, "TESTS", kernels))
		must(err)
		var texts []string
		var dumps [][]byte
		for _, program := range []string{s.peer, s.kerf} {
			os.Remove("dump")
			stdout, err := exec.Command(program, args...).Output()
			if failure, ok := err.(*exec.ExitError); ok && !(program == s.kerf && slices.Contains(args, "--reference-c")) {
				fmt.Printf("%s: %v: %s\n", program, err, failure.Stderr)
			}
			dump, _ := os.ReadFile("dump")
			texts, dumps = append(texts, string(stdout)), append(dumps, dump)
		}
		mask := func(text string) string {
			return measured.ReplaceAllStringFunc(text, func(figure string) string {
				m := measured.FindStringSubmatch(figure)
				return fmt.Sprint("<", len(m[1]), " ", strings.Count(figure, "\n"), ">", m[2])
			})
		}
		same := mask(texts[0]) == mask(texts[1]) && bytes.Equal(dumps[0], dumps[1])
		fmt.Printf("%s\n  %d bytes of stdout and %d of dump: %s\n", command, len(texts[1]), len(dumps[1]), launch.AgainstTarget(same, "being the same, times aside"))
		if !same {
			fmt.Printf("dumps equal: %v\npeer:\n%.600s\nkerf:\n%.600s\n", bytes.Equal(dumps[0], dumps[1]), texts[0], texts[1])
		}
	}
}
