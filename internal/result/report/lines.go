package report

import (
	"math"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

// lineCount is a figure of a source line.
type lineCount struct {
	heading string
	of      func(result.Counts) float64
}

var lineCounts = []lineCount{
	{"instructions", func(c result.Counts) float64 { return float64(c.Instructions) }},
	{"lanes", func(c result.Counts) float64 { return c.ActiveLanes }},
	{"FLOP", func(c result.Counts) float64 { return float64(c.Flops) }},
	{"global", func(c result.Counts) float64 { return float64(c.GlobalLoadRequests + c.GlobalStoreRequests) }},
	{"sectors", func(c result.Counts) float64 { return float64(c.GlobalLoadSectors + c.GlobalStoreSectors) }},
	{"ideal", func(c result.Counts) float64 { return float64(c.GlobalIdealSectors) }},
	{"TMA bytes", func(c result.Counts) float64 { return float64(c.TMABytes) }},
	{"shared", func(c result.Counts) float64 { return float64(c.SharedLoadRequests + c.SharedStoreRequests) }},
	{"wavefronts", func(c result.Counts) float64 { return float64(c.SharedLoadWavefronts + c.SharedStoreWavefronts) }},
	{"ideal", func(c result.Counts) float64 { return float64(c.SharedIdealWavefronts) }},
	{"local", func(c result.Counts) float64 { return float64(c.LocalLoadRequests + c.LocalStoreRequests) }},
	{"atomics", func(c result.Counts) float64 { return float64(c.AtomicRequests) }},
	{"collisions", func(c result.Counts) float64 { return float64(c.AtomicCollisions) }},
}

func (c lineCount) cell(line result.Line) string {
	switch n := c.of(line.Counts); {
	case n <= 0:
		return ""
	case n == math.Trunc(n):
		return human.Count(int64(n))
	default:
		return short(n)
	}
}

func (t Text) lineTable(lines []result.Line) {
	columns := []column[result.Line]{{"line", true, func(l result.Line) string { return place(l.Place) }}}
	for _, c := range lineCounts {
		columns = append(columns, column[result.Line]{heading: c.heading, cell: c.cell})
	}
	writeTable(t.To, "  ", columns, lines)
}

// machineCode shows the source lines that have any. Each names its counts, since a table's headings would be screens away.
func (t Text) machineCode(lines []result.Line) {
	for _, line := range lines {
		if len(line.SASS) == 0 {
			continue
		}
		var counts []string
		for _, c := range lineCounts {
			if cell := c.cell(line); cell != "" {
				counts = append(counts, c.heading+" "+cell)
			}
		}
		t.writeLines("  ", place(line.Place)+labelled(": ", strings.Join(counts, ", ")))
		t.writeLines("    | ", line.Code)
		t.writeLines("      ", line.SASS...)
	}
}
