package browser

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// timed is a line of a result file.
func timed(problem, params string, median float64, rest string) string {
	return fmt.Sprintf(`{"problem":{%s},"params":{%s},"status":"ok","time_us":{"median":%g,"low":%[3]g,"high":%[3]g,"samples":1}%s}`+"\n", problem, params, median, rest)
}

func TestSearchSaysHowMuchItTried(t *testing.T) {
	p, dir := newTab(t), t.TempDir()
	part, whole := filepath.Join(dir, "part.jsonl"), filepath.Join(dir, "whole.jsonl")
	saved := kerf(t, "", "tune", "--replay", sgemm, "--budget", "60", "--out", part, "--json")
	for _, file := range []string{part, write(t, dir, "saved.json", saved)} {
		p.report(file).shows(".coverage", "Tried 60 of 195 configurations (30.8%). A better one may be among the rest.")
	}
	p.photograph()
	kerf(t, "", "tune", "--replay", sgemm, "--budget", "195", "--out", whole)
	p.report(whole).shows(".coverage")
	p.says("#progress", "Tried all 195 configurations.")
	p.report(sgemm).says("#progress", "Tried 195 configurations; the results do not say of how many.", "The best last improved at trial 191, 4 trials before the end.")

	p.report(write(t, dir, "vast.jsonl", card+timed("", `"A":1`, 2, `,"space_size":-1`)+timed("", `"A":2`, 1, `,"space_size":-1`)))
	p.says(".coverage", "Tried 2 configurations of too many to list.")
	p.says("#progress", "at trial 2, the last one.")
	p.report(write(t, dir, "mixed.jsonl", card+timed("", `"A":1`, 2, `,"space_size":1`)+timed("", `"A":2`, 1, `,"space_size":2`)))
	p.says("#progress", "do not say of how many")
}

func TestParameterCostsAtTheMedian(t *testing.T) {
	lines := card
	for a, times := range [][]float64{{10, 10, 10}, {10, 11.8, 25}} {
		for b, time := range times {
			lines += timed("", fmt.Sprintf(`"A":%d,"B":%d,"C":0`, a, b), time, "") + timed("", fmt.Sprintf(`"A":%d,"B":%d,"C":1`, a, b), time, "")
		}
	}
	p := newTab(t).report(write(t, t.TempDir(), "r.jsonl", lines))
	p.shows(".parameter h3 > *", "B", "+0.0% at best, +75.0% at the median", "A", "+0.0% at best, +18.0% at the median", "C", "no cost at best or at the median")
}

func TestComparisonHasAVerdict(t *testing.T) {
	p, dir := newTab(t), t.TempDir()
	against := func(n int, median, low, high float64) string {
		return fmt.Sprintf(`,"side":"b","against":{"problem":{"n":%d},"params":{"V":1},"ratio":{"median":%g,"low":%g,"high":%g,"rounds":12}}`, n, median, low, high)
	}
	a := func(n int) string { return timed(fmt.Sprintf(`"n":%d`, n), `"V":1`, 10, `,"side":"a"`) }
	// The medians of the first problem differ, but its turns did not.
	p.report(write(t, dir, "turns.jsonl", card+a(1)+timed(`"n":1`, `"V":4`, 12, against(1, 1.01, 0.98, 1.04))+
		a(2)+timed(`"n":2`, `"V":4`, 8, against(2, 0.8, 0.79, 0.81))+a(3)+`{"problem":{"n":3},"params":{},"status":"wrong","side":"b"}`+"\n"))
	p.photograph()
	p.shows(".verdict", "B cannot be told from A on 1 problem; B is faster on 1 problem; B did not pass (wrong) on 1 problem.")
	p.shows("#verdicts tbody tr:nth-child(2) td", "2", "10.00", "8.000", "0.800", "0.790 to 0.810", "B is faster", "V=1→4")
	p.shows(".caveat")
	p.exercise()

	// Earlier releases kept the ratio only in what --json printed.
	sideA, sideB := strings.TrimSpace(a(1)), strings.TrimSpace(timed(`"n":1`, `"V":4`, 12, `,"side":"b"`))
	p.report(write(t, dir, "old.json", strings.TrimSuffix(card, "}\n")+fmt.Sprintf(`,"results":[%s,%s],"comparisons":[{"a":%[1]s,"b":%s,"ratio":{"median":1.19,"low":1.18,"high":1.2,"rounds":6}}]}`, sideA, sideB)))
	p.shows(".verdict, .caveat", "B is slower: it takes 1.190 times A's time (1.180 to 1.200).")
	p.report(write(t, dir, "old.jsonl", card+sideA+"\n"+sideB+"\n"))
	p.shows(".verdict, .caveat", "unpaired", "B is slower: it takes 1.200 times A's time (1.194 to 1.206).")

	files := kerf(t, "", "compare", write(t, dir, "a.jsonl", card+timed("", "", 10, "")), write(t, dir, "b.jsonl", card+timed("", "", 5, "")), "--json")
	p.report(write(t, dir, "files.json", files)).says(".verdict", "B is faster: it takes 0.500 times")
}

