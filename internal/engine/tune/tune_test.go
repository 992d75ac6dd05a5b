package tune

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
	"kerf/internal/trial/timing"
)

func TestMain(m *testing.M) {
	compile.ServeIfWorker()
	executor.ServeIfWorker()
	kerftest.RunWithOwnCache(m)
}

// script stands in for a GPU. It gives configuration K a time in the sweep and another in a final, where 0 is a wrong result.
type script struct {
	sweep, final []float64
	turns        []int
	toBeat       []float64 // of each trial of the sweep
	latest       float64
	noise        float64 // that every second sample of a final has
}

func (s *script) Try(_ context.Context, j trial.Job, _ time.Duration) (*trial.Outcome, error) {
	k := int(binary.LittleEndian.Uint32(j.Launches[0].Args[0].Bytes))
	microseconds, samples := s.sweep[k], 6
	if j.Timing.Repeats > 0 {
		microseconds, samples, s.turns = s.final[k], j.Timing.Runs, append(s.turns, k)
	} else if j.Timing.FollowsRival && s.latest > 0 {
		s.toBeat = append(s.toBeat, min(cmp.Or(j.Timing.Beat, s.latest), s.latest))
	} else {
		s.toBeat = append(s.toBeat, j.Timing.Beat)
	}
	s.latest = microseconds
	if microseconds == 0 {
		return &trial.Outcome{Status: result.Wrong}, nil
	}
	times := slices.Repeat([]float64{microseconds}, samples)
	for i := 0; i < samples && j.Timing.Repeats > 0; i += 2 {
		times[i] += s.noise
	}
	return &trial.Outcome{Status: result.OK, Samples: timing.Samples{Times: times, Repeats: 1}}, nil
}

func (s *script) tune(t *testing.T, dir string) *result.Report {
	return tuneOn(t, s, len(s.sweep), dir, Search{})
}

var standIn = device.Info{Kind: device.KindCUDA, CC: 90, UUID: "card 0"}

func tuneOn(t *testing.T, on experiment.Executor, size int, dir string, search Search, others ...Card) *result.Report {
	t.Helper()
	report, err := attempt(t, standIn, on, size, dir, search, others...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func attempt(t *testing.T, card device.Info, on experiment.Executor, size int, dir string, search Search, others ...Card) (*result.Report, error) {
	t.Helper()
	return attemptSpec(t, card, on, fmt.Sprintf("params.K = 'range(%d)'", size), dir, search, others...)
}

// attemptSpec tunes a kernel that takes K, with these further lines in its spec.
func attemptSpec(t *testing.T, card device.Info, on experiment.Executor, lines, dir string, search Search, others ...Card) (*result.Report, error) {
	t.Helper()
	os.WriteFile(filepath.Join(dir, "k.cu"), []byte("__global__ void k(int) {}"), 0o666)
	parsed, err := tomlspec.Parse(workspace.Workspace{}, filepath.Join(dir, "k.toml"),
		"source = 'k.cu'\nlaunch = [{kernel = 'k', grid = 1, block = 1, args = ['K']}]\n"+lines)
	if err != nil {
		t.Fatal(err)
	}
	var pool compile.Pool
	defer pool.Close()
	compiler, _ := compile.New(workspace.Workspace{}, &pool, kerftest.Toolkit(t), compile.TargetOf(card), time.Minute)
	defer compiler.Close()
	request := experiment.Request{Spec: parsed, Out: filepath.Join(dir, "out.jsonl"), Timeout: time.Minute}
	backend := experiment.Backend{Device: card, Executor: on, Code: job.NewSources(compiler, job.NewToolbox(compiler))}
	return Run(t.Context(), experiment.New(backend, request, event.Ignore), Task{Search: search}, others...)
}

func TestVariantsShareAFinalButAreNotDroppedForEachOther(t *testing.T) {
	s := &script{sweep: []float64{10, 12, 90, 80, 10.1}, final: []float64{10.5, 12, 90, 80, 10}}
	report, err := attemptSpec(t, standIn, s, "variant = [{name = 'a', params.K = [0, 1]}, {name = 'b', params.K = [2, 3]}, {name = 'c', params.K = 4}]", t.TempDir(), Search{})
	if err != nil {
		t.Fatal(err)
	}
	var bests []string
	for _, r := range report.Best[0].Variants {
		bests = append(bests, r.Params.String())
	}
	if !slices.Equal(s.toBeat, []float64{0, 10, 0, 90, 0}) || !slices.Equal(bests, []string{"variant=c K=4", "variant=a K=0", "variant=b K=3"}) {
		t.Errorf("the times to beat were %v, and the variants' bests are %q", s.toBeat, bests)
	}
}

func TestTheFinalNamesTheWinner(t *testing.T) {
	for name, c := range map[string]struct {
		script
		want string
	}{
		"a lucky sweep":                   {script{sweep: []float64{98, 100, 150}, final: []float64{102, 100, 150}}, "K=1 []"},
		"a tie":                           {script{sweep: []float64{100, 101, 150}, final: []float64{100.3, 100, 150}}, "K=1 [K=0]"},
		"a leader that turns out wrong":   {script{sweep: []float64{50, 100, 150}, final: []float64{0, 100, 150}}, "K=1 []"},
		"a challenger outside the final":  {script{sweep: []float64{90, 91, 100}, final: []float64{120, 120, 101}}, "K=2 []"},
		"the fastest is wrong throughout": {script{sweep: []float64{0, 100}, final: []float64{0, 100}}, "K=1 []"},
	} {
		report := c.tune(t, t.TempDir())
		winner := report.Best[0]
		if got := fmt.Sprint(winner.Params, winner.Ties); got != c.want || !winner.Finalist || winner.Time.Samples < 15 || len(report.Results) != len(c.sweep) || winner.SpaceSize != len(c.sweep) {
			t.Errorf("%s: got %s from %+v, want %s", name, got, winner.Time, c.want)
		}
	}
}

type hungReference struct{ trials int }

func (h *hungReference) Try(context.Context, trial.Job, time.Duration) (*trial.Outcome, error) {
	h.trials++
	return &trial.Outcome{Status: result.Timeout, Unprepared: true}, nil
}

func TestAHungReferenceIsWaitedOutOnce(t *testing.T) {
	card := &hungReference{}
	if report := tuneOn(t, card, 5, t.TempDir(), Search{}); card.trials != 1 || len(report.Results) != 5 || report.Results[4].Status != result.Timeout {
		t.Errorf("%d trials gave %d results", card.trials, len(report.Results))
	}
}

func TestFinalistsTakeTurnsAndResumeWithoutAnother(t *testing.T) {
	dir, times := t.TempDir(), []float64{100, 101, 102, 150}
	steady := &script{sweep: times, final: times}
	steady.tune(t, t.TempDir())
	if want := []int{0, 1, 2, 1, 2, 0, 2, 0, 1}; !slices.Equal(steady.turns, want) {
		t.Errorf("steady times took the turns %v, want %v", steady.turns, want)
	}
	s := &script{sweep: times, final: times, noise: 5}
	s.tune(t, dir)
	if want := []int{0, 1, 2, 1, 2, 0, 2, 0, 1, 0, 1, 2, 1, 2, 0}; !slices.Equal(s.turns, want) {
		t.Errorf("the turns were %v, want %v", s.turns, want)
	}
	again := &script{sweep: make([]float64, 4), final: make([]float64, 4)}
	if report := again.tune(t, dir); again.turns != nil || report.Best[0].Params.String() != "K=0" {
		t.Errorf("resuming took the turns %v", again.turns)
	}
}
