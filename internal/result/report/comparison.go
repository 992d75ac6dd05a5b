package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
)

type comparisonColumn = column[*result.Comparison]

// Comparisons shows how B compares with A on each problem.
func (t Text) Comparisons(all []*result.Comparison) {
	if len(all) == 0 {
		return
	}
	unit := ""
	if slices.ContainsFunc(all, func(c *result.Comparison) bool { return c.A.Time != nil || c.B.Time != nil }) {
		unit = " µs"
	}
	var columns []comparisonColumn
	for _, b := range all[0].Problem {
		columns = append(columns, comparisonColumn{heading: b.Name, cell: func(c *result.Comparison) string {
			value, _ := c.Problem.Get(b.Name)
			return expr.Text(value)
		}})
	}
	writeTable(t.To, "", slices.Concat(columns, []comparisonColumn{
		{heading: "A" + unit, cell: func(c *result.Comparison) string { return sideCell(c.A) }},
		{heading: "B" + unit, cell: func(c *result.Comparison) string { return sideCell(c.B) }},
		{heading: "A sustained", cell: func(c *result.Comparison) string { return rate(c.A.Sustained) }},
		{heading: "B sustained", cell: func(c *result.Comparison) string { return rate(c.B.Sustained) }},
		{heading: "B/A", cell: ofRatio(ratioText)},
		{heading: "interval", cell: ofRatio(intervalText)},
		{"B is", true, func(c *result.Comparison) string {
			if tint, coloured := map[result.Verdict]colour{result.Faster: green, result.Slower: red}[c.Verdict]; coloured {
				return t.paint(tint, string(c.Verdict))
			}
			return string(c.Verdict)
		}},
		{"where they differ", true, changes},
	}), all)
	var said []string
	for _, c := range all {
		for _, r := range []*result.Result{c.A, c.B} {
			if line := fmt.Sprintf("%s is %s: %s", strings.ToUpper(r.Side), t.paint(red, string(r.Status)), indentRest(t.Cause(r), "  ")); !r.Status.Passed() && !slices.Contains(said, line) {
				said = append(said, line)
				fmt.Fprintln(t.To, line)
			}
		}
	}
}

func sideCell(r *result.Result) string {
	switch {
	case r.Time == nil || !r.Status.Passed():
		return string(r.Status)
	case r.Status == result.Unchecked:
		return human.Figure(r.Time.Median) + " (unchecked)"
	}
	return human.Figure(r.Time.Median)
}

func ratioText(r *result.Ratio) string { return fmt.Sprintf("%.3f", r.Median) }

// intervalText keeps an interval that has a width from reading as one value.
func intervalText(r *result.Ratio) string {
	low, high := math.Round(r.Low*1e3), math.Round(r.High*1e3)
	if low == high {
		low, high = math.Floor(r.Low*1e3), math.Ceil(r.High*1e3)
	}
	return fmt.Sprintf("%.3f to %.3f", low/1e3, high/1e3)
}

func ofRatio(cell func(*result.Ratio) string) func(*result.Comparison) string {
	return func(c *result.Comparison) string {
		if c.Ratio == nil {
			return ""
		}
		return cell(c.Ratio)
	}
}

// changes lists the parameters that both have, with other values.
func changes(c *result.Comparison) string {
	var list []string
	for _, a := range c.A.Params {
		if b, shared := c.B.Params.Get(a.Name); shared && !expr.Equal(a.Value, b) {
			list = append(list, a.Name+"="+expr.Text(a.Value)+"→"+expr.Text(b))
		}
	}
	return strings.Join(list, " ")
}
