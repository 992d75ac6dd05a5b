package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/device/transfer"
	"kerf/internal/result"
	"kerf/internal/testkit/kerftest"
)

const passSpec = `source = "pass.cu"
[buffers]
x = { type = "f32", size = 1024, fill = "uniform(0, 1)" }
y = { type = "f32", size = 1024, expect = "x[i]" }
[[launch]]
kernel = "pass"
grid = 1
block = 1024
args = ["y", "x"]
`

// standInCard gives kerf the driver in testdata/card.c, and leave to allocate its managed memory.
func standInCard(t *testing.T, options ...string) desk {
	if kerftest.WantGPU() {
		t.Skip("it lifts KERF_DENY, which has no place beside a real card")
	}
	t.Parallel()
	driver, err := os.ReadFile("testdata/card.c")
	if err != nil {
		t.Fatal(err)
	}
	d := withDriver(t, string(driver), 0, append(options, "-Wall", "-Werror", "-I"+filepath.Dir(kerftest.Toolkit(t).Header("cuda.h")))...)
	d.write("pass.cu", `extern "C" __global__ void pass(float* y, const float* x) { y[threadIdx.x] = x[threadIdx.x]; }`)
	d.write("pass.toml", passSpec)
	return d.with("KERF_DENY=", "CARD_LOG="+d.path("calls"))
}

// calls is what a strategy asks of the driver to begin, in each run, and to end.
type calls struct{ begin, run, end string }

// expectCalls wants the counted runs one straight after another, with no check kernel between them.
func (d desk) expectCalls(strategy string, want calls) {
	d.Helper()
	os.Remove(d.path("calls"))
	d.expect(0, `"status":"ok"`, "memory", "pass.toml", "-device=2", "-kernel-iterations=3", "--strategy", strategy, "--json")
	text, _ := os.ReadFile(d.path("calls"))
	log := strings.ReplaceAll(string(text), "\n", "; ")
	beginning := strings.Index(log, want.begin)
	if beginning < 0 || !strings.Contains(log[beginning:], strings.Repeat("wait; "+want.run+"; ", 3)) || !strings.HasSuffix(log, "wait; "+want.end) {
		d.Errorf("%s: want %+v in:\n%s", strategy, want, text)
	}
	for _, never := range []string{"another stream", "does not wait", "wait, held", "tool on m", "from m", "to m"} {
		if strings.Contains(log, never) {
			d.Errorf("%s: %q in:\n%s", strategy, never, text)
		}
	}
}

// A shared buffer of 4,096 bytes lies between two guards of 16,384.
const (
	allocateManaged = "allocate 36864 managed, attached to global; allocate 36864 managed, attached to global"
	launchManaged   = "launch on managed0+16384 and managed1+16384"
	freeManaged     = "free managed0+0; free managed1+0; "
)

// expectHints checks the three managed strategies, given how this card is told to move each buffer.
func (d desk) expectHints(begin string, toDevice, toHost [2]string) {
	d.Helper()
	waited := []string{toDevice[0], toDevice[1], "wait", launchManaged, "wait", toHost[0], toHost[1], "wait"}
	d.expectCalls("UMhint", calls{begin, strings.Join(waited, "; "), freeManaged})
	held := strings.Join([]string{toDevice[0], toDevice[1], launchManaged, toHost[0], toHost[1]}, ", held; ")
	d.expectCalls("UMhntAs", calls{begin, "close the gate; " + held + ", held; wait", freeManaged})
	d.expectCalls("UMeasy", calls{allocateManaged, launchManaged + "; wait", freeManaged})
}

func TestManagedMemoryOnAStandIn(t *testing.T) {
	for driver, options := range map[string][]string{"CUDA 13": nil, "CUDA 12.0": {"-DOLD"}} {
		t.Run(driver, func(t *testing.T) {
			d := standInCard(t, options...)
			d.expectHints("allocate 36864 managed, attached to global; prefetch 36864 at managed0+0 to host; wait; "+
				"allocate 36864 managed, attached to global; prefetch 36864 at managed1+0 to host; wait",
				[2]string{"prefetch 4096 at managed0+16384 to device 2", "prefetch 4096 at managed1+16384 to device 2"},
				[2]string{"prefetch 4096 at managed0+16384 to host", "prefetch 4096 at managed1+16384 to host"})
			d.with("LACKS=concurrent").expectHints(strings.ReplaceAll(allocateManaged, "global", "host"),
				[2]string{"attach managed0+0 to global", "attach managed1+0 to global"},
				[2]string{"attach managed0+0 to host", "attach managed1+0 to host"})
		})
	}
}

func TestCopiesOnAStandIn(t *testing.T) {
	d := standInCard(t)
	const pin, unpin = "allocate 4096 pinned; allocate 4096 pinned", "free pinned; free pinned; "
	for strategy, want := range map[string]calls{
		"0Copy":   {"allocate 36864 mapped; allocate 36864 mapped", "launch on mapped0+16384 and mapped1+16384; wait", "free mapped0+0; free mapped1+0; "},
		"MemCopy": {"", "copy 4096 from pageable to device; launch on device and device; wait; copy 4096 from device to pageable", ""},
		"CpAsync": {"", "queue 4096 from pageable to device; launch on device and device; queue 4096 from device to pageable; wait", ""},
		"CpHpglk": {pin, "copy 4096 from pinned to device; launch on device and device; wait; copy 4096 from device to pinned", unpin},
		"CpPglAs": {pin, "queue 4096 from pinned to device; launch on device and device; queue 4096 from device to pinned; wait", unpin},
	} {
		d.expectCalls(strategy, want)
	}
}

