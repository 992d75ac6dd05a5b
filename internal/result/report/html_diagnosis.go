package report

import (
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/result"
)

// diagnosisSection is what only the results of kerf diagnose have.
type diagnosisSection struct {
	Results []pageDiagnosis `json:"results,omitempty"`
	// Sources has the lines of each file that is still as it was diagnosed.
	Sources  []pageSource `json:"sources,omitempty"`
	Headings []string     `json:"headings"` // of a line's Cells
}

type pageSource struct {
	File  string   `json:"file"`
	Lines []string `json:"lines"`
}

type pageDiagnosis struct {
	Row      int              `json:"row"`
	Launches []pageLaunch     `json:"launches,omitempty"`
	Ceilings *result.Ceilings `json:"ceilings"`
}

type pageLaunch struct {
	Kernel    string  `json:"kernel"`
	Shape     string  `json:"shape"`
	Time      float64 `json:"time,omitempty"`
	Occupancy float64 `json:"occupancy"`
	result.Roofline
	Counted  bool          `json:"counted"`
	Facts    []string      `json:"facts"`
	Units    []result.Unit `json:"units,omitempty"`
	Limit    string        `json:"limit,omitempty"`
	Findings []pageFinding `json:"findings,omitempty"`
	Lines    []pageLine    `json:"lines,omitempty"`
}

type pageFinding struct {
	result.Finding
	Worth   string `json:"worth"`
	Also    string `json:"also,omitempty"`
	Outcome string `json:"outcome,omitempty"` // of its Experiment
	Cleared bool   `json:"cleared"`
}

type pageLine struct {
	result.Place
	Code         string    `json:"code"`
	Instructions int64     `json:"instructions"`
	Cells        []float64 `json:"cells"`
	SASS         []string  `json:"sass,omitempty"`
}

// newDiagnosisSection looks for sources from the working folder, and from that of the results.
func newDiagnosisSection(w workspace.Workspace, rows []entry, folder string) *diagnosisSection {
	d := &diagnosisSection{}
	for _, c := range lineCounts {
		d.Headings = append(d.Headings, c.heading)
	}
	var files []string
	recorded := map[string][]result.Line{}
	record := func(line result.Line) {
		if recorded[line.File] == nil {
			files = append(files, line.File)
		}
		recorded[line.File] = append(recorded[line.File], line)
	}
	for row, r := range rows {
		if r.Diagnosis == nil {
			continue
		}
		one := pageDiagnosis{Row: row, Ceilings: r.Ceilings}
		for i, l := range r.Launches {
			launch := newPageLaunch(l, r.Diagnosis, i)
			for _, f := range launch.Findings {
				record(result.Line{Place: f.Place, Code: f.Code})
			}
			for _, line := range l.Lines {
				shown := pageLine{Place: line.Place, Code: line.Code, Instructions: line.Counts.Instructions, SASS: line.SASS}
				for _, c := range lineCounts {
					shown.Cells = append(shown.Cells, c.of(line.Counts))
				}
				launch.Lines = append(launch.Lines, shown)
				record(line)
			}
			one.Launches = append(one.Launches, launch)
		}
		d.Results = append(d.Results, one)
	}
	for _, file := range files {
		for _, path := range []string{file, filepath.Join(folder, file)} {
			if lines := unchanged(w, path, recorded[file]); lines != nil {
				d.Sources = append(d.Sources, pageSource{file, lines})
				break
			}
		}
	}
	return d
}

func newPageLaunch(l *result.Launch, d *result.Diagnosis, index int) pageLaunch {
	launch := pageLaunch{Kernel: l.Kernel, Shape: "<<<" + shape(l.Grid) + ", " + shape(l.Block) + ">>>", Occupancy: l.Occupancy,
		Roofline: l.Roofline, Counted: l.Counts != nil, Facts: []string{resourceUse(l), roofline(l), sampling(l)},
		Units: busyUnits(l), Limit: limit(l)}
	if l.Time != nil {
		launch.Time = l.Time.Median
	}
	for i, f := range slices.Concat(d.Findings, d.Cleared) {
		if f.Launch == index {
			launch.Findings = append(launch.Findings, pageFinding{f, worth(f), otherLines(f), experiment(f), i >= len(d.Findings)})
		}
	}
	return launch
}

// sourceEndings keeps results from elsewhere from drawing other files into a page that may be passed on.
var sourceEndings = strings.Fields(".cu .cuh .ptx .c .cc .cpp .cxx .h .hh .hpp .hxx .inc .inl")

// unchanged returns the lines of a source file, if it has every recorded line where it was.
func unchanged(w workspace.Workspace, path string, recorded []result.Line) []string {
	if _, given := w.Given(path); !given && !w.IsPlainFile(path) || !slices.Contains(sourceEndings, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	text, err := textfile.Read(w, path)
	if err != nil {
		return nil
	}
	// Converting to runes replaces bytes that are not UTF-8 as JSON did in the record.
	lines, witnessed := strings.Split(strings.TrimSuffix(string([]rune(text)), "\n"), "\n"), false
	for _, line := range recorded {
		if line.Line < 1 || line.Code == "" {
			continue
		} else if line.Line > len(lines) || strings.TrimSpace(lines[line.Line-1]) != line.Code {
			return nil
		}
		witnessed = true
	}
	if !witnessed {
		return nil
	}
	return lines
}
