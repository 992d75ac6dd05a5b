package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/result"
	"kerf/internal/testkit/kerftest"
)

const (
	workSource = `#include <mma.h>
using namespace nvcuda::wmma;
__global__ void work(int nanoseconds, float* c, const half* ab) {
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(a, ab, 16);
  load_matrix_sync(b, ab, 16);
  mma_sync(sum, a, b, sum);
  store_matrix_sync(c, sum, 16, mem_row_major);
}`
	workSpec = `source = "work.cu"
[problem]
ns = 100000
[buffers]
c = { type = "f32", size = 256, role = "state" }
ab = { type = "f16", size = 256, role = "state" }
[[launch]]
kernel = "work"
grid = 1024
block = 96
shared = 9000
args = ["ns", "c", "ab"]
`
)

// modelOf gives kerf the card of this name in testdata/models.c.
func modelOf(t *testing.T, card string) desk {
	if kerftest.WantGPU() {
		t.Skip("it replaces the driver")
	}
	t.Parallel()
	driver, err := os.ReadFile("testdata/models.c")
	if err != nil {
		t.Fatal(err)
	}
	d := withDriver(t, string(driver), 0, "-Wall", "-Wextra", "-Werror", "-isystem", filepath.Dir(kerftest.Toolkit(t).Header("cuda.h")), "-Wl,--no-as-needed", "-lm")
	os.Remove(d.path("libnvidia-ml.so.1"))
	if err := os.Symlink("libcuda.so.1", d.path("libnvidia-ml.so.1")); err != nil {
		t.Fatal(err)
	}
	d.write("work.cu", workSource)
	d.write("work.toml", workSpec)
	return d.with("CARD=" + card)
}

