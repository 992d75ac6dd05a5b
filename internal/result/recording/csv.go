package recording

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"unicode"

	"kerf/internal/base/inorder"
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
	var labels space.Point
	for _, r := range f.Results {
		labels = appendLabels(labels[:0], r)
		for _, b := range labels {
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
	if err := WriteRows(to, [][]string{heading}); err != nil {
		return err
	}
	return inorder.Write(to, f.Results, func(text *bytes.Buffer, some []*result.Result) error {
		rows, row, labels := csv.NewWriter(text), make([]string, len(heading)), space.Point(nil)
		for _, r := range some {
			labels = appendLabels(labels[:0], r)
			for i, name := range names {
				row[i] = ""
				if value, has := labels.Get(name); has {
					row[i] = expr.Text(value)
				}
			}
			if err := rows.Write(asText(appendCells(row[:len(names)], r))); err != nil {
				return err
			}
		}
		rows.Flush()
		return rows.Error()
	})
}

// appendLabels appends the columns that identify a result within its file.
func appendLabels(labels space.Point, r *result.Result) space.Point {
	labels = append(append(labels, r.Problem...), r.Params...)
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
		asText(row)
	}
	return csv.NewWriter(to).WriteAll(rows)
}

func asText(row []string) []string {
	for i, cell := range row {
		// Nearly every cell starts with a digit, which is quicker to see.
		if cell != "" && !unicode.IsDigit(rune(cell[0])) && formula().MatchString(cell) && !number().MatchString(cell) {
			row[i] = "'" + cell
		}
	}
	return row
}

var (
	formula = lazy.Regexp(`^[\t\r]|^\s*[-+=@]`)
	number  = lazy.Regexp(`^-[\d.]+(e[-+]?\d+)?$`)
)

func appendCells(cells []string, r *result.Result) []string {
	cells = append(cells, string(r.Status))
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
