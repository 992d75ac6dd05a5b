package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

// phase is one of the seven times of kerf memory.
type phase struct {
	key, title string // key is as in JSON
	of         func(*result.Phases) *result.Phase
	in, out    bool // the bytes that its rate counts
	// whole is set if it spans the same work under every strategy, so that the fastest means something.
	whole bool
}

var phases = []phase{
	{"launch", "launch call", func(p *result.Phases) *result.Phase { return &p.Launch }, true, true, false},
	{"copy_in", "copy in", func(p *result.Phases) *result.Phase { return &p.CopyIn }, true, false, false},
	{"copy_out", "copy out", func(p *result.Phases) *result.Phase { return &p.CopyOut }, false, true, false},
	{"calls", "launch and copies", func(p *result.Phases) *result.Phase { return &p.Calls }, true, true, false},
	{"calls_and_wait", "launch, copies and the final wait", func(p *result.Phases) *result.Phase { return &p.CallsAndWait }, true, true, true},
	{"cpu_access", "CPU access", func(p *result.Phases) *result.Phase { return &p.CPUAccess }, true, true, true},
	{"overall", "overall", func(p *result.Phases) *result.Phase { return &p.Overall }, true, true, true},
}

// gbps is the rate of a phase that took this many microseconds, or 0 if it moved nothing.
func (p phase) gbps(r *result.Result, microseconds float64) float64 {
	var bytes int64
	if p.in {
		bytes += r.In
	}
	if p.out {
		bytes += r.Out
	}
	if microseconds == 0 {
		return 0
	}
	return float64(bytes) / microseconds / 1e3
}

// Strategies writes the results of kerf memory as tables of problems by strategy.
type Strategies struct {
	Text                            // Verbose adds every run
	Bandwidth, AllPhases, Deviation bool
}

// row is one problem's results.
type row = []*result.Result

// Write takes a report with at least one result.
func (s Strategies) Write(found *result.Report) {
	rows := result.ByProblem(found.Results)
	if params := rows[0][0].Params; len(params) > 0 && !paramsDiffer(rows) {
		fmt.Fprintln(s.To, "with", params)
	}
	if slices.ContainsFunc(found.Results, isTimed) {
		rows = withoutUnavailable(found.Results)
		shown := phases[len(phases)-1:]
		if s.AllPhases {
			shown = phases
		}
		for _, p := range shown {
			s.phase(p, rows)
		}
		fmt.Fprintln(s.To, "\n* is the fastest, and = cannot be told from it.")
		if s.AllPhases {
			fmt.Fprintln(s.To, "A call of UMhntAs, CpAsync or CpPglAs may return before its work is done: the final wait has the rest.")
		}
	} else {
		s.table("", rows, func(r *result.Result, _ row) string { return string(r.Status) })
	}
	s.exceptions(found.Results)
	if found.Advice != "" {
		fmt.Fprintln(s.To, found.Advice)
	}
}

// paramsDiffer is true under --best, or where problems rule out each other's first configuration.
func paramsDiffer(rows []row) bool {
	return slices.ContainsFunc(rows, func(among row) bool { return among[0].Params.Key() != rows[0][0].Params.Key() })
}

// withoutUnavailable leaves out the strategies that never ran, to keep tables of times narrow.
func withoutUnavailable(results []*result.Result) []row {
	ran := map[string]bool{}
	for _, r := range results {
		ran[r.Strategy] = ran[r.Strategy] || r.Status != result.Unavailable
	}
	return result.ByProblem(slices.DeleteFunc(slices.Clone(results), func(r *result.Result) bool { return !ran[r.Strategy] }))
}

func isTimed(r *result.Result) bool { return r.Phases != nil }

func (s Strategies) phase(p phase, rows []row) {
	unit, value := "µs", func(_ *result.Result, microseconds float64) float64 { return microseconds }
	if s.Bandwidth {
		unit, value = "GB/s", p.gbps
	}
	timedTable := func(title string, cell func(*result.Result, row) string) {
		s.table(p.title+", "+title, rows, func(r *result.Result, among row) string {
			if !isTimed(r) {
				return string(r.Status)
			} else if value(r, p.of(r.Phases).Median) == 0 {
				return "-"
			}
			return cell(r, among)
		})
	}
	timedTable("in "+unit+": the median and its 95% interval", func(r *result.Result, among row) string {
		t := p.of(r.Phases)
		cell := p.mark(r, among) + human.Figure(value(r, t.Median))
		if t.Samples > 1 {
			cell += fmt.Sprintf(" %4s", fmt.Sprintf("±%.0f%%", 100*t.Spread()))
		}
		return cell
	})
	if s.Deviation {
		timedTable("standard deviation as a share of the mean "+unit, func(r *result.Result, _ row) string {
			var values []float64
			for _, run := range p.of(r.Phases).Runs {
				values = append(values, value(r, run))
			}
			mean, deviation := result.MeanAndDeviation(values)
			return percent(deviation / mean)
		})
	}
	if !s.Verbose {
		return
	}
	for _, among := range rows {
		s.runs(p, unit, value, slices.DeleteFunc(slices.Clone(among), func(r *result.Result) bool { return !isTimed(r) }))
	}
}

