package recording

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"kerf/internal/base/lazy"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// measured names the columns that follow those of the problem and the parameters.
var measured = []string{"status", "time_us", "low_us", "high_us", "samples", "gbps", "gflops", "max_error", "registers", "shared_bytes", "local_bytes", "message"}

// WriteCSV writes a heading and a row for each result. A cell that does not apply is empty.
func WriteCSV(to io.Writer, f *result.File) error {
	var names []string
	for _, r := range f.Results {
		for _, b := range labelsOf(r) {
			if !slices.Contains(names, b.Name) {
				names = append(names, b.Name)
			}
		}
	}
	heading := slices.Clone(names)
	for _, name := range measured {
		for slices.Contains(heading, name) {
			name = "kerf_" + name
		}
		heading = append(heading, name)
	}
	rows := [][]string{heading}
	for _, r := range f.Results {
		row, point := make([]string, len(names)), labelsOf(r)
		for i, name := range names {
			if value, has := point.Get(name); has {
				row[i] = expr.Text(value)
			}
		}
		rows = append(rows, append(row, cellsOf(r)...))
	}
	return WriteRows(to, rows)
}

// labelsOf returns the columns that identify a result within its file.
func labelsOf(r *result.Result) space.Point {
	labels := slices.Concat(r.Problem, r.Params)
	if r.Transfer != nil {
		labels = append(labels, space.Binding{Name: "strategy", Value: r.Strategy})
	}
	if r.Side != "" {
		labels = append(labels, space.Binding{Name: "side", Value: r.Side})
	}
	return labels
}

// WriteRows writes CSV in which text stays text: a cell that a spreadsheet would take for a formula gets a ' in front.
func WriteRows(to io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			if formula().MatchString(cell) && !number().MatchString(cell) {
				row[i] = "'" + cell
			}
		}
	}
	return csv.NewWriter(to).WriteAll(rows)
}

var (
	formula = lazy.Regexp(`^[\t\r]|^\s*[-+=@]`)
	number  = lazy.Regexp(`^-[\d.]+(e[-+]?\d+)?$`)
)

func cellsOf(r *result.Result) []string {
	cells := []string{string(r.Status)}
	add := func(apply bool, figures ...float64) {
		for _, x := range figures {
			cells = append(cells, "")
			if apply {
				cells[len(cells)-1] = strconv.FormatFloat(x, 'f', -1, 64)
			}
		}
	}
	t, needs := orZero(r.Time), orZero(r.Resources)
	add(r.Time != nil, t.Headline(), t.Low, t.High, float64(t.Samples))
	add(r.GBps > 0, r.GBps)
	add(r.GFlops > 0, r.GFlops)
	add(r.MaxError != nil, orZero(r.MaxError))
	add(r.Resources != nil, float64(needs.Registers), float64(needs.SharedBytes), float64(needs.LocalBytes))
	return append(cells, r.Message)
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		return *p
	}
	return value
}
