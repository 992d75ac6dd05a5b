package trial_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/result"
	"kerf/internal/spec/tomlspec"
	"kerf/internal/testkit/kerftest"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

func TestMain(m *testing.M) {
	compile.ServeIfWorker()
	debug.SetGCPercent(1000) // thousands of small trials would otherwise spend a third of their time collecting
	kerftest.RunWithOwnCache(m)
}

// card stands in for a GPU. The emulator does its work, but like a GPU it sees
// no stray access; and its clock is a model, in which the kernel under test
// costs what the test says.
type card struct {
	device.Device
	cost func(launch int) float64

	launches  int
	clock     float64
	log       []string // what the latest sample did
	recording *[]func() error
}

const (
	sampleOverhead = 2.0
	idleCost       = 0.5
	queuedCost     = 1.0 // for a sample that has another waiting behind it
	testedBlock    = 33  // tells the kernel under test from kerf's own
)

func (c *card) Label(string, device.Ptr, int64) {}
func (c *card) QueuedAhead() bool               { return true }
func (c *card) VaryStart()                      {}
func (c *card) Boost() device.Boost             { return device.Boost{} }
func (c *card) Disturbances() []string          { return nil }

func (c *card) Info() device.Info {
	info := c.Device.Info()
	info.L2Bytes = 4096
	return info
}

func (c *card) Copy(dst, src device.Ptr, bytes int64) error {
	c.log = append(c.log, "copy")
	return c.Device.Copy(dst, src, bytes)
}

func (c *card) Launch(l *device.Launch) error {
	if c.recording != nil {
		*c.recording = append(*c.recording, func() error { return c.Launch(l) })
		return nil
	}
	var err error
	if len(l.Args) > 0 { // the empty kernel, of which there are hundreds, needs no emulator
		err = c.Device.Launch(l)
	}
	if l.Block[0] == testedBlock {
		c.launches++
		c.clock, c.log = c.clock+c.cost(c.launches), append(c.log, "kernel")
	} else {
		c.clock, c.log = c.clock+idleCost, append(c.log, "tool")
	}
	return err
}

type graph []func() error

func (g graph) Destroy() {}

func (g graph) Replay() (err error) {
	for i := 0; i < len(g) && err == nil; i++ {
		err = g[i]()
	}
	return err
}

func (c *card) Record(queue func() error) (device.Graph, error) {
	var steps []func() error
	c.recording = &steps
	err := queue()
	c.recording = nil
	return graph(steps), err
}

func (c *card) Time(samples []device.Sample) (times []float64, total float64, err error) {
	for i, s := range samples {
		c.log = nil
		if s.Before != nil {
			err = s.Before()
		}
		c.clock, c.log = 0, append(c.log, "[")
		if err == nil {
			err = s.Timed()
		}
		if err != nil {
			return nil, 0, err
		}
		if slices.Contains(c.log, "kernel") && i+1 < len(samples) {
			c.clock += queuedCost
		}
		times, c.log = append(times, c.clock+sampleOverhead), append(c.log, "]")
		total += c.clock + sampleOverhead + result.FineStep
	}
	return times, total, err
}

const kernel = `__global__ void add(float* y, const float* x, int stray) {
  y[threadIdx.x] = x[threadIdx.x] + (INOUT ? y[threadIdx.x] : 1);
  if (stray && threadIdx.x == 0) y[stray] = x[stray];
}`

const specText = `source = "k.cu"
[params]
INOUT = 0
STRAY = 0
[buffers]
x = { type = "f32", size = 33, fill = "uniform(0, 1)" }
y = { type = "f32", size = 33, expect = "x[i] + 1" }
[[launch]]
kernel = "add"
grid = 1
block = 33
args = ["y", "x", "STRAY"]
[timing]
cache = "warm"
`

func try(t *testing.T, c *card, adjust func(*trial.Timing), edits ...string) *trial.Outcome {
	t.Helper()
	c.Device = cpu.Open()
	return tryOn(t, c, func(j *trial.Job) { adjust(&j.Timing) }, edits...)
}