// report runs a command that must succeed.
func (d desk) report(args ...string) (found result.Report) {
	d.Helper()
	said := d.expect(0, `{"format"`, append(args, "--json")...)
	if err := json.NewDecoder(strings.NewReader(said[strings.Index(said, `{"format"`):])).Decode(&found); err != nil {
		d.Fatal(err, said)
	}
	return found
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestModelsOfOtherCards(t *testing.T) {
	for _, c := range []struct {
		card, driver, doctor, note string
		// What the card reaches in f16 and in bytes, and the peaks or ceilings that the shares are of.
		tflops, gbps, peakTFlops, peakGBps float64
		blocksPerSM                        int
	}{
		{"V100", "12040", "f16 125.3", "", 125.3, 820, 125.3, 898, 10},
		{"T4", "13000", "f16 65.13", "", 65.1, 250, 65.1, 320, 7},
		{"A100", "13000", "bf16 311.9", "", 311.9, 1400, 311.9, 1555, 16},
		{"A100", "12040", "for CUDA up to 12.4", "", 311.9, 1400, 311.9, 1555, 16},
		{"MIG", "13000", "at 194.4 GB/s", "", 40.4, 175, 40.4, 194.4, 16},
		{"Orin", "13000", "missing   readings of the card", "a ceiling that it measured", 21.3, 170, 21.3, 170, 16},
		{"4090", "13000", "f16 165.2", "boosts past its rated 2,520 MHz", 178.9, 920, 178.9, 1008, 10},
		{"B200", "13000", "f4 9,530", "", 595.6, 6500, 2382, 7672, 16},
	} {
		t.Run(c.card+"-"+c.driver, func(t *testing.T) {
			d := modelOf(t, c.card).with("DRIVER=" + c.driver)
			if _, err := toolkit.Find(workspace.Workspace{}, toolkit.Need{DriverMajor: 12}); err != nil && c.driver < "13" {
				d.expectNoSuitableCompiler()
				return
			}
			if said := d.expect(0, c.doctor, "doctor"); strings.Contains(said, "status") {
				t.Error(said)
			}
			// The kernel takes 100 µs, at 95% of what the card reaches.
			d.write("rated.toml", workSpec+fmt.Sprintf("[work]\nmath = 'f16'\nflops = %.0f\nbytes = %.0f\n", 0.95e8*c.tflops, 0.95e5*c.gbps))
			r := d.report("run", "rated.toml").Results[0]
			notes := strings.Join(r.Notes, "\n")
			if !near(r.Time.Median, 100, 0.005) || !near(r.FlopsShare, 0.95*c.tflops/c.peakTFlops, 0.01) || !near(r.BandwidthShare, 0.95*c.gbps/c.peakGBps, 0.01) {
				t.Errorf("got %+v, %+v", r.Time, r.Rates)
			}
			if !strings.Contains(notes, c.note) || c.note == "" && notes != "" || strings.Contains(notes, "NVML") || strings.Contains(notes, "[work]") {
				t.Errorf("the notes are %q, want %q", notes, c.note)
			}
			diagnosis := d.report("diagnose", "work.toml").Results[0].Diagnosis
			if got := diagnosis.Ceilings.GFlops["tensor f16"] / 1e3; !near(got, c.tflops, 0.01) || diagnosis.Launches[0].BlocksPerSM != c.blocksPerSM {
				t.Errorf("diagnose: a tensor ceiling of %g, and %+v", got, diagnosis.Launches[0])
			}
			d.expect(0, "work.kerf", "build", "rated.toml", "--out", "work.kerf")
			if got := d.report("run", "work.kerf").Results[0].Time.Median; !near(got, 100, 0.005) {
				t.Errorf("the bundle takes %g µs", got)
			}
			if c.driver < "13" && c.card == "A100" {
				d.expectNoTile()
			}
		})
	}
}

// expectNoSuitableCompiler is for a driver for CUDA 12 beside only CUDA 13.
func (d desk) expectNoSuitableCompiler() {
	for _, args := range [][]string{{"doctor"}, {"run", "work.toml"}, {"diagnose", "work.toml"}, {"build", "work.toml"}} {
		d.expect(3, "does not suit this driver and card: `kerf setup` installs one that does", args...)
	}
}

func (d desk) expectNoTile() {
	const refusal = "Tile kernels need a driver for CUDA 13"
	example, _ := filepath.Abs("../../examples/tile-matmul")
	d.expect(0, refusal, "doctor")
	d.expect(3, refusal, "run", example)
	d.expect(3, refusal, "build", example)
}

func TestABundleSuitsItsCard(t *testing.T) {
	d := modelOf(t, "A100")
	d.write("bare.cu", `extern "C" __global__ void kernel() {}`)
	d.with("CARD=T4").expect(0, "unchecked", append([]string{"run"}, small("bare.cu")...)...)
	d.write("cubin.toml", "source = 'output.cubin'\nlaunch = [{kernel = 'kernel', grid = 1, block = 1}]")
	d.expect(2, "kernel is in a cubin for sm_75, which does not run on sm_80", "build", "cubin.toml")
	d.expect(0, "cubin.kerf", "build", "cubin.toml", "--arch", "sm_75", "--out", "cubin.kerf")
	if _, err := toolkit.Find(workspace.Workspace{}, toolkit.Need{DriverMajor: 12}); err != nil {
		d.with("DRIVER=12040").expect(0, "will not run on this machine's, which supports 12.4", "build", "work.toml", "--arch", "sm_80")
	}
}

func TestACoarseClockAveragesOut(t *testing.T) {
	d := modelOf(t, "A100")
	// A kernel that updates a buffer is timed one launch at a time, with no flush between.
	specs := []string{"", "[timing]\ncache = 'warm'", "[timing]\ncache = 'warm'\nruns = 2000"}
	for i, timing := range specs {
		d.write(fmt.Sprint(i, ".toml"), workSpec+timing)
	}
	random, held := rand.New(rand.NewPCG(1, 1)), 0
	for run := range 100 {
		ns := int(1000 * math.Pow(50, random.Float64()))
		if run%5 == 0 { // a sample is then a whole number of steps, so that each is rounded as the last was
			ns = 1024*(4+run/5) - 3000
		}
		card := d.with(fmt.Sprint("SEED=", run), "CARD="+[]string{"A100", "4090"}[run%2])
		got, want := card.report("run", fmt.Sprint(run%len(specs), ".toml"), "--set", fmt.Sprint("ns=", ns)).Results[0].Time, float64(ns)/1000
		if math.Abs(got.Median-want) > max(0.02*want, 0.05) || got.Low == got.High {
			t.Errorf("run %d: %g µs reads %+v", run, want, got)
		}
		if got.Low <= want && want <= got.High {
			held++
		}
	}
	if t.Log(held, "of 100 intervals hold the truth"); held < 90 {
		t.Fail()
	}
}

func TestACoarseClockStillRanksAndCompares(t *testing.T) {
	d := modelOf(t, "A100")
	for seed, base := range []int{5700, 5850, 6000, 6144, 6300} {
		for name, ns := range map[string]int{"a": base, "b": base * 105 / 100} {
			d.write(name+".toml", strings.Replace(workSpec, `["ns"`, fmt.Sprint("[", ns), 1))
		}
		card := d.with(fmt.Sprint("SEED=", seed))
		if c := card.report("compare", "a.toml", "b.toml").Comparisons[0]; c.Verdict != result.Slower || !near(c.Ratio.Median, 1.05, 0.015) || c.Ratio.Low == c.Ratio.High {
			t.Errorf("5%% more than %d ns: %s, %+v", base, c.Verdict, c.Ratio)
		}
		if c := card.report("compare", "a.toml", "a.toml").Comparisons[0]; c.Verdict != result.NoDifference {
			t.Errorf("%d ns against itself: %s, %+v", base, c.Verdict, c.Ratio)
		}
	}
	d.write("sweep.toml", strings.Replace(workSpec, "[problem]\nns = 100000", "[params]\nns = [6450, 6250, 5700, 6050, 5900]", 1))
	if best := d.report("tune", "sweep.toml").Best[0]; best.Params.String() != "ns=5700" || !near(best.Time.Median, 5.7, 0.02) {
		t.Errorf("the winner is %s, at %+v", best.Params, best.Time)
	}
}

func TestAStreamThatCannotWaitGetsAnotherGate(t *testing.T) {
	r := modelOf(t, "B200").with("NO_GATE=1").report("run", "work.toml", "--set", "ns=6000").Results[0]
	if !near(r.Time.Median, 6, 0.005) || r.Notes != nil {
		t.Errorf("got %+v, %q", r.Time, r.Notes)
	}
}

func TestThePowerLimitShowsBesideTheTime(t *testing.T) {
	d := modelOf(t, "B200").with("THROTTLE=1")
	d.write("long.toml", strings.Replace(workSpec, "ns = 100000", "ns = 180000", 1))
	for _, args := range [][]string{{"run", "long.toml"}, {"tune", "long.toml"}, {"compare", "long.toml", "long.toml"}} {
		for _, r := range d.report(args...).Results {
			if !near(r.Time.Median, 180, 0.002) || !near(r.Sustained, 198, 0.002) {
				t.Errorf("%s: %+v, and %g sustained", args[0], r.Time, r.Sustained)
			}
		}
		d.expect(0, "sustained", args...)
	}
	if said := d.with("THROTTLE=0").expect(0, "180.0", "run", "long.toml"); strings.Contains(said, "sustained") {
		t.Error(said)
	}
}
