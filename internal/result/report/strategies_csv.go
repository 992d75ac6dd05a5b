package report

import (
	"fmt"
	"slices"
	"strconv"

	"kerf/internal/result"
	"kerf/internal/result/recording"
)

// CSV writes a row for each result, of which there is at least one.
func (s Strategies) CSV(results []*result.Result) error {
	columns := slices.Concat(pointColumns(results, problemOf), pointColumns(results, paramsOf))
	add := func(heading string, cell func(*result.Result) string) {
		columns = append(columns, resultColumn{heading: heading, cell: cell})
	}
	number := func(heading string, known func(*result.Result) bool, value func(*result.Result) float64) {
		add(heading, func(r *result.Result) string {
			if !known(r) {
				return ""
			}
			return strconv.FormatFloat(value(r), 'f', -1, 64)
		})
	}
	sized := func(r *result.Result) bool { return r.Size > 0 }
	add("strategy", func(r *result.Result) string { return r.Strategy })
	add("status", statusColumn.cell)
	number("size_bytes", sized, func(r *result.Result) float64 { return float64(r.Size) })
	number("in_bytes", sized, func(r *result.Result) float64 { return float64(r.In) })
	number("out_bytes", sized, func(r *result.Result) float64 { return float64(r.Out) })
	number("runs", isTimed, func(r *result.Result) float64 { return float64(r.Time.Samples) })
	for _, p := range phases {
		number(p.key+"_us", isTimed, func(r *result.Result) float64 { return p.of(r.Phases).Median })
		number(p.key+"_low_us", isTimed, func(r *result.Result) float64 { return p.of(r.Phases).Low })
		number(p.key+"_high_us", isTimed, func(r *result.Result) float64 { return p.of(r.Phases).High })
		number(p.key+"_std_dev_us", isTimed, func(r *result.Result) float64 { return p.of(r.Phases).Deviation })
		if s.Bandwidth {
			number(p.key+"_gbps", isTimed, func(r *result.Result) float64 { return p.gbps(r, p.of(r.Phases).Median) })
		}
	}
	add("message", func(r *result.Result) string { return r.Message })

	records := make([][]string, len(results)+1)
	for _, c := range columns {
		records[0] = append(records[0], c.heading)
		for i, r := range results {
			records[i+1] = append(records[i+1], c.cell(r))
		}
	}
	if err := recording.WriteRows(s.To, records); err != nil {
		return fmt.Errorf("writing the CSV: %w", err)
	}
	return nil
}
