package trial_test

import (
	"slices"
	"strings"
	"testing"

	"kerf/internal/device/cpu"
	"kerf/internal/result"
	"kerf/internal/trial"
)

func tryCold(t *testing.T, c *card, beat float64) *trial.Outcome {
	return try(t, c, func(timing *trial.Timing) { timing.Beat = beat }, `"warm"`, `"cold"`)
}

func TestTheCheckedLaunchesDropWhatCannotWin(t *testing.T) {
	c := steady(1100)
	if o := tryCold(t, c, 1000); o.Status != result.OK || !o.Dropped || !slices.Equal(o.Times, []float64{1100, 1100}) || c.launches != 2 {
		t.Errorf("%s after %d launches, dropped %t with %v", o.Status, c.launches, o.Dropped, o.Times)
	}
	for name, cost := range map[string]func(launch int) float64{
		"within reach":        func(int) float64 { return 1040 },
		"a slow first launch": func(launch int) float64 { return map[bool]float64{true: 3000, false: 990}[launch == 1] },
		"two disturbed launches": func(launch int) float64 {
			return map[bool]float64{true: 2000 * float64(launch), false: 990}[launch <= 2]
		},
		"a cheaper second launch": func(launch int) float64 { return map[bool]float64{true: 1100, false: 1400}[launch == 2] },
	} {
		if o := tryCold(t, &card{cost: cost}, 1000); o.Dropped || len(o.Times) < 6 || o.Summary().Median != cost(3) {
			t.Errorf("%s: dropped %t with %v", name, o.Dropped, o.Times)
		}
	}
}

// runAll tries four kinds of a kernel on one Runner.
func runAll(t *testing.T, c *card, source string, adjust func(int, *trial.Timing)) (outcomes []*trial.Outcome) {
	c.Device = cpu.Open()
	runner := trial.NewRunner(c)
	for i, j := range jobsOf(t, source, strings.NewReplacer(`"warm"`, `"cold"`, "INOUT = 0", "KIND = [0, 1, 2, 3]").Replace(specText)) {
		adjust(i, &j.Timing)
		o := runner.Prepare(j)
		if o == nil {
			o = runner.Run()
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func TestADroppedConfigurationIsStillChecked(t *testing.T) {
	const source = `__device__ int runs[33];
__global__ void add(float* y, float* x, int) {
  const int i = threadIdx.x, earlier = runs[i]++;
  y[i] = KIND == 1 ? fmaxf(y[i], x[i] + 1) : x[i] + 1 + (KIND == 2) * earlier;
  if (KIND == 3 && earlier) x[i] = 0;
}`
	c := steady(5000)
	outcomes := runAll(t, c, source, func(_ int, timing *trial.Timing) { timing.Beat = 1000 })
	for kind, want := range []string{"", "", "right on the first launch, but not on later ones: y[0] is wrong", "the input x[0] was modified"} {
		o := outcomes[kind]
		if (o.Status == result.OK) != (kind == 0) || (o.Times != nil) != (kind == 0) || !strings.Contains(o.Message, want) {
			t.Errorf("kind %d is %s with %v: %s", kind, o.Status, o.Times, o.Message)
		}
	}
}

func TestAQueuedTrialMustBeatTheOneBefore(t *testing.T) {
	c := &card{cost: func(launch int) float64 { return map[bool]float64{true: 1000, false: 1200}[launch <= 11] }}
	outcomes := runAll(t, c, "#define INOUT (KIND < 0)\n"+kernel, func(i int, timing *trial.Timing) { timing.FollowsRival = i == 1 })
	if outcomes[0].Summary().Median != 1000 || !outcomes[1].Dropped || outcomes[2].Dropped {
		t.Errorf("the times are %v, %v and %v", outcomes[0].Times, outcomes[1].Times, outcomes[2].Times)
	}
}
