// Package report renders results for people.
package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// column is a heading and how to fill the cells under it. It is left out if all are empty.
type column[Row any] struct {
	heading string
	left    bool
	cell    func(Row) string
}

func writeTable[Row any](w io.Writer, indent string, columns []column[Row], rows []Row) {
	lines := make([]string, len(rows)+1)
	for _, c := range columns {
		cells := []string{c.heading}
		widest := width(c.heading)
		for _, row := range rows {
			cells = append(cells, c.cell(row))
			widest = max(widest, width(cells[len(cells)-1]))
		}
		if !slices.ContainsFunc(cells[1:], func(cell string) bool { return cell != "" }) {
			continue
		}
		for i, cell := range cells {
			if padding := strings.Repeat(" ", widest-width(cell)); c.left {
				lines[i] += cell + padding + "  "
			} else {
				lines[i] += padding + cell + "  "
			}
		}
	}
	for _, line := range lines {
		fmt.Fprintln(w, strings.TrimRight(indent+line, " "))
	}
}

// indentRest indents every line of text but the first.
func indentRest(text, indent string) string {
	return strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+indent)
}
