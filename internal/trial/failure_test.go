package trial_test

import (
	"slices"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/device/transfer"
	"kerf/internal/result"
	"kerf/internal/spec/quickrun"
	"kerf/internal/trial"
)

// failing is a card on which one call fails. That call does nothing else, and all the others work.
type failing struct {
	*card
	link       device.Transferer
	cause      device.Cause
	at, calls  int    // the first is 1
	failedCall string // its name, once it has come
	// modules holds those without variables from one failing to the next, since loading them takes most of the test's time.
	modules map[string]device.Module
}

func (f *failing) call(name string, work func() error) error {
	f.calls++
	if f.calls != f.at {
		return work()
	}
	f.failedCall = name
	return device.Errorf(f.cause, "a planted failure of %s", name)
}

func returning[T any](f *failing, name string, work func() (T, error)) (value T, err error) {
	err = f.call(name, func() (err error) {
		value, err = work()
		return err
	})
	return value, err
}

func (f *failing) Alloc(n int64) (device.Ptr, error) {
	return returning(f, "Alloc", func() (device.Ptr, error) { return f.card.Alloc(n) })
}
func (f *failing) Free(p device.Ptr) error {
	return f.call("Free", func() error { return f.card.Free(p) })
}
func (f *failing) Write(p device.Ptr, data []byte) error {
	return f.call("Write", func() error { return f.card.Write(p, data) })
}
func (f *failing) Read(data []byte, p device.Ptr) error {
	return f.call("Read", func() error { return f.card.Read(data, p) })
}
func (f *failing) Copy(to, from device.Ptr, n int64) error {
	return f.call("Copy", func() error { return f.card.Copy(to, from, n) })
}
func (f *failing) Zero(p device.Ptr, n int64) error {
	return f.call("Zero", func() error { return f.card.Zero(p, n) })
}
func (f *failing) Sync() error { return f.call("Sync", f.card.Sync) }
func (f *failing) Launch(l *device.Launch) error {
	own := *l
	own.Kernel = l.Kernel.(failingKernel).Kernel
	return f.call("Launch", func() error { return f.card.Launch(&own) })
}
func (f *failing) Time(samples []device.Sample) (times []float64, total float64, err error) {
	err = f.call("Time", func() (err error) {
		times, total, err = f.card.Time(samples)
		return err
	})
	return times, total, err
}
func (f *failing) Record(queue func() error) (device.Graph, error) {
	g, err := returning(f, "Record", func() (device.Graph, error) { return f.card.Record(queue) })
	return failingGraph{g, f}, err
}
func (f *failing) Load(image []byte) (device.Module, error) {
	return returning(f, "Load", func() (_ device.Module, err error) {
		m := f.modules[string(image)]
		if m == nil || strings.Contains(string(image), "kept") {
			m, err = f.card.Load(image)
			f.modules[string(image)] = m
		}
		return failingModule{m, f}, err
	})
}

func (f *failing) BeginTransfers() error { return f.call("BeginTransfers", f.link.BeginTransfers) }
func (f *failing) AllocHost(kind device.HostKind, n int64) (device.HostBlock, error) {
	return returning(f, "AllocHost", func() (device.HostBlock, error) { return f.link.AllocHost(kind, n) })
}
func (f *failing) FreeHost(b device.HostBlock) error {
	return f.call("FreeHost", func() error { return f.link.FreeHost(b) })
}
func (f *failing) CopyIn(p device.Ptr, data []byte, async bool) error {
	return f.call("CopyIn", func() error { return f.link.CopyIn(p, data, async) })
}
func (f *failing) CopyOut(data []byte, p device.Ptr, async bool) error {
	return f.call("CopyOut", func() error { return f.link.CopyOut(data, p, async) })
}
func (f *failing) Prefetch(b device.HostBlock, p device.Ptr, n int64, toDevice bool) error {
	return f.call("Prefetch", func() error { return f.link.Prefetch(b, p, n, toDevice) })
}
func (f *failing) Pause() (func(), error) { return returning(f, "Pause", f.link.Pause) }

type failingGraph struct {
	device.Graph
	f *failing
}

func (g failingGraph) Replay() error { return g.f.call("Replay", g.Graph.Replay) }

type failingModule struct {
	device.Module
	f *failing
}

func (m failingModule) Kernel(name string) (device.Kernel, error) {
	k, err := returning(m.f, "Kernel", func() (device.Kernel, error) { return m.Module.Kernel(name) })
	return failingKernel{k, m.f}, err
}
func (m failingModule) Variable(name string) (p device.Ptr, bytes int64, err error) {
	err = m.f.call("Variable", func() (err error) {
		p, bytes, err = m.Module.Variable(name)
		return err
	})
	return p, bytes, err
}
func (m failingModule) ListVariables() ([]device.Variable, error) {
	return returning(m.f, "ListVariables", m.Module.ListVariables)
}
func (m failingModule) Unload() error { return m.f.call("Unload", m.Module.Unload) }

type failingKernel struct {
	device.Kernel
	f *failing
}

