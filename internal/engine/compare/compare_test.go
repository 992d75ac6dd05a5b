package compare

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/tomlspec"
	"kerf/internal/testkit/kerftest"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
	"kerf/internal/trial/timing"
)

func TestMain(m *testing.M) {
	compile.ServeIfWorker()
	kerftest.RunWithOwnCache(m)
}

var standIn = device.Info{Kind: device.KindCUDA, CC: 90}

// drifting stands in for a card whose clock sinks and jumps, and which is now and then disturbed. A kernel's argument is its time.
type drifting struct {
	*rand.Rand
	slowness float64
	wrongAt  int // the trial that fails, counted down
}

func (d *drifting) Try(_ context.Context, j trial.Job, _ time.Duration) (*trial.Outcome, error) {
	d.wrongAt--
	if d.wrongAt == 0 {
		return &trial.Outcome{Status: result.Wrong, Message: "late"}, nil
	}
	d.slowness *= 1.003
	if d.IntN(20) == 0 {
		d.slowness *= 1.1
	}
	o := &trial.Outcome{Status: result.OK, Samples: timing.Samples{Repeats: 1}}
	for range max(j.Timing.Runs, 6) {
		t := float64(binary.LittleEndian.Uint32(j.Launches[0].Args[0].Bytes)) * d.slowness * (1 + 0.005*d.NormFloat64())
		if d.IntN(15) == 0 {
			t *= 2
		}
		o.Times = append(o.Times, t)
	}
	return o, nil
}

func TestCompareSeesTwoPercentThroughDrift(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "k.cu"), []byte("__global__ void k(int) {}"), 0o666)
	var pool compile.Pool
	defer pool.Close()
	compiler, _ := compile.New(workspace.Workspace{}, &pool, kerftest.Toolkit(t), compile.TargetOf(standIn), time.Minute)
	defer compiler.Close()
	toolbox := job.NewToolbox(compiler)
	compare := func(microseconds string, card *drifting) *result.Comparison {
		var sides [2]*experiment.Experiment
		for i, given := range []string{"100", microseconds} {
			parsed, err := tomlspec.Parse(workspace.Workspace{}, filepath.Join(dir, "k.toml"), "source = 'k.cu'\ntiming.runs = 2\nlaunch = [{kernel = 'k', grid = 1, block = 1, args = ["+given+"]}]")
			if err != nil {
				t.Fatal(err)
			}
			sides[i] = experiment.New(experiment.Backend{Device: standIn, Executor: card, Code: job.NewSources(compiler, toolbox)}, experiment.Request{Spec: parsed}, event.Ignore)
		}
		report, err := Kernels(t.Context(), sides[0], sides[1])
		if err != nil {
			t.Fatal(err)
		}
		return report.Comparisons[0]
	}
	for microseconds, want := range map[string]result.Verdict{"100": result.NoDifference, "102": result.Slower, "98": result.Faster} {
		for seed := range uint64(20) {
			c := compare(microseconds, &drifting{Rand: rand.New(rand.NewPCG(seed, 1)), slowness: 1})
			if c.Verdict != want {
				t.Errorf("100 against %s, seed %d: %s, %+v", microseconds, seed, c.Verdict, c.Ratio)
			} else if c.B.Against == nil || c.B.Against.Ratio != *c.Ratio {
				t.Errorf("side B keeps %+v of the ratio %+v", c.B.Against, c.Ratio)
			}
		}
	}
	if c := compare("90", &drifting{Rand: rand.New(rand.NewPCG(0, 0)), slowness: 1, wrongAt: 7}); c.Ratio != nil || c.B.Status != result.Wrong || c.B.Time != nil {
		t.Errorf("a side that goes wrong in its turn gave %+v and %+v", c.Ratio, c.B)
	}
}

func TestAPatternInTheCardsReadingsFavoursNeitherSide(t *testing.T) {
	for period := 2; period <= 16; period++ {
		for start := range period {
			for gap, want := range map[float64]result.Verdict{1: result.NoDifference, 1.05: result.Slower} {
				turns := start
				ratio, _ := InTurns(func(side, _ int) (*result.Time, error) {
					turns++
					microseconds := []float64{6, 6 * gap}[side] + 0.06*math.Sin(2*math.Pi*(float64(turns)+0.3)/float64(period))
					return &result.Time{Median: microseconds, Samples: 70, Repeats: 64, Step: result.CoarseStep / 64}, nil
				})
				var c result.Comparison
				if c.Judge(*ratio); c.Verdict != want {
					t.Errorf("a ratio of %g, with a pattern of %d turns from turn %d: %s, %+v", gap, period, start, c.Verdict, *ratio)
				}
			}
		}
	}
}

func TestARatioIsNoSurerThanOneSampleResolves(t *testing.T) {
	// In a graph of 64 runs, a gap of 0.06 µs is one of 4 µs.
	for repeats, want := range map[int]result.Verdict{1: result.NoDifference, 64: result.Slower} {
		ratio, _ := InTurns(func(side, _ int) (*result.Time, error) {
			return &result.Time{Median: []float64{6, 6.06}[side], Samples: 14, Repeats: repeats, Step: result.FineStep / float64(repeats)}, nil
		})
		var c result.Comparison
		if c.Judge(*ratio); c.Verdict != want || ratio.Width() > 0.02 {
			t.Errorf("in samples of %d: %s, %+v", repeats, c.Verdict, *ratio)
		}
	}
}
