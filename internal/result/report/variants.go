package report

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

// labelOf names a result's problem and variant.
func labelOf(r *result.Result) string {
	if r.Variant == "" {
		return r.Problem.String()
	}
	return strings.TrimPrefix(r.Problem.String()+", variant "+r.Variant, ", ")
}

// variants gives each variant of one problem a row: its best configuration, or else how it fared.
func (t Text) variants(results []*result.Result, winner *result.Winner) {
	groups := result.ByVariant(results)
	if len(groups) < 2 {
		return
	}
	var rows []*result.Result
	title, outcome := "each variant", []resultColumn{}
	if winner != nil {
		rows, title, outcome = slices.Clone(winner.Variants), "the best of each variant", append(slices.Clone(timeColumns), t.standing(winner.Result))
	}
	tallies := map[string]string{}
	for _, own := range groups {
		passed := slices.DeleteFunc(slices.Clone(own), func(r *result.Result) bool { return !r.Status.Passed() })
		tallies[own[0].Variant] = human.Count(len(passed)) + " of " + human.Count(len(own))
		if !slices.ContainsFunc(rows, func(r *result.Result) bool { return r.Variant == own[0].Variant }) {
			rows = append(rows, append(passed, own[0])[0])
		}
	}
	columns := []resultColumn{
		{"variant", true, func(r *result.Result) string { return r.Variant }},
		{heading: "passed", cell: func(r *result.Result) string { return tallies[r.Variant] }},
		{"configuration", true, func(r *result.Result) string {
			if !r.CanWin() || len(r.Params) == 0 {
				return ""
			}
			return r.Params[1:].String()
		}},
	}
	if winner == nil || slices.ContainsFunc(rows, func(r *result.Result) bool { return r.Status != result.OK }) {
		columns = append(columns, statusColumn)
	}
	fmt.Fprintf(t.To, "  %s:\n", title)
	writeTable(t.To, "    ", append(columns, outcome...), rows)
}
