package report

import (
	"strings"
	"testing"
	"time"

	"kerf/internal/result"
	"kerf/internal/spec/space"
)

func TestProblem(t *testing.T) {
	row := func(block int64, status result.Status, median float64, message string) *result.Result {
		r := &result.Result{Problem: space.Point{{Name: "n", Value: int64(8)}}, Params: space.Point{{Name: "BLOCK", Value: block}}, Status: status, Message: message}
		if median > 0 {
			r.Time = &result.Time{Median: median, Low: median * 0.999, High: median}
			r.GBps, r.L2, r.Dropped = 1000/median, result.FitsInL2, median > 100
		}
		return r
	}
	results := []*result.Result{row(1, result.OK, 11, ""), row(2, result.OK, 10, ""), row(3, result.OK, 10.02, ""), row(4, result.OK, 250, ""),
		row(5, result.Wrong, 0, "y[0] was never written"), row(6, result.Wrong, 0, "y[0] was never written"), row(7, result.CompileError, 0, "k.cu:1: error\n  code")}
	winner, _ := result.Best(results)
	var out strings.Builder
	Text{To: &out}.Problem(results, &winner)
	const want = `
n=8
  #  BLOCK  time µs     ±   GB/s     of DRAM
  1      2    10.00  0.1%  100.0  fits in L2  best
  2      3    10.02  0.1%  99.80  fits in L2  tie
  3      1    11.00  0.1%  90.91  fits in L2  +10.0%
  4      4    250.0  0.1%  4.000  fits in L2  25.0× slower, dropped early
  wrong: BLOCK=5 and 1 more
    y[0] was never written
  compile_error: BLOCK=7
    k.cu:1: error
      code
  best: BLOCK=2 at 10.00 µs, in a tie with 1 other
`
	if out.String() != want {
		t.Errorf("got%swant%s", &out, want)
	}
}

func TestProgress(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "0 of 4 tried\n2 of 4 tried, 1 failed, about 3s left\n4 of 4 tried, 1 failed\n",
		true:  "\r████████████░░░░░░░░░░░░ 2 of 4 tried, 1 failed, about 3s left\x1b[K",
	} {
		var out strings.Builder
		p := NewProgress(&out, terminal, 4, 0)
		now := p.shownAt
		p.now = func() time.Time { return now }
		for step := range 4 {
			now = now.Add(1500 * time.Millisecond)
			p.Step(step != 0)
		}
		if got := out.String(); !strings.Contains(got, want) || !terminal && got != want {
			t.Errorf("terminal %v: got %q, want %q", terminal, got, want)
		}
	}
}

func TestWidthCountsColumns(t *testing.T) {
	for text, want := range map[string]int{"µs": 2, "e\u0301": 1, "行列": 4, "\x1b[32mbest\x1b[m": 4} {
		if got := width(text); got != want {
			t.Errorf("%q takes %d columns, want %d", text, got, want)
		}
	}
}
