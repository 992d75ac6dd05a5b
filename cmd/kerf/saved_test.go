package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"kerf/internal/result"
)

// asSaved has the ways in which editors change a file.
var asSaved = map[string]func(string) string{
	"clean": func(text string) string { return text },
	"all at once": func(text string) string {
		return "\uFEFF" + strings.NewReplacer("\n", " \r\n", "  ", "\t").Replace(strings.TrimSuffix(text, "\n"))
	},
	"UTF-16": func(text string) string {
		data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"))))
		return string(data)
	},
}

var typedFiles = map[string]string{
	"noyau é.cu": `#include "inc/en tête.h"
#include "inc/pas.h"
extern "C" __global__ void kernel(float* A, float* B, float* C, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;  // déjà vu
  C[i * STEP] = TWICE(A[i]) + 0 * (TILE_BLOCK_M + TILE_BLOCK_N + TILE_BLOCK_K + LOAD_LATENCY + STORE_LATENCY);
}
`,
	"inc/pas.h": "#pragma once\nconstexpr int STEP = 16;\n",
	"inc/en tête.h": `#include "pas.h"
#define TWICE(x)  (2 * (x))
#ifndef LOAD_LATENCY
enum { TILE_BLOCK_M, TILE_BLOCK_N, TILE_BLOCK_K, LOAD_LATENCY, STORE_LATENCY };
#endif
`,
	"spéc 1.toml": `source  = "noyau é.cu"
[params]
"TILE_BLOCK_M, TILE_BLOCK_N, TILE_BLOCK_K" = [[1, 1, 1]]
LOAD_LATENCY  = [1, 2]  # deux
STORE_LATENCY = 1
[buffers]
x = { type = "f32", size = 512, fill = "uniform(1, 2)" }
[buffers.y]
type  = "f32"
size  = 8192
where = "i % 16 == 0"
expect = """
  return 2 * x[i / 16];
"""
[[launch]]
kernel = "kernel"
grid   = 2
block  = 256
args   = ["x", "x", "y", 0]
`,
	"espace é.txt": "# tuiles\ntile  2 4 8\nload_latency  3 5\nstore_latency  7\n",
	"t1 é.json": `{
  "ConfigurationSpace": {"TuningParameters": [{"Name": "block_size_x", "Type": "int", "Values": "[32, 64]"}]},
  "KernelSpecification": {
    "Language": "CUDA", "KernelName": "kernel", "KernelFile": "noyau é.cu", "ProblemSize": [128],
    "LocalSize": {"X": "block_size_x"},
    "Arguments": [
      {"Name": "A", "Type": "float", "MemoryType": "Vector", "Size": 128, "FillType": "Random"},
      {"Name": "B", "Type": "float", "MemoryType": "Vector", "Size": 128, "FillType": "Random"},
      {"Name": "C", "Type": "float", "MemoryType": "Vector", "Size": 2048, "FillType": "Constant", "FillValue": 0, "Output": 1},
      {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 0}
    ]
  }
}
`,
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	variables := environment(t)
	outcomes := map[string]string{}
	for way, save := range asSaved {
		dir := filepath.Join(t.TempDir(), "mes données")
		os.MkdirAll(filepath.Join(dir, "inc"), 0o777)
		for name, text := range typedFiles {
			os.WriteFile(filepath.Join(dir, name), []byte(save(text)), 0o666)
		}
		spec := filepath.Join(dir, "spéc 1.toml")
		var all bytes.Buffer
		for _, args := range [][]string{
			{"tune", spec}, {"tune", spec, "--space", filepath.Join(dir, "espace é.txt")}, {"tune", filepath.Join(dir, "t1 é.json")},
			{"diagnose", filepath.Join(dir, "noyau é.cu"), "-t", "256", "-b", "1", "-A", "256", "-B", "1", "-C", "4096"},
		} {
			report, status := kerf(t, variables, append(args, "--device", "cpu")...)
			for _, r := range report.Results {
				if status != 0 || !r.Status.Passed() {
					t.Fatalf("%s, %s: exit %d, %s: %s", way, args, status, r.Status, r.Message)
				}
				var lines []result.Place
				if r.Diagnosis != nil {
					for _, f := range r.Findings {
						lines = append(lines, result.Place{File: strings.TrimPrefix(f.File, dir), Line: f.Line})
					}
				}
				json.NewEncoder(&all).Encode([]any{r.Params, r.Status, lines})
			}
		}
		outcomes[way] = all.String()
	}
	for _, want := range []string{`"LOAD_LATENCY":2,"STORE_LATENCY":1},"ok"`, `"LOAD_LATENCY":5,"STORE_LATENCY":7},"ok"`, `"block_size_x":64`, `"/noyau é.cu","line":5`} {
		if !strings.Contains(outcomes["clean"], want) {
			t.Errorf("no %s in\n%s", want, outcomes["clean"])
		}
	}
	for way, got := range outcomes {
		if got != outcomes["clean"] {
			t.Errorf("%s gave\n%s\nand clean files\n%s", way, got, outcomes["clean"])
		}
	}
}
