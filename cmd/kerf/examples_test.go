package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kerf/internal/result"
	"kerf/internal/testkit/kerftest"
)

// mistakes has, for each example, a slip that its author could have made.
var mistakes = map[string]struct{ right, wrong string }{
	"relu":        {"rectify(v.z), rectify(v.w)", "rectify(v.z), v.w"},
	"program":     {"side - 1)];", "side - 2)];"},
	"rmsnorm":     {"squares / cols + 1e-6f", "squares / (cols - 1) + 1e-6f"},
	"sgemm":       {"start < k; start += BK", "start < k - BK; start += BK"},
	"softmax":     {"col < cols; col += 32) sum", "col < cols / 32 * 32; col += 32) sum"},
	"reduce":      {"mine += x[i]", "mine = x[i]"},
	"splitk":      {"atomicAdd(&c[(size_t)row * n + col], sum)", "c[(size_t)row * n + col] = sum"},
	"spmv":        {"y[row] += sum", "y[row] = sum"},
	"stencil":     {"filter[tap]", "filter[8 - tap]"},
	"tile-matmul": {"ct::irange(0, steps)", "ct::irange(1, steps)"},
	"tma":         {`::"l"(to), "r"(col), "r"(row)`, `::"l"(to), "r"(row), "r"(col)`},
}

// kerf runs the real program with --json.
func kerf(t *testing.T, variables []string, args ...string) (report result.Report, status int) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.Command("kerf", append(args, "--json")...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), variables...), &stdout, &stderr
	err := command.Run()
	if jsonErr := json.Unmarshal(stdout.Bytes(), &report); jsonErr != nil || len(report.Results) == 0 {
		t.Fatalf("kerf %s: %v\n%s%s", args, err, &stdout, &stderr)
	}
	return report, command.ProcessState.ExitCode()
}

func TestExamples(t *testing.T) {
	variables := environment(t)
	folders, _ := filepath.Glob("../../examples/*/*.toml")
	for i, spec := range folders {
		folders[i] = filepath.Dir(spec)
	}
	// Those of kerf diagnose have a test of their own, and the one that needs PyTorch is among Python's.
	folders = slices.DeleteFunc(slices.Compact(folders), func(folder string) bool {
		return slices.Contains([]string{"diagnose", "rivals"}, filepath.Base(folder))
	})
	if len(folders) != len(mistakes) {
		t.Fatalf("there are %d examples, and mistakes for %d", len(folders), len(mistakes))
	}
	for name, mistake := range mistakes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			copied := t.TempDir()
			if err := os.CopyFS(copied, os.DirFS("../../examples")); err != nil {
				t.Fatal(err)
			}
			args := []string{"tune", filepath.Join(copied, name)}
			var smaller []string
			refused := func(feature string) {
				report, status := kerf(t, variables, "run", args[1])
				if r := report.Results[0]; status != 3 || r.Status != result.Unsupported || !strings.Contains(r.Message, feature) {
					t.Errorf("the emulator should refuse %s: exit %d, %+v", feature, status, r)
				}
			}
			switch {
			case name == "tile-matmul" && kerftest.Tile(t) == nil:
				t.Skip("it needs `kerf setup --tile`")
			case name == "program" && kerftest.NVCC(t) == "":
				t.Skip("it needs `kerf setup --nvcc`")
			case kerftest.WantGPU():
			case name == "tma":
				smaller = []string{"--set", "rows=100", "--set", "cols=300"}
			case name == "tile-matmul":
				refused("Tile kernels")
				return
			case name == "sgemm":
				args = append(args, "--set", "BK=16", "--set", "TM=4") // all 195 take two cores half a minute
			}
			report, status := kerf(t, variables, append(args, smaller...)...)
			for _, r := range report.Results {
				if r.Status != result.OK || status != 0 {
					t.Fatalf("exit %d; %s %s: %s: %s", status, r.Problem, r.Params, r.Status, r.Message)
				}
			}

			source := filepath.Join(copied, name, name+".cu")
			text, _ := os.ReadFile(source)
			if !strings.Contains(string(text), mistake.right) {
				t.Fatalf("%s has no %q", source, mistake.right)
			}
			if err := os.WriteFile(source, []byte(strings.Replace(string(text), mistake.right, mistake.wrong, 1)), 0o666); err != nil {
				t.Fatal(err)
			}
			report, status = kerf(t, variables, append([]string{"run", args[1], "--allow", "global_races"}, smaller...)...)
			for _, r := range report.Results {
				if r.Status != result.Wrong || r.Time != nil || status != 1 {
					t.Errorf("with the mistake: exit %d; %s: %s %s", status, r.Problem, r.Status, r.Message)
				}
			}
		})
	}
}
