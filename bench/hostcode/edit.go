package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"kerf/bench/internal/launch"
)

// The sizes are those of the repository's own benchmark: 192 heads, each of 64 rows of 64 numbers.
const (
	flashFile   = "flash-attention-minimal/flash.cu"
	flashArgs   = "q k v 64 64 2 2 32 32 0.125 l m o"
	flashShared = "4 * (3 * 32 * 64 + 32 * 32)"

	attention = `[buffers.o]
type = "f32"
size = "H * 4096"
fill = 0
role = "inout"
atol = 1e-5
expect = """
const float *query = q + i / 64 * 64, *keys = k + i / 4096 * 4096, *values = v + i / 4096 * 4096 + i % 64;
float total = 0, weighted = 0;
for (int row = 0; row < 64; row++) {
  float score = 0;
  for (int j = 0; j < 64; j++) score += query[j] * keys[64 * row + j];
  total += expf(score / 8);
  weighted += expf(score / 8) * values[64 * row];
}
return weighted / total;"""
`
	// build times only what an edit to the kernel's file costs: not the import, and not the file with the bindings.
	build = `import sys, time
from torch.utils.cpp_extension import load
start = time.time()
load(name="edited", sources=[sys.argv[1]], extra_cuda_cflags=["-O2"], build_directory=sys.argv[2], is_python_module=False)
print(time.time() - start)`
)

var flashInputs = input("q", "f32", "H * 4096") + input("k", "f32", "H * 4096") + input("v", "f32", "H * 4096")

// timeExtension returns the seconds that PyTorch takes to build the file.
func (b bench) timeExtension() float64 {
	dir := filepath.Join(b.dir, "extension")
	check(os.Mkdir(dir, 0o777))
	stdout, _ := launch.Timed(exec.Command("python3", "-c", build, filepath.Join(b.corpus, flashFile), dir), nil)
	seconds, err := strconv.ParseFloat(strings.TrimSpace(string(stdout)), 64)
	check(err)
	return seconds
}

// timeEdits changes the kernel to one that no cache has seen, and runs it, as a process of its own and then with a server.
func (b bench) timeEdits(peer float64) {
	original, err := os.ReadFile(filepath.Join(b.corpus, flashFile))
	check(err)
	const statement = "float row_l = 0;"
	if !strings.Contains(string(original), statement) {
		log.Fatalf("%s has no %q to edit", flashFile, statement)
	}
	spec := filepath.Join(b.dir, "flash.toml")
	k := kernel{name: "forward_kernel", grid: "16, 12", block: "32", shared: flashShared, args: flashArgs}
	check(os.WriteFile(spec, []byte("source = \"flash.cu\"\nproblem.H = 192\nlaunch = "+k.launch()+"[buffers]\n"+flashInputs+
		`l = { type = "f32", size = "H * 64", fill = 0, role = "scratch" }`+"\n"+`m = { type = "f32", size = "H * 64", fill = -1e30, role = "scratch" }`+"\n"+attention), 0o666))
	edits := 0
	measure := func(how string, flags ...string) {
		var walls []time.Duration
		card := ""
		for range 6 {
			edits++
			edited := strings.Replace(string(original), statement, fmt.Sprintf("float row_l = %de-30f;", edits), 1)
			check(os.WriteFile(filepath.Join(b.dir, "flash.cu"), []byte(edited), 0o666))
			stdout, wall := launch.Timed(exec.Command(b.kerf, append([]string{"run", spec, "--json"}, flags...)...), nil)
			walls, card = append(walls, wall), launch.Report(stdout).Device.Name
		}
		// The first run also compiles the check, which an edit leaves alone.
		own := launch.Median(walls[1:]).Seconds()
		fmt.Printf("%s: an edit to a checked time %s takes %.3f s (the first run %.3f), and PyTorch's build %.1f s: %.0f times faster, which %s\n",
			card, how, own, walls[0].Seconds(), peer, peer/own, launch.AgainstTarget(peer/own >= 30, "30"))
	}
	measure("in a new process", "--no-server")

	server := exec.Command(b.kerf, "serve")
	ready, err := server.StderrPipe()
	check(err)
	check(server.Start())
	_, err = bufio.NewReader(ready).ReadString('\n')
	check(err)
	measure("with kerf serve running")
	check(exec.Command(b.kerf, "serve", "--stop").Run())
	check(server.Wait())
}
