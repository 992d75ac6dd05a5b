package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kerf/internal/result"
)

// The conformance kernels are right, and use variables, atomics and shared memory in many ways. Each is held to a twin under another name.
func TestConformanceKernelsRaiseNoFalseAlarm(t *testing.T) {
	t.Parallel()
	const prelude = `
#define KERNEL(name, blocks, threads) extern "C" __global__ void NAMED(name)(unsigned* out, const unsigned* in)
#define COOPERATIVE KERNEL
#define CLUSTERED(name, blocks, threads, size) extern "C" __global__ void __cluster_dims__(size) NAMED(name)(unsigned* out, const unsigned* in)
#define ONE_PER_SM(name, blocks, threads) extern "C" __global__ void __launch_bounds__(threads, 1) NAMED(name)(unsigned* out, const unsigned* in)
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)
`
	const launch = `kernel = "{K}%s"
grid = "BLOCKS"
block = "THREADS"
shared = 4096
cooperative = "TOGETHER"
zero = ["out"]
args = ["out", "input"]
`
	variables := environment(t)
	paths, _ := filepath.Glob("../../internal/device/conformance/testdata/*.cu")
	checked := 0
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		var rows []string
		for _, h := range regexp.MustCompile(`(?m)^([A-Z_]+)\((\w+), (\d+), (\d+)[,)]`).FindAllStringSubmatch(string(text), -1) {
			rows = append(rows, fmt.Sprintf("[%q, %s, %s, %t]", h[2], h[3], h[4], h[1] == "COOPERATIVE"))
		}
		includes := regexp.MustCompile(`(?s)^.*#include <[^\n]*\n`).Find(text)
		source := string(includes) + prelude + string(text[len(includes):])
		dir := t.TempDir()
		for name, content := range map[string]string{
			"k.cu":    "#define NAMED(name) name\n" + source,
			"twin.cu": "#define NAMED(name) name##Twin\n" + source,
			"k.toml": `source = "k.cu"
options = ["-device-int128"]
defines = []
[problem]
"K, BLOCKS, THREADS, TOGETHER" = [` + strings.Join(rows, ", ") + `]
[buffers]
out = { type = "u32", size = 16384 }
input = { type = "u32", size = 16384, fill = "integers(0, 2**32)" }
[[launch]]
` + fmt.Sprintf(launch, "") + "[[reference]]\nsource = 'twin.cu'\n" + fmt.Sprintf(launch, "Twin"),
		} {
			os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666)
		}
		report, _ := kerf(t, variables, "tune", dir, "--allow", "unwritten_values") // one kernel shows what a card gives for an absent lane
		for _, r := range report.Results {
			checked++
			if r.Status != result.OK {
				t.Errorf("%s: %s: %s: %s", filepath.Base(path), r.Problem, r.Status, r.Message)
			}
		}
	}
	if checked < 79 {
		t.Errorf("only %d kernels ran", checked)
	}
}
