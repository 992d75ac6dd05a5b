package report

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/base/lazy"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
)

var qualifier = lazy.Regexp(`\w+::`)

// ShortName cuts a name that would fill the line: first its namespaces, and then its end.
func ShortName(kernel string) string {
	const longest = 60
	kernel = strings.ReplaceAll(kernel, "(anonymous namespace)::", "")
	if len(kernel) > longest {
		kernel = qualifier().ReplaceAllString(kernel, "")
	}
	if name := []rune(kernel); len(name) > longest {
		return string(name[:longest-1]) + "…"
	}
	return kernel
}

func launchNumber(r *result.Result) string { return expr.Text(r.Problem[0].Value) }

var launchColumns = slices.Concat([]resultColumn{
	{heading: "#", cell: launchNumber},
	{"kernel", true, func(r *result.Result) string { return ShortName(r.Recorded.Kernel) }},
	{heading: "grid", cell: func(r *result.Result) string { return shape(r.Recorded.Grid) }},
	{heading: "block", cell: func(r *result.Result) string { return shape(r.Recorded.Block) }},
	{heading: "shared", cell: func(r *result.Result) string {
		if r.Recorded.SharedBytes == 0 {
			return ""
		}
		return human.Count(r.Recorded.SharedBytes)
	}},
	{heading: "launches", cell: func(r *result.Result) string { return human.Count(r.Recorded.Count) }},
}, timeColumns[:2], []resultColumn{
	{heading: "share", cell: func(r *result.Result) string {
		if r.Time == nil {
			return ""
		}
		return percent(r.Recorded.Share)
	}},
	{"replay", true, func(r *result.Result) string { return strings.ReplaceAll(string(r.Recorded.Replay), "_", " ") }},
	{"spec", true, func(r *result.Result) string { return r.Recorded.Spec }},
})

// Program shows a program's distinct launches, and how it ended.
func (t Text) Program(p *result.Program, results []*result.Result) {
	if len(results) > 0 {
		writeTable(t.To, "", launchColumns, results)
	}
	for _, r := range results {
		switch {
		case r.Message == "" || r.Message == p.Message || r.Recorded.Replay == result.Reproduced:
		case r.Status.Passed():
			fmt.Fprintf(t.To, "launch %s: %s\n", launchNumber(r), indentRest(r.Message, "  "))
		default:
			fmt.Fprintf(t.To, "launch %s: %s: %s\n", launchNumber(r), t.paint(red, string(r.Status)), indentRest(t.Cause(r), "  "))
		}
	}
	if p.Status != result.OK {
		fmt.Fprintf(t.To, "%s: %s\n", t.paint(red, string(p.Status)), indentRest(p.Message, "  "))
		return
	}
	launches := human.Count(p.Launches) + " launches"
	if p.Launches == 1 {
		launches = "1 launch"
	}
	fmt.Fprintf(t.To, "%s: the program exited with status 0, after %s", t.paint(green, string(p.Status)), launches)
	if p.DiskBytes > 0 {
		fmt.Fprintf(t.To, "; the recording took %s of disk", human.Bytes(p.DiskBytes))
	}
	fmt.Fprintln(t.To)
}

// ProgramDiagnoses shows the diagnosis of each of a program's launches.
func (t Text) ProgramDiagnoses(results []*result.Result) {
	for _, r := range results {
		if r.Diagnosis == nil {
			continue
		}
		shown, launch := *r, *r.Launches[0]
		shown.Diagnosis = new(*r.Diagnosis)
		launch.Kernel = "#" + launchNumber(r) + " " + ShortName(launch.Kernel)
		shown.Launches = []*result.Launch{&launch}
		t.Diagnosis(&shown)
	}
	t.Ceilings(results)
}