// tryOn runs specText, with pairs of old and new text replaced.
func tryOn(t *testing.T, c device.Device, adjust func(*trial.Job), edits ...string) (outcome *trial.Outcome) {
	t.Helper()
	runner := trial.NewRunner(c)
	for _, j := range jobsOf(t, kernel, strings.NewReplacer(edits...).Replace(specText)) {
		adjust(j)
		if runner.Prepare(j) != nil {
			t.Fatal("the data could not be made")
		}
		outcome = runner.Run()
	}
	return outcome
}

// jobsOf compiles each configuration of a spec, whose source is k.cu, for the emulator.
func jobsOf(t *testing.T, source, specText string) (jobs []*trial.Job) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, info := t.TempDir(), cpu.Describe(cpu.DefaultCC)
	must(os.WriteFile(filepath.Join(dir, "k.cu"), []byte(source), 0o666))
	s, err := tomlspec.Parse(workspace.Workspace{}, filepath.Join(dir, "k.toml"), specText)
	must(err)
	var pool compile.Pool
	defer pool.Close()
	compiler, err := compile.New(workspace.Workspace{}, &pool, kerftest.Toolkit(t), compile.TargetOf(info), time.Minute)
	must(err)
	defer compiler.Close()
	configurations, err := s.Space(info, nil, nil)
	must(err)
	builder := &job.Builder{Code: job.NewSources(compiler, job.NewToolbox(compiler)), Convention: job.Declared{}}
	for params := range configurations.All(t.Context()) {
		plan, err := s.Plan(info, nil, params)
		must(err)
		pending, err := builder.NewJob(plan)
		must(err)
		builder.Submit([]*job.Pending{pending})
		j, _, err := pending.Wait(t.Context())
		must(err)
		jobs = append(jobs, j)
	}
	return jobs
}

func run(runner *trial.Runner, j *trial.Job) *trial.Outcome {
	if failed := runner.Prepare(j); failed != nil {
		return failed
	}
	return runner.Run()
}

func steady(microseconds float64) *card {
	return &card{cost: func(int) float64 { return microseconds }}
}

func asPlanned(*trial.Timing) {}

func TestGuardZonesCatchStrayWrites(t *testing.T) {
	for strays, want := range map[string]string{
		"33":      "y[33] was written, past the end of y (1 element): got NaN, expected no write",
		"-1":      "y[-1] was written, before the start of y (1 element): got NaN, expected no write",
		"4128":    "y[4128] was written, past the end of y (1 element): got NaN, expected no write",
		"[33, 0]": "", // the next configuration finds the guard whole
	} {
		c := steady(100)
		o := try(t, c, asPlanned, "STRAY = 0", "STRAY = "+strays)
		if wrong := want != ""; o.Message != want || (o.Status == result.Wrong) != wrong || wrong && (o.Times != nil || c.launches != 1) {
			t.Errorf("%s: %s %q after %d launches, with times %v", strays, o.Status, o.Message, c.launches, o.Times)
		}
	}
}

// One read holds the results of only a few buffers.
func TestAStrayWriteShowsAmongManyBuffers(t *testing.T) {
	for _, before := range []int{0, 6, 7, 19} {
		others := make([]string, 20)
		for i := range others {
			others[i] = fmt.Sprintf("b%d = { type = 'f32', size = 8, fill = 1 }\n", i)
		}
		edits := []string{"[buffers]\n", "[buffers]\n" + strings.Join(others[:before], ""), "[[launch]]", strings.Join(others[before:], "") + "[[launch]]"}
		if o := try(t, steady(100), asPlanned, edits...); o.Status != result.OK {
			t.Errorf("after %d other buffers: %s %q", before, o.Status, o.Message)
		}
		o := try(t, steady(100), asPlanned, append(edits, "STRAY = 0", "STRAY = 33")...)
		if o.Message != "y[33] was written, past the end of y (1 element): got NaN, expected no write" {
			t.Errorf("after %d other buffers: %s %q", before, o.Status, o.Message)
		}
	}
}

