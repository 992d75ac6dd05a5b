package report

import (
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/result"
)

func placeAt(file string, line int) result.Place { return result.Place{File: file, Line: line} }

// timedLaunch is far from its ceiling.
func timedLaunch() *result.Launch {
	l := &result.Launch{
		Kernel: "k", Grid: device.Dim3{64, 1, 1}, Block: device.Dim3{256, 1, 1}, Time: &result.Time{Median: 93.1},
		BlocksPerSM: 8, Occupancy: 1, OccupancyLimit: "threads", Waves: 2, Counts: &result.Counts{ActiveLanes: 32},
		Roofline: result.Roofline{Bytes: 1 << 20, GBps: 11, Ceiling: "DRAM", CeilingShare: 0.1, Bound: result.MemoryBound, BestTime: 9.314},
		Units:    []result.Unit{{Name: "L1 and shared", Busy: 0.92}, {Name: "DRAM", Busy: 0.1}, {Name: "f32", Busy: 0.009}},
	}
	l.Registers = 24
	return l
}

func diagnosisText(t Text, d result.Diagnosis) string {
	var out strings.Builder
	t.To = &out
	t.Diagnosis(&result.Result{Diagnosis: &d})
	return out.String()
}

func TestDiagnosis(t *testing.T) {
	l := timedLaunch()
	l.Units[0].Lines = []result.Load{{Place: placeAt("k.cu", 8), Share: 0.6}, {Place: placeAt("k.cu", 6), Share: 0.2}, {Place: placeAt("a.cuh", 3), Share: 0.15}, {Place: placeAt("k.cu", 9), Share: 0.05}}
	got := diagnosisText(Text{}, result.Diagnosis{
		Launches: []*result.Launch{l},
		Findings: []result.Finding{
			{Kind: result.Uncoalesced, Place: placeAt("k.cu", 8), OtherLines: []result.Place{placeAt("k.cu", 12), placeAt("k.cu", 15)}, Code: "y[i] = x[j];", Message: "evidence", Fix: "a fix",
				Speedup: new(5.413), Measured: true, Experiment: &result.Experiment{Change: "the addresses coalesced", Before: 93.1, After: 17.2}},
			{Kind: result.LowReuse, Place: placeAt("k.cu", 6), Message: "evidence", Fix: "a fix", Speedup: new(1.52), WhyEstimated: "the loads feed a branch"},
		},
		Cleared: []result.Finding{
			{Kind: result.BankConflict, Place: placeAt("k.cu", 9), OtherLines: []result.Place{placeAt("k.cu", 10), placeAt("k.cu", 11)}, Message: "evidence",
				Speedup: new(1.01), Measured: true, WhyCleared: "it is no faster without"},
			{Kind: result.SmallGrid, Place: placeAt("k.cu", 2), Message: "evidence; but the reason of an older file"},
		},
	})
	const want = `
k<<<64, 256>>>: 93.10 µs, bound by memory
  24 registers, no spills, no shared memory; 8 blocks per SM, 100% occupancy, limited by threads; waves: 2
  32 active lanes; 1 MiB, 0 FLOP per byte; 11 GB/s, 0 GFLOP/s
  busy: L1 and shared 92%, DRAM 10%
  load on L1 and shared: k.cu:8 (60%), line 6 (20%), a.cuh:3 (15%)
  k.cu:8: uncoalesced, worth 5.41× (measured); also lines 12, 15
    | y[i] = x[j];
    evidence
    experiment: with the addresses coalesced it takes 17.2 µs in place of 93.1
    fix: a fix
  k.cu:6: low_reuse, worth about 1.5× (an estimate)
    evidence
    only an estimate: the loads feed a branch
    fix: a fix
  cleared: bank_conflict at k.cu:9 and 2 more lines, worth 1.01× (measured): it is no faster without
  cleared: small_grid at k.cu:2: evidence; but the reason of an older file
  it runs at 10% of the DRAM ceiling, and its bytes and arithmetic allow 9.31 µs
`
	if got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

func TestNoFindingsSaysWhereTheTimeGoes(t *testing.T) {
	const far = "no findings: it runs at 10% of the DRAM ceiling, and its bytes and arithmetic allow 9.31 µs; "
	for want, change := range map[string]func(*result.Launch){
		far + "the busiest unit is L1 and shared, at 92%":           func(*result.Launch) {},
		far + "the warps mostly wait, and no unit is over 10% busy": func(l *result.Launch) { l.Bound, l.Units = result.LatencyBound, l.Units[1:] },
		far + "the warps mostly wait":                               func(l *result.Launch) { l.Bound, l.Units = result.LatencyBound, l.Units[2:] },
		far + "the time goes to starting the launch and its blocks": func(l *result.Launch) { l.Bound = result.LaunchBound },
		far + "it is bound by memory":                               func(l *result.Launch) { l.Units = nil },
		"no findings: it runs at 95% of the DRAM ceiling":           func(l *result.Launch) { l.CeilingShare, l.BestTime = 0.95, 0 },
		"no findings": func(l *result.Launch) { l.Time, l.Units, l.Roofline = nil, nil, result.Roofline{} },
	} {
		l := timedLaunch()
		change(l)
		if got := diagnosisText(Text{}, result.Diagnosis{Launches: []*result.Launch{l}}); !strings.HasSuffix(got, "\n  "+want+"\n") {
			t.Errorf("got%swhich does not end with %q", got, want)
		}
	}
}

func TestOtherLines(t *testing.T) {
	var many []result.Place
	for line := range 9 {
		many = append(many, placeAt("k.cu", line+1))
	}
	for want, places := range map[string][]result.Place{
		"":                                       nil,
		"also line 1":                            many[:1],
		"also lines 1, 2, 3, 4, 5, 6":            many[:6],
		"also lines 1, 2, 3, 4, 5, 6 and 3 more": many,
		"also a.cuh:4":                           {placeAt("a.cuh", 4)},
		"also line 7, a.cuh:4":                   {placeAt("a.cuh", 4), placeAt("k.cu", 7)},
	} {
		if got := otherLines(result.Finding{Place: placeAt("k.cu", 20), OtherLines: places}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLinesAndMachineCode(t *testing.T) {
	l := timedLaunch()
	l.Lines = []result.Line{
		{Place: placeAt("k.cu", 3), Code: "copy();", Counts: result.Counts{Instructions: 2048, ActiveLanes: 1.234, TMABytes: 65536}, SASS: []string{"0010  UTMALDG.2D [UR8], [UR4]"}},
		{Place: placeAt("k.cu", 4), Code: "i++;", Counts: result.Counts{Instructions: 8, ActiveLanes: 32}},
		{Place: placeAt("k.cu", 5), Code: "never();", SASS: []string{"0020  BPT.TRAP 0x1"}},
	}
	const want = `
  line    instructions  lanes  TMA bytes
  k.cu:3         2,048   1.23     65,536
  k.cu:4             8     32
  k.cu:5
  k.cu:3: instructions 2,048, lanes 1.23, TMA bytes 65,536
    | copy();
      0010  UTMALDG.2D [UR8], [UR4]
  k.cu:5
    | never();
      0020  BPT.TRAP 0x1
`
	if got := diagnosisText(Text{All: true}, result.Diagnosis{Launches: []*result.Launch{l}}); !strings.Contains(got, want) {
		t.Errorf("got%swhich lacks%s", got, want)
	}
}
