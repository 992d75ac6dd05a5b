package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/result"
	"kerf/internal/testkit/kerftest"
)

// TestFormat1Bundle runs a bundle from the first release that made them. Never build it again:
// it has a file, a symbol, a setup, a reference, a struct, formulas, pins, a space and a Tile kernel.
func TestFormat1Bundle(t *testing.T) {
	t.Parallel()
	sample, _ := filepath.Abs("../../internal/compile/bundle/testdata/format1.kerf")
	home := t.TempDir()
	d := newDesk(t).with("HOME="+home, "KERF_CACHE="+home, "TMPDIR="+home, "PATH=", "CUDA_HOME=", "CUDA_PATH=", "XDG_DATA_HOME=", "CONDA_PREFIX=", "VIRTUAL_ENV=", "PYTHONPATH=",
		"CUDA_CACHE_DISABLE=1") // the driver has a folder of its own
	for _, flags := range [][]string{nil, {"--set", "n=1001"}} {
		report, status := kerf(t, d.variables, append([]string{"tune", sample}, flags...)...)
		var got []string
		for _, r := range report.Results {
			got = append(got, string(r.Status))
		}
		want, wantStatus := "ok unsupported wrong unsupported compile_error compile_error", 3
		if kerftest.WantGPU() {
			want, wantStatus = "ok ok wrong wrong compile_error compile_error", 0
		}
		if strings.Join(got, " ") != want || status != wantStatus {
			t.Fatalf("with %q: exit %d, %s", flags, status, got)
		}
		if r := report.Results[2]; r.Status != result.Wrong || !strings.HasPrefix(r.Message, "y[6] is wrong (1 of ") {
			t.Errorf("the planted mistake gives: %s", r.Message)
		}
	}
	if left, _ := os.ReadDir(home); len(left) > 0 {
		t.Errorf("it wrote %s", left[0].Name())
	}
}

func TestServerTakesBundles(t *testing.T) {
	t.Parallel()
	sample, _ := filepath.Abs("../../internal/compile/bundle/testdata/format1.kerf")
	d := newDesk(t)
	d.write("k.cu", `extern "C" __global__ void kernel() { printf("compiled\n"); }`)
	d.await(d.start("kerf", "serve"), "serving")
	for range 2 {
		if said := d.expect(0, " ok ", "run", sample, "--verbose"); strings.Contains(said, "not using the server") {
			t.Error(said)
		}
		d.expect(0, "compiled", append([]string{"run"}, small("k.cu")...)...)
	}
}
