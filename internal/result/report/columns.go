package report

import (
	"fmt"
	"math"
	"strconv"

	"kerf/internal/base/human"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

type resultColumn = column[*result.Result]

func problemOf(r *result.Result) space.Point { return r.Problem }
func paramsOf(r *result.Result) space.Point  { return r.Params }

// pointColumns gives a column to each name of the results' problems or configurations. Variants differ in their names.
func pointColumns(results []*result.Result, point func(*result.Result) space.Point) (columns []resultColumn) {
	seen := map[string]bool{}
	for _, example := range results {
		for _, b := range point(example) {
			if seen[b.Name] {
				continue
			}
			seen[b.Name] = true
			columns = append(columns, resultColumn{heading: b.Name, left: b.Value == example.Variant && example.Variant != "", cell: func(r *result.Result) string {
				if value, has := point(r).Get(b.Name); has {
					return expr.Text(value)
				}
				return ""
			}})
		}
	}
	return columns
}

var statusColumn = resultColumn{"status", true, func(r *result.Result) string { return string(r.Status) }}

var errorColumn = resultColumn{heading: "max error", cell: func(r *result.Result) string {
	if r.MaxError == nil || !r.Status.Passed() {
		return ""
	}
	return strconv.FormatFloat(*r.MaxError, 'g', 2, 64)
}}

// timed fills a cell for a time that is, or is not, of Counted runs.
func timed(counted bool, cell func(*result.Time) string) func(*result.Result) string {
	return func(r *result.Result) string {
		if r.Time == nil || (r.Time.Mean > 0) != counted {
			return ""
		}
		return cell(r.Time)
	}
}

var timeColumns = []resultColumn{
	{heading: "time µs", cell: timed(false, func(t *result.Time) string { return human.Figure(t.Median) })},
	{heading: "±", cell: timed(false, func(t *result.Time) string { return share(shownSpread(t)) })},
	{heading: "sustained µs", cell: func(r *result.Result) string { return rate(r.Sustained) }},
	{heading: "energy mJ", cell: ofEnergy(func(e *result.Energy) float64 { return 1e3 * e.Joules })},
	{heading: "W", cell: ofEnergy(func(e *result.Energy) float64 { return e.Watts })},
	{heading: "mean µs", cell: timed(true, func(t *result.Time) string { return human.Figure(t.Mean) })},
	{heading: "rate", cell: perf},
	{heading: "GB/s", cell: func(r *result.Result) string { return rate(r.GBps) }},
	{heading: "of DRAM", cell: bandwidthShare},
	{heading: "GFLOP/s", cell: func(r *result.Result) string { return rate(r.GFlops) }},
	{heading: "of peak", cell: func(r *result.Result) string { return share(r.FlopsShare) }},
}

// shownSpread is 0 for a time with no interval, such as a recorded one. No other reads as 0.0%.
func shownSpread(t *result.Time) float64 {
	const finest = 0.001
	if t.High > t.Low {
		return math.Max(t.Spread(), finest)
	}
	return 0
}

func perf(r *result.Result) string {
	if r.Perf == nil {
		return ""
	}
	text := strconv.FormatFloat(r.Perf.Value, 'g', 5, 32) + " " + r.Perf.Unit
	if r.Perf.Share > 0 {
		text += ", " + percent(r.Perf.Share)
	}
	return text
}

func bandwidthShare(r *result.Result) string {
	switch r.L2 {
	case result.FitsInL2:
		return "fits in L2"
	case result.PartlyInL2:
		return "partly in L2"
	}
	return share(r.BandwidthShare)
}

func percent(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }

func share(x float64) string {
	if x == 0 {
		return ""
	}
	return percent(x)
}

func rate(x float64) string {
	if x == 0 {
		return ""
	}
	return human.Figure(x)
}
