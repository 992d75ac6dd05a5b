package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kerf/internal/result"
	"kerf/internal/testkit/procfs"
)

const (
	stallingKernel = `__global__ void k(volatile float* y, int steps) {
  float v = 1;
  for (int i = 0; i < steps; i++) v = sqrtf(v * y[1]);
  y[0] = v;
}`
	// The third configuration stalls for a few seconds.
	stallingSpec = `source = "k.cu"
params.K = [0, 1, 2, 3]
buffers.y = { type = "f32", size = 2, each = "i", expect = "1" }
launch = [{ kernel = "k", grid = 1, block = 1, args = ["y", "(10**8 if device.emulated else 2 * 10**7) if K == 2 else 1"] }]
`
)

func TestAKilledSweepResumes(t *testing.T) {
	variables := environment(t)
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: -1} {
		dir, scratch := t.TempDir(), t.TempDir()
		spec, out := filepath.Join(dir, "k.toml"), filepath.Join(dir, "out.jsonl")
		os.WriteFile(filepath.Join(dir, "k.cu"), []byte(stallingKernel), 0o666)
		os.WriteFile(spec, []byte(stallingSpec), 0o666)
		command := exec.Command("kerf", "tune", spec, "--out", out)
		command.Env = slices.Concat(os.Environ(), variables, []string{"TMPDIR=" + scratch})
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "two results are written", func() bool {
			text, _ := os.ReadFile(out)
			return strings.Count(string(text), "\n") == 3
		})
		workers := procfs.Workers(command.Process.Pid, "")
		command.Process.Signal(signal)
		command.Wait()
		if command.ProcessState.ExitCode() != status || len(workers) < 2 {
			t.Errorf("%v: %v, with %d workers", signal, command.ProcessState, len(workers))
		}
		eventually(t, "the workers and their folders are gone", func() bool {
			left, _ := os.ReadDir(scratch)
			return len(left) == 0 && !slices.ContainsFunc(workers, procfs.Alive)
		})

		// The mark shows that the first result is read back, not found again.
		text, _ := os.ReadFile(out)
		os.WriteFile(out, []byte(strings.Replace(string(text), `"message":""`, `"message":"kept"`, 1)), 0o666)
		report, _ := kerf(t, variables, "tune", spec, "--out", out, "--timeout", "500ms")
		if r := report.Results; len(r) != 4 || r[2].Status != result.Timeout || r[3].Status != result.OK || !r[0].Finalist && r[0].Message != "kept" ||
			!strings.Contains(report.Notes[0], "holds 2 of the 4 results") {
			t.Errorf("%v: resumed as %+v, %q", signal, r, report.Notes)
		}
	}
}