func (k failingKernel) BlocksPerSM(l *device.Launch) (int, error) {
	return returning(k.f, "BlocksPerSM", func() (int, error) { return k.Kernel.BlocksPerSM(l) })
}

// The spec uses every kind of buffer and launch, so that its trials make every kind of call.
const (
	everySource = `__device__ float kept[33];
__constant__ float gain[1];
__global__ void start(float* x) { x[threadIdx.x] += 1; }
__global__ void scale(float* y, float* z, const float* x, float* memo, int* count) {
  const int i = threadIdx.x;
  kept[i] = memo[i] = gain[0] * x[i];
  y[i] = memo[i];
  z[i] = kept[i] + count[0];
}
__global__ void reference(float* z, const float* x) { z[threadIdx.x] = 2 * x[threadIdx.x]; }`

	everySpec = `source = "k.cu"
[buffers]
g     = { type = "f32", size = 1, fill = 2, symbol = "gain" }
x     = { type = "f32", size = 33, fill = "uniform(1, 2)" }
y     = { type = "f32", size = 33, expect = "2 * x[i]", where = "i > 0" }
z     = { type = "f32", size = 33 }
memo  = { type = "f32", size = 33, role = "scratch" }
count = { type = "i32", size = 1 }
[[setup]]
kernel = "start"
grid = 1
block = 1
args = ["x"]
[[launch]]
zero = ["count"]
kernel = "scale"
grid = "min(1, blocks_per_sm)"
block = 33
args = ["y", "z", "x", "memo", "count"]
[[reference]]
kernel = "reference"
grid = 1
block = 33
args = ["z", "x"]
[timing]
warmup = 1
runs = 2`
)

func TestNoFailedCallGivesOKOrATime(t *testing.T) {
	t.Parallel()
	const cost = 5
	travelling := func(name string) func(*trial.Job) {
		strategies, _ := transfer.Select([]string{name})
		return func(j *trial.Job) { j.Exercise = trial.Transfer{Strategy: strategies[0], Runs: 1} }
	}
	scenarios := map[string]struct {
		updated bool
		adjust  func(*trial.Job)
	}{
		"warm": {false, func(j *trial.Job) { j.Timing.Warm, j.Timing.Repeats = true, 4 }},
		"cold": {true, func(*trial.Job) {}},
		"counted": {false, func(j *trial.Job) {
			j.Setup, j.Exercise = nil, trial.QuickRun{Routine: quickrun.Routine{Runs: 2, Flush: quickrun.FlushEveryRun}}
		}},
		"copied":   {false, travelling("CpPglAs")},
		"migrated": {false, travelling("UMhntAs")},
	}
	failed := map[string]int{}
	for name, scenario := range scenarios {
		text := everySpec
		if scenario.updated {
			text = strings.Replace(text, `where = "i > 0"`, "fill = 3", 1)
		}
		j := jobsOf(t, everySource, text)[0]
		scenario.adjust(j)
		emulator, modules := cpu.Open(), map[string]device.Module{}
		for at := 1; ; at++ {
			c := steady(cost)
			c.Device = emulator
			// After a refusal the worker goes on to its next trial, so half of the failures are of that kind.
			f := &failing{card: c, link: emulator.(device.Transferer), at: at, modules: modules, cause: []device.Cause{device.Broken, device.Refused}[at%2]}
			runner := trial.NewRunner(f)
			o := run(runner, j)
			if f.failedCall == "" {
				if o.Status != result.OK {
					t.Fatalf("%s: with no failure, %s: %s", name, o.Status, o.Message)
				}
				break
			}
			failed[f.failedCall]++
			if slices.ContainsFunc(o.Notes, func(note string) bool { return strings.Contains(note, "cannot be put in a graph") }) {
				// That is how the driver says that it cannot record a launch, and no failure. The same call now breaks.
				f.calls, f.cause = 0, device.Broken
				o = run(trial.NewRunner(f), j)
			}
			hasTime := o.Times != nil || o.Transfer != nil && o.Transfer.Phases != nil || o.Counted != nil
			if o.Status.Passed() || hasTime || !strings.Contains(o.Message, "a planted failure of "+f.failedCall) {
				t.Fatalf("%s: call %d, %s, failed; the trial gave %s %q, timed: %v", name, at, f.failedCall, o.Status, o.Message, hasTime)
			}
			if _, isTransfer := j.Exercise.(trial.Transfer); o.NeedsNewProcess() || isTransfer {
				continue
			}
			o = run(runner, j)
			if o.Status != result.OK || o.Counted == nil && !slices.Equal(o.Times, []float64{cost, cost}) {
				t.Fatalf("%s: after call %d, %s, failed, the next trial gave %s %q, %v", name, at, f.failedCall, o.Status, o.Message, o.Times)
			}
		}
	}
	t.Log(failed)
	for call := range strings.FieldsSeq("Alloc Free Write Read Copy Zero Sync Launch Time Record Replay Load Unload Kernel Variable ListVariables BlocksPerSM " +
		"BeginTransfers AllocHost FreeHost CopyIn CopyOut Prefetch Pause") {
		if failed[call] == 0 {
			t.Errorf("no trial called %s", call)
		}
	}
}