func TestUnavailableStrategiesHaveNotFailed(t *testing.T) {
	p := newTab(t).report(memory)
	p.shows("#failures")
	p.shows(".unavailable", "Not available: UMhint, UMhntAs, UMeasy (managed memory is refused: KERF_DENY denies managed).")
	p.report(memory, failures).shows(".card p:nth-child(4)", "56 results, 7 problems", "9 results, 1 problem; 6 did not pass")
}

func TestAsynchronousCallsHaveNoRate(t *testing.T) {
	p := newTab(t).report(memory)
	p.choose("Phase", slices.Index(p.texts("[aria-label=Phase] option"), "copy in"))
	drawn := func() []string {
		return ask[[]string](p, `[...document.querySelectorAll('#curves .dots')].filter(e => e.querySelector('path[d^=M]')).map(e => e.classList.value.match(/series\d/)[0])`)
	}
	// The series are MemCopy, CpAsync, CpHpglk and CpPglAs.
	if got := drawn(); !slices.Equal(got, []string{"series4", "series5", "series6", "series7"}) {
		t.Errorf("times are drawn for %q", got)
	}
	p.click("#curves .toggle button:nth-child(2)")
	if got := drawn(); !slices.Equal(got, []string{"series4", "series6"}) {
		t.Errorf("rates are drawn for %q", got)
	}
	p.says("#curves .caption", "it has no rate")
}

func TestSizesAreInOrder(t *testing.T) {
	lines := card
	for _, problem := range []string{`"T":"half","n":1000`, `"T":"float","n":200`, `"T":"half","n":30`, `"T":"float","n":4`} {
		lines += timed(problem, `"A":1`, 1, "") + timed(problem, `"A":2`, 2, "")
	}
	p := newTab(t).report(write(t, t.TempDir(), "r.jsonl", lines))
	p.shows("[aria-label=Problem] option", "T=half n=30", "T=half n=1000", "T=float n=4", "T=float n=200")
	p.shows("#winners tbody td:nth-child(2)", "30", "1000", "4", "200")
	p.begins("n", "30", "30", "1000")
}

func TestEnergyIsShownAgainstTime(t *testing.T) {
	lines := timed("", `"A":1`, 100, `,"energy":{"joules":0.06,"watts":600}`) + timed("", `"A":2`, 120, `,"energy":{"joules":0.036,"watts":300}`) + timed("", `"A":3`, 400, "")
	p := newTab(t).report(write(t, t.TempDir(), "energy.jsonl", card+lines))
	p.says("#energy", "Of the 2 whose energy was measured, this uses the least: 36.00 mJ for a run of 120.0 µs.", "--set A=2")
	p.says("body", "This tuning was for energy.")
	p.photograph()
}
