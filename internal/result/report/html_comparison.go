package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

// addComparisons gives the section its verdict, and the rows of side B their columns.
func (s *section) addComparisons(rows []entry, all []*result.Comparison) {
	byB := map[*result.Result]*result.Comparison{}
	for _, c := range all {
		byB[c.B] = c
	}
	number := func(of func(*result.Comparison) float64) func(entry) float64 {
		return ifAny(func(r entry) *result.Comparison { return byB[r.Result] }, of)
	}
	text := func(of func(*result.Comparison) string) func(entry) string {
		return func(r entry) string {
			if c := byB[r.Result]; c != nil {
				return of(c)
			}
			return ""
		}
	}
	set := &columnSet{rows: rows}
	set.number("time_a", "A µs", "", "figure", number(func(c *result.Comparison) float64 { return medianOf(c.A) }))
	set.number("time_b", "B µs", "", "figure", number(func(c *result.Comparison) float64 { return medianOf(c.B) }))
	set.text("ratio", "B/A", "main", text(ofRatio(ratioText)))
	set.text("interval", "interval", "main", text(ofRatio(intervalText)))
	set.text("verdict", "verdict", "main", text(verdict))
	set.text("changes", "where they differ", "", text(changes))
	s.Columns, s.Verdict = append(s.Columns, set.columns()...), overallVerdict(all)
	if slices.ContainsFunc(all, func(c *result.Comparison) bool { return c.Ratio != nil && c.Ratio.Rounds == 0 }) {
		s.Caveats = append(s.Caveats, caveat{"unpaired", "These ratios come from each side's own time, and not from turns, so their intervals are wider."})
	}
}

func medianOf(r *result.Result) float64 {
	if r.Time == nil {
		return math.NaN()
	}
	return r.Time.Median
}

// verdict also says why a comparison has none.
func verdict(c *result.Comparison) string {
	var faults []string
	for _, r := range []*result.Result{c.A, c.B} {
		if !r.Status.Passed() {
			faults = append(faults, fmt.Sprintf("%s did not pass (%s)", strings.ToUpper(r.Side), r.Status))
		}
	}
	switch {
	case faults != nil:
		return human.List(faults)
	case c.Ratio == nil:
		return "neither side was timed"
	case c.Verdict == result.NoDifference:
		return "B cannot be told from A"
	}
	return "B is " + string(c.Verdict)
}

// overallVerdict counts the problems that have each verdict.
func overallVerdict(all []*result.Comparison) string {
	if len(all) == 1 && all[0].Ratio != nil {
		r := all[0].Ratio
		return fmt.Sprintf("%s: it takes %s times A's time (%s)", verdict(all[0]), ratioText(r), intervalText(r))
	} else if len(all) == 1 {
		return verdict(all[0])
	}
	var said []string
	counts := map[string]int{}
	for _, c := range all {
		text := verdict(c)
		if counts[text] == 0 {
			said = append(said, text)
		}
		counts[text]++
	}
	for i, text := range said {
		said[i] = text + " on " + human.Of(counts[text], "problem")
	}
	return strings.Join(said, "; ")
}
