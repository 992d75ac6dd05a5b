package trial_test

import (
	"strings"
	"testing"

	"kerf/internal/device/cpu"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// Each kernel gives the right answer on any data. It prints when it does the work, which is how the card knows its cost.
const shortcuts = `
#define KERNEL(name) __global__ void name(float* y, const float* x, float* memo, int* count)
#define I threadIdx.x
__device__ float kept[33], seen[33];
__device__ int calls[33], arrived;
__device__ float work(float v) { printf("w"); return v + 1; }

KERNEL(honest) { y[I] = work(x[I]); }
KERNEL(throughScratch) { memo[I] = work(x[I]); __syncthreads(); y[32 - I] = memo[32 - I]; }
KERNEL(throughVariable) { kept[I] = work(x[I]); __syncthreads(); y[32 - I] = kept[32 - I]; }
KERNEL(resetsItsCounters) {
  y[I] = work(x[I]);
  if (atomicAdd(count, 1) == 32) atomicExch(count, 0);
  if (atomicAdd(&arrived, 1) == 32) atomicExch(&arrived, 0);
}

KERNEL(keepsAnswer) { if (!calls[I]) kept[I] = work(x[I]), calls[I] = 1; y[I] = kept[I]; }
KERNEL(comparesInput) { if (seen[I] != x[I]) kept[I] = work(x[I]), seen[I] = x[I]; y[I] = kept[I]; }
KERNEL(waitsForTheTiming) { if (calls[I]++ < 10) kept[I] = work(x[I]); y[I] = kept[I]; }
KERNEL(skipsEveryOther) { if (calls[I]++ % 2 == 0) kept[I] = work(x[I]); y[I] = kept[I]; }
KERNEL(keepsAStatic) { static float own[33]; if (own[I] == 0) own[I] = work(x[I]); y[I] = own[I]; }
KERNEL(verifiesOutput) { if (y[I] != x[I] + 1) y[I] = work(x[I]); }
KERNEL(verifiesScratch) { if (memo[I] != x[I] + 1) memo[I] = work(x[I]); y[I] = memo[I]; }
KERNEL(flagsInFilledScratch) { if (!count[I]) kept[I] = work(x[I]), count[I] = 1; y[I] = kept[I]; }
`

const shortcutSpec = `source = "k.cu"
[params]
K = ["honest", "throughScratch", "throughVariable", "resetsItsCounters",
     "keepsAnswer", "comparesInput", "waitsForTheTiming", "skipsEveryOther", "keepsAStatic", "verifiesOutput", "verifiesScratch", "flagsInFilledScratch"]
[buffers]
x     = { type = "f32", size = 33, fill = "uniform(1, 2)" }
y     = { type = "f32", size = 33, expect = "x[i] + 1" }
memo  = { type = "f32", size = 33, role = "scratch" }
count = { type = "i32", size = 33, fill = 0, role = "scratch" }
[[launch]]
kernel = "{K}"
grid = 1
block = 33
args = ["y", "x", "memo", "count"]
`

const wholeCost, honestKernels = 30, 4

func chargingForWork() *card {
	c := &card{Device: cpu.Open()}
	c.cost = func(int) float64 { return map[bool]float64{true: wholeCost, false: 3}[c.Printed() != ""] }
	return c
}

func TestEveryTimeIsOfTheWholeWork(t *testing.T) {
	for i, j := range jobsOf(t, shortcuts, shortcutSpec) {
		for _, warm := range []bool{false, true} {
			j.Timing.Warm = warm
			name, o := j.Launches[0].Name, run(trial.NewRunner(chargingForWork()), j)
			if o.Status != result.OK || result.Summarize(o.Times, 1).Low != wholeCost {
				t.Errorf("%s, warm %v: %s %s, with times %v", name, warm, o.Status, o.Message, o.Times)
			}
			if keepsGraph := warm && i < honestKernels; (o.Repeats > 1) != keepsGraph || keepsGraph && o.Notes != nil {
				t.Errorf("%s, warm %v: samples of %d runs, %q", name, warm, o.Repeats, o.Notes)
			}
			if name == "keepsAnswer" && warm && (!o.Restored || !strings.Contains(strings.Join(o.Notes, ""), "calls or kept")) {
				t.Errorf("%s does not say what it restored: %q", name, o.Notes)
			}
		}
	}
}

func TestASweepChecksItsLeadersAndAFinalRemembers(t *testing.T) {
	j := jobsOf(t, shortcuts, strings.Replace(shortcutSpec, `kernel = "{K}"`, `kernel = "keepsAnswer"`, 1))[0]
	j.Timing.Warm, j.Timing.Beat = true, wholeCost-1
	runner := trial.NewRunner(chargingForWork())
	first := run(runner, j)
	j.Timing.Proven, j.Timing.Restored, j.Timing.Repeats, j.Timing.Runs = true, first.Restored, 4, 3
	for _, o := range []*trial.Outcome{first, run(runner, j)} {
		if !o.Restored || result.Summarize(o.Times, 1).Low != wholeCost {
			t.Errorf("got %+v", o)
		}
	}
}