func (p phase) mark(r *result.Result, among row) string {
	if !p.whole {
		return ""
	}
	var times []*result.Result
	var mine *result.Result
	for _, other := range among {
		if isTimed(other) {
			times = append(times, &result.Result{Status: other.Status, Time: &p.of(other.Phases).Time})
		}
		if other == r {
			mine = times[len(times)-1]
		}
	}
	switch fastest := result.Ranked(times)[0]; {
	case mine == fastest:
		return "*"
	case result.Tied(fastest, mine):
		return "="
	}
	return ""
}

func (s Strategies) table(title string, rows []row, cell func(*result.Result, row) string) {
	var columns []column[row]
	names := pointColumns(rows[0], problemOf)
	if paramsDiffer(rows) {
		names = append(names, pointColumns(slices.Concat(rows...), paramsOf)...)
	}
	for _, c := range names {
		columns = append(columns, column[row]{heading: c.heading, cell: func(among row) string { return c.cell(among[0]) }})
	}
	columns = append(columns, column[row]{heading: "size", cell: func(among row) string {
		if sizeOf(among) == 0 {
			return ""
		}
		return human.Bytes(sizeOf(among))
	}})
	for i, r := range rows[0] {
		columns = append(columns, column[row]{heading: r.Strategy, cell: func(among row) string {
			if i >= len(among) {
				return "" // the command was cut short
			}
			return cell(among[i], among)
		}})
	}
	if title != "" {
		fmt.Fprintf(s.To, "\n%s\n", title)
	}
	writeTable(s.To, "", columns, rows)
}

// sizeOf is the largest buffer that travels, or 0 if no strategy got that far.
func sizeOf(among row) (size int64) {
	for _, r := range among {
		size = max(size, r.Size)
	}
	return size
}

// runs lists each run of one problem.
func (s Strategies) runs(p phase, unit string, value func(*result.Result, float64) float64, timed row) {
	columns := []column[int]{{heading: "run", cell: func(run int) string { return strconv.Itoa(run + 1) }}}
	var numbers []int
	for _, r := range timed {
		runs := p.of(r.Phases).Runs
		for len(numbers) < len(runs) {
			numbers = append(numbers, len(numbers))
		}
		columns = append(columns, column[int]{heading: r.Strategy, cell: func(run int) string {
			if run >= len(runs) {
				return ""
			}
			return rate(value(r, runs[run]))
		}})
	}
	if len(timed) > 0 {
		fmt.Fprintln(s.To, "\n"+strings.TrimSpace(fmt.Sprintf("%s, each run in %s %s", p.title, unit, at(timed[0]))))
		writeTable(s.To, "", columns, numbers)
	}
}

func at(r *result.Result) string {
	if len(r.Problem) == 0 {
		return ""
	}
	return "at " + r.Problem.String()
}

// exceptions says once why results are not ok, with the strategies and the first problem that it is true of.
func (s Strategies) exceptions(results []*result.Result) {
	var causes []string
	first, strategies := map[string]*result.Result{}, map[string][]string{}
	for _, r := range results {
		cause := s.Cause(r)
		if first[cause] == nil && r.Status != result.OK {
			first[cause], causes = r, append(causes, cause)
		}
		if !slices.Contains(strategies[cause], r.Strategy) {
			strategies[cause] = append(strategies[cause], r.Strategy)
		}
	}
	for _, cause := range causes {
		r, who := first[cause], strings.Join(strategies[cause], ", ")
		if !r.Status.Passed() && r.Status != result.CompileError && (r.Status != result.Unavailable || r.Problem.Key() != results[0].Problem.Key()) {
			who = strings.TrimSpace(who + " " + at(r))
		}
		fmt.Fprintf(s.To, "%s: %s: %s\n", r.Status, who, indentRest(cause, "  "))
	}
}
