package main

import (
	"fmt"
	"path/filepath"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

// step is a kernel of SGEMM_CUDA, launched as its src/runner.cu does.
type step struct {
	file, kernel string
	tile         int    // the side of a block's part of the result
	shape        string // TOML
	// cure is what the next step cures. It must be the first finding, unless any place will do.
	cure     result.Kind
	anyPlace bool
}

var steps = []step{
	{"1_naive.cuh", "sgemm_naive", 32, "block = [32, 32]", result.Uncoalesced, false},
	{"2_kernel_global_mem_coalesce.cuh", "sgemm_global_mem_coalesce<32>", 32, "block = 1024", result.LowReuse, false},
	{"3_kernel_shared_mem_blocking.cuh", "sgemm_shared_mem_block<32>", 32, "block = 1024\ncarveout = 100", result.LowReuse, false},
	{"4_kernel_1D_blocktiling.cuh", "sgemm1DBlocktiling<64, 64, 8, 8>", 64, "block = 512", result.LowReuse, false},
	{"5_kernel_2D_blocktiling.cuh", "sgemm2DBlocktiling<128, 128, 8, 8, 8>", 128, "block = 256", result.NarrowAccess, true},
	{"6_kernel_vectorize.cuh", "sgemmVectorize<128, 128, 8, 8, 8>", 128, "block = 256", "", false},
}

const stepSpec = `source = %q
options = ["-DNDEBUG"]

[problem]
n = %d

[buffers]
a = { type = "f32", size = "n * n", fill = "uniform(0, 1)" }
b = { type = "f32", size = "n * n", fill = "uniform(0, 1)" }
c = { type = "f32", size = "n * n", fill = "uniform(0, 1)", expect = "float sum = 0; for (int k = 0; k < n; k++) sum += a[i / n * n + k] * b[k * n + i %% n]; return 0.5f * sum + 3 * c[i];" }

[[launch]]
kernel = %q
grid = ["n // %[4]d", "n // %[4]d"]
args = ["n", "n", "n", 0.5, "a", "b", 3.0, "c"]
%s
`

// sgemm holds each step's findings to what its author cured next.
func sgemm(dir string) {
	kernels := filepath.Join(required("sgemm", *sgemmDir), "src", "kernels")
	var tried, right int
	for i, s := range steps {
		name := fmt.Sprintf("sgemm-%d", i+1)
		if !only.MatchString(name) {
			continue
		}
		if s.cure != "" {
			tried++
		}
		spec := write(dir, name+".toml", fmt.Sprintf(stepSpec, filepath.Join(kernels, s.file), *size, s.kernel, s.tile, s.shape))
		results, _, err := diagnose(name, spec)
		if err != nil {
			fmt.Printf("%s: FAILED: %v\n", name, err)
			continue
		}
		fmt.Printf("%s: %s", name, summary(results[0]))
		if s.cure != "" {
			met, place := startsWith(results[0].Findings, s.cure), "first"
			if s.anyPlace {
				met, place = has(results[0].Findings, s.cure), "among them"
			}
			if met {
				right++
			}
			fmt.Printf("; that %s", launch.AgainstTarget(met, "%s %s", s.cure, place))
		}
		fmt.Println()
	}
	fmt.Printf("%s, at %d: the next step's cure is named for %d of %d steps, which %s\n", card, *size, right, tried, launch.AgainstTarget(right > 0 && right == tried, "all"))
}
