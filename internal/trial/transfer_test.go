package trial_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/device/transfer"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// lossy is an emulator that leaves out one step of one run.
type lossy struct {
	device.Device
	device.Transferer
	step      string
	run, seen int // the first is 1
	// meddle, if set, changes the host's shared blocks after a launch, which is then not left out.
	meddle func(blocks []device.HostBlock)
	blocks []device.HostBlock
}

func (l *lossy) skips(step string) bool {
	if step == l.step {
		l.seen++
	}
	return step == l.step && l.seen == l.run
}

func (l *lossy) CopyIn(dst device.Ptr, src []byte, async bool) error {
	if l.skips("in") {
		return nil
	}
	return l.Transferer.CopyIn(dst, src, async)
}

func (l *lossy) CopyOut(dst []byte, src device.Ptr, async bool) error {
	if l.skips("out") {
		return nil
	}
	return l.Transferer.CopyOut(dst, src, async)
}

func (l *lossy) AllocHost(kind device.HostKind, bytes int64) (device.HostBlock, error) {
	block, err := l.Transferer.AllocHost(kind, bytes)
	l.blocks = append(l.blocks, block)
	return block, err
}

// Launch counts only once the host has its memory, which is when the runs begin.
func (l *lossy) Launch(launch *device.Launch) error {
	if launch.Block[0] != testedBlock || l.blocks == nil || !l.skips("launch") {
		return l.Device.Launch(launch)
	} else if l.meddle == nil {
		return nil
	}
	defer l.meddle(l.blocks)
	return l.Device.Launch(launch)
}

func (l *lossy) travel(t *testing.T, name string, edits ...string) *trial.Outcome {
	t.Helper()
	strategy, err := transfer.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	l.Device = cpu.Open()
	l.Transferer = l.Device.(device.Transferer)
	return tryOn(t, l, func(j *trial.Job) { j.Exercise = trial.Transfer{Strategy: strategy, Runs: 4} }, edits...)
}

func TestAStaleOutputFails(t *testing.T) {
	t.Parallel()
	zeros := filepath.Join(t.TempDir(), "zeros")
	if err := os.WriteFile(zeros, make([]byte, 4*testedBlock), 0o666); err != nil {
		t.Fatal(err)
	}
	const random, answer = `fill = "uniform(0, 1)"`, `, expect = "x[i] + 1"`
	const stale, unwritten = "it is still the output of the run before", "y[0] was never written"
	fixed := []string{random, `file = "` + zeros + `"`}
	for _, c := range []struct {
		strategy, step string
		run            int
		edits          []string
		want           string
	}{
		{"MemCopy", "out", 1, nil, "in a run to warm up: " + unwritten},
		{"MemCopy", "out", 4, nil, stale},
		{"CpAsync", "out", 5, nil, "in run 3: y[0] is wrong"},
		{"CpHpglk", "out", 7, nil, "in a last run: " + unwritten},
		{"CpPglAs", "in", 4, nil, stale},
		{"CpPglAs", "in", 1, []string{random, "fill = 3"}, "y[0] is wrong"},
		{"0Copy", "launch", 4, nil, stale},
		{"UMhntAs", "launch", 4, nil, stale},
		{"CpHpglk", "out", 3, fixed, "in run 2: " + unwritten},
		{"CpHpglk", "launch", 3, fixed, "in run 2: " + unwritten},
		{"UMeasy", "launch", 3, fixed, "in run 2: " + unwritten},
		// Both sets of inputs have the same answer, as far as the tolerance can tell.
		{"MemCopy", "out", 4, []string{answer, answer + ", atol = 1"}, "in run 2: " + unwritten},
		{"MemCopy", "out", 4, []string{answer, answer + `, where = "x[i] >= 0"`}, "in run 2: " + unwritten},
		{"MemCopy", "out", 4, []string{"INOUT = 0", "INOUT = 1", answer, ", fill = 1" + answer}, "in run 2: y[0] is wrong"},
		{"MemCopy", "out", 3, []string{answer, ""}, "in run 2: nothing that the launches wrote to y has reached the host"},
	} {
		o := (&lossy{step: c.step, run: c.run}).travel(t, c.strategy, c.edits...)
		if o.Status != result.Wrong || !strings.Contains(o.Message, c.want) {
			t.Errorf("%+v: %s: %s", c, o.Status, o.Message)
		}
		if c.edits == nil {
			continue
		}
		if o := new(lossy).travel(t, c.strategy, c.edits...); !o.Status.Passed() {
			t.Errorf("%+v, with no step left out: %s: %s", c, o.Status, o.Message)
		}
	}
}

func TestSharedMemoryHasGuardsAndInputsStayUnchanged(t *testing.T) {
	t.Parallel()
	const guard, size, lastRun = 16 << 10, 4 * testedBlock, 7
	for _, c := range []struct {
		block, at, run int
		want           string
	}{
		{1, guard + size, 3, "y[33] was written, past the end of y"},
		{0, guard - 1, 3, "x[-1] was written, before the start of x"},
		{0, guard + 4, lastRun, "the input x[1] was modified"},
	} {
		l := &lossy{step: "launch", run: c.run, meddle: func(blocks []device.HostBlock) { blocks[c.block].Bytes[c.at]++ }}
		if o := l.travel(t, "0Copy"); o.Status != result.Wrong || !strings.Contains(o.Message, c.want) {
			t.Errorf("%+v: %s: %s", c, o.Status, o.Message)
		}
	}
}