func TestTimeIsTheKernelsAloneOrInAGraph(t *testing.T) {
	for cost, repeats := range map[float64]int{1: 16, 5: 16, 20: 4, 100: 1} {
		o := try(t, steady(cost), asPlanned)
		if got := result.Summarize(o.Times, o.Repeats); got.Median != cost || got.Repeats != repeats || got.Samples != 6 {
			t.Errorf("a kernel of %v µs: got %+v", cost, got)
		}
	}
}

func TestAColdTimeIsTheKernelsAlone(t *testing.T) {
	for _, counts := range []string{"", "runs = 9"} {
		o := try(t, steady(3), func(timing *trial.Timing) { timing.Careful = true }, `"warm"`, "'cold'\n"+counts)
		if len(o.Times) < 9 || slices.Min(o.Times) != 3 || slices.Max(o.Times) != 3 {
			t.Errorf("with %q, a kernel of 3 µs reads %v", counts, o.Times)
		}
	}
}

func TestRestoreAndFlushComeBeforeEachSample(t *testing.T) {
	c := steady(1)
	var logs []string
	c.cost = func(launch int) float64 {
		if launch == 5 || launch == 6 {
			logs = append(logs, strings.Join(c.log, " "))
		}
		return 1
	}
	o := try(t, c, asPlanned, "INOUT = 0", "INOUT = 1", "size = 33, expect", "size = 33, fill = 1, expect", "warm", "cold")
	// Every second sample has an empty launch too.
	slices.Sort(logs)
	if !slices.Equal(logs, []string{"copy tool [", "tool copy tool ["}) || o.Status != result.OK || o.Repeats != 1 {
		t.Errorf("two samples began with %q; %s %s, in samples of %d", logs, o.Status, o.Message, o.Repeats)
	}
}

func TestWarmupLastsWhileTimesDrift(t *testing.T) {
	c := &card{cost: func(launch int) float64 { return max(1000, 1600-50*float64(launch)) }}
	o := try(t, c, func(timing *trial.Timing) { timing.Careful = true })
	if got := result.Summarize(o.Times, 1); got.Median != 1000 || got.High != 1000 || slices.Max(o.Times) > 1050 || o.Notes != nil {
		t.Errorf("got %+v of %v, %q", got, o.Times, o.Notes)
	}
}

func TestNoiseGetsMoreSamplesAndANote(t *testing.T) {
	c := &card{cost: func(launch int) float64 { return float64(1000 + launch%2*500) }}
	o := try(t, c, func(timing *trial.Timing) { timing.Careful = true })
	if len(o.Times) <= 30 || len(o.Notes) != 1 {
		t.Errorf("%d samples, %q", len(o.Times), o.Notes)
	}
}

func TestOnlyTheHopelessAreDropped(t *testing.T) {
	for cost, dropped := range map[float64]bool{140: false, 200: true} {
		o := try(t, steady(cost), func(timing *trial.Timing) { timing.Beat = 100 })
		if o.Dropped != dropped || (len(o.Times) <= 3) != dropped || o.Status != result.OK {
			t.Errorf("%v µs against 100: dropped %v after %d samples", cost, o.Dropped, len(o.Times))
		}
	}
	hiccup := &card{cost: func(launch int) float64 { return map[bool]float64{true: 900, false: 90}[launch == 2] }}
	if try(t, hiccup, func(timing *trial.Timing) { timing.Beat = 100 }).Dropped {
		t.Error("one slow sample dropped the fastest configuration")
	}
}

func TestFixedCountsAreKept(t *testing.T) {
	c := steady(1)
	// One launch is checked before the timed ones, and three after.
	if o := try(t, c, asPlanned, `"warm"`, "\"cold\"\nwarmup = 3\nruns = 7"); len(o.Times) != 7 || c.launches != 1+3+7+3 {
		t.Errorf("%d samples of %d launches", len(o.Times), c.launches)
	}
}