func TestUnavailableOnAStandIn(t *testing.T) {
	d := standInCard(t)
	managed := []string{"UMhint", "UMhntAs", "UMeasy"}
	for _, c := range []struct {
		setting, reason string
		unavailable     []string
		allocations     int // of managed memory
	}{
		{"KERF_DENY=managed", "KERF_DENY denies managed", managed, 0},
		{"LACKS=managed", "Stand-in 0 has no managed memory", managed, 0},
		{"FREE=36863", "at least 36 KiB of managed memory, and Stand-in 0 has 36 KiB free", managed, 0},
		{"FREE=73727", "at least 72 KiB of managed memory", managed, 3}, // each would fit alone
		{"FREE=73728", "", nil, 6},
		{"LACKS=mapped", "cannot map the host's memory", []string{"0Copy"}, 6},
		{"LACKS=pinned", "the driver does not give", []string{"0Copy", "CpHpglk", "CpPglAs"}, 6},
	} {
		os.Remove(d.path("calls"))
		report, status := kerf(t, d.with(c.setting).variables, "memory", d.path("pass.toml"))
		for _, r := range report.Results {
			if slices.Contains(c.unavailable, r.Strategy) {
				if r.Status != result.Unavailable || !strings.Contains(r.Message, c.reason) || r.Time != nil || r.Phases != nil {
					t.Errorf("%s: %s is %s: %s", c.setting, r.Strategy, r.Status, r.Message)
				}
			} else if r.Status != result.OK || r.Time.Samples != 20 || *r.Time != r.Phases.Overall.Time {
				t.Errorf("%s: %s is %s: %s", c.setting, r.Strategy, r.Status, r.Message)
			}
		}
		log, _ := os.ReadFile(d.path("calls"))
		made, freed := strings.Count(string(log), "managed, attached"), strings.Count(string(log), "free managed")
		if status != 0 || len(report.Results) != 8 || len(report.Best) != 1 || report.Advice == "" || made != c.allocations || freed != made {
			t.Errorf("%s: exit %d, %d results, %d winners; %d managed allocations, %d freed", c.setting, status, len(report.Results), len(report.Best), made, freed)
		}
	}
}

func TestMemoryOutputOnAStandIn(t *testing.T) {
	d := standInCard(t)
	report, _ := kerf(t, d.variables, "memory", d.path("pass.toml"), "--out", d.path("out.jsonl"))
	// Neither a strategy that is not asked for nor one that is now denied loses its line.
	d.with("KERF_DENY=managed").expect(3, "no strategy that was asked for can run here", "memory", "pass.toml", "--strategy=UMeasy", "--out", "out.jsonl")
	file, err := result.Read(workspace.Workspace{}, d.path("out.jsonl"))
	if err != nil || file.Command != "memory" || !reflect.DeepEqual(file.Results, report.Results) {
		t.Errorf("the file does not hold what --json printed: %v", err)
	}

	text := d.expect(0, "overall, in GB/s", "memory", "pass.toml", "-reportAsBandwidth", "-print-launch-transfer-results", "-print-std-deviation", "-verbose", "-kernel-iterations", "2")
	for _, table := range []string{"the median", "standard deviation", "each run"} {
		if strings.Count(text, table) != 7 {
			t.Errorf("want seven tables of %s in:\n%s", table, text)
		}
	}
	d.expect(0, "MemCopy had time for only", "memory", "pass.toml", "--strategy=MemCopy", "-kernel-iterations=100000", "--timeout=1s")
}

func TestAllEightOnTheEmulator(t *testing.T) {
	if kerftest.WantGPU() {
		t.Skip("it lifts KERF_DENY, which has no place beside a real card")
	}
	t.Parallel()
	d := newDesk(t).with("KERF_DENY=")
	// The built-in product; files; a symbol and a mask; an output that is zeroed; one that is an input too.
	for _, example := range []string{"", "softmax", "stencil", "splitk --set k=64", "spmv --set per_row=4"} {
		args := []string{"memory", "--device", "cpu"}
		if example != "" {
			args = append(args, strings.Fields("../../examples/"+example)...)
		}
		report, status := kerf(t, d.variables, args...)
		for i, r := range report.Results {
			if r.Strategy != transfer.Names()[i%8] || r.Status != result.OK || r.MaxError == nil || r.Time != nil || r.Phases != nil || len(r.Notes) > 0 {
				t.Errorf("%s: %+v by %+v", example, r, r.Transfer)
			}
		}
		if status != 0 || len(report.Results)%8 != 0 || len(report.Best) != 0 || report.Advice != "" {
			t.Errorf("%s: exit %d, %+v", example, status, report)
		}
	}
}
