package report

import (
	"encoding/csv"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/result"
	"kerf/internal/spec/space"
)

func memorySample(t *testing.T) *result.Report {
	t.Helper()
	file, err := result.Read(workspace.Workspace{}, "../testdata/memory1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return &result.Report{Results: file.Results, Advice: Advice(file.Results)}
}

func TestStrategies(t *testing.T) {
	var out strings.Builder
	Strategies{Text: Text{To: &out}}.Write(memorySample(t))
	const want = `
overall, in µs: the median and its 95% interval
   n     size        0Copy      MemCopy      CpAsync       CpHpglk       CpPglAs
  32    4 KiB  *14.51  ±5%   39.00  ±4%   28.42  ±4%    45.04  ±4%    23.90  ±4%
  64   16 KiB  *22.94  ±1%   50.06  ±6%   41.26  ±3%    50.14  ±1%    35.86  ±3%
 128   64 KiB   50.40 ±14%   85.31  ±4%   73.40  ±3%    62.37  ±2%   *44.87  ±3%
 256  256 KiB   219.4  ±4%   210.7  ±3%   209.6  ±6%   =162.6  ±2%   *159.7  ±4%
 512    1 MiB   1,021  ±2%   1,019  ±7%   969.4  ±4%    570.5  ±3%   *540.0  ±4%
1024    4 MiB  10,268  ±6%   6,518  ±4%   6,823  ±7%   *3,276  ±5%   =3,362  ±4%
2048   16 MiB  58,114  ±4%  28,058 ±12%  26,986  ±2%  *16,509  ±2%  =16,668  ±4%

* is the fastest, and = cannot be told from it.
unavailable: UMhint, UMhntAs, UMeasy: managed memory is refused: KERF_DENY denies managed
Of those that ran, use 0Copy (mapped pinned memory) up to 16 KiB (n=64), then CpPglAs (pinned memory, asynchronous copies) from 64 KiB (n=128) up.
`
	if out.String() != want {
		t.Errorf("got:%s", &out)
	}
}

// trip is a result whose every step takes this long, in each of two runs.
func trip(kibibytes int64, strategy string, step float64) *result.Result {
	lap := result.Lap{Write: step, CopyIn: step, Launch: step, CopyOut: step, Read: step}
	phases := result.NewPhases([]result.Lap{lap, lap})
	return &result.Result{Problem: space.Point{{Name: "k", Value: kibibytes}}, Status: result.OK, Time: &phases.Overall.Time,
		Transfer: &result.Transfer{Strategy: strategy, Phases: phases, Size: kibibytes << 10, In: 2000 * kibibytes, Out: 1000 * kibibytes}}
}

func TestRatesCountWhatEachPhaseMoves(t *testing.T) {
	results := []*result.Result{trip(10, "MemCopy", 1), {Problem: trip(10, "", 1).Problem, Status: result.Wrong, Message: "y, again", Transfer: &result.Transfer{Strategy: "0Copy"}}}
	var out strings.Builder
	s := Strategies{Text: Text{To: &out}, Bandwidth: true, AllPhases: true}
	if err := s.CSV(results); err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil || len(records) != 3 {
		t.Fatalf("%v in:\n%s", err, &out)
	}
	cells := map[string]string{}
	for i, heading := range records[0] {
		cells[heading] = records[1][i] + "|" + records[2][i]
	}
	for heading, want := range map[string]string{"k": "10|10", "status": "ok|wrong", "runs": "2|", "calls_us": "3|", "overall_high_us": "5|",
		"copy_in_gbps": "20|", "copy_out_gbps": "10|", "overall_gbps": "6|", "message": "|y, again"} {
		if cells[heading] != want {
			t.Errorf("%s is %s, want %s", heading, cells[heading], want)
		}
	}
	s.Write(&result.Report{Results: results})
	for _, want := range []string{"  20.00  ±0%  wrong\n", "  *6.000  ±0%  wrong\n", "wrong: 0Copy at k=10: y, again\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestAdvice(t *testing.T) {
	const a, b = "0Copy (mapped pinned memory)", "CpHpglk (pinned memory, synchronous copies)"
	// 0Copy always takes 100. Sizes come largest first.
	for want, others := range map[string][]float64{
		a + " at every size.": {200, 97, 200},
		b + " at every size.": {50, 103, 99},
		a + " up to 2 KiB (k=2), then " + b + " at 3 KiB (k=3).":                                                   {90, 110, 200},
		b + " at 1 KiB (k=1), then " + a + " from 2 KiB (k=2) to 3 KiB (k=3), then " + b + " from 4 KiB (k=4) up.": {50, 50, 200, 200, 50},
	} {
		var results []*result.Result
		for i, other := range others {
			size := int64(len(others) - i)
			results = append(results, trip(size, "0Copy", 100), trip(size, "CpHpglk", other))
		}
		if got := Advice(results); got != "Of those that ran, use "+want {
			t.Errorf("%v: %s", others, got)
		}
	}
	if got := Advice([]*result.Result{trip(1, "0Copy", 1), trip(2, "0Copy", 1)}); got != "" {
		t.Errorf("with nothing to compare: %s", got)
	}
}
