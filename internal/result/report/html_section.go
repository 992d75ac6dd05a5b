package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/lazy"
	"kerf/internal/result"
	"kerf/internal/result/recording"
)

// section is what the page's scripts are told of one Input. Winners, ties and ceilings are settled here; the scripts draw them.
type section struct {
	Kind     string   `json:"kind"` // the command
	Title    string   `json:"title"`
	Spec     string   `json:"spec"`
	Files    []string `json:"files"`
	Device   string   `json:"device"`
	Cards    int      `json:"cards"` // that shared the work
	Compiler string   `json:"compiler"`
	Caveats  []caveat `json:"caveats,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	Problems []problem    `json:"problems"`
	Columns  []pageColumn `json:"columns"`

	Diagnosed *diagnosisSection `json:"diagnosed,omitempty"`
	Moved     *memorySection    `json:"moved,omitempty"`
	Verdict   string            `json:"verdict,omitempty"` // of a comparison
}

// caveat is a warning about how to read the results.
type caveat struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

// entry is a row of the section.
type entry struct {
	*result.Result
	winner      *result.Result // of its problem
	rank, cause int32          // from 1, or 0
}

func newSection(in Input) (*section, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	s := &section{Kind: in.kind(), Title: filepath.Base(cmp.Or(in.Spec, in.Paths[0])), Spec: in.Spec, Files: in.Paths,
		Device: cmp.Or(in.Device.Name, "an unnamed device"), Cards: in.cards(), Compiler: in.Compiler, Caveats: in.caveats(), Notes: in.notes()}
	rows := make([]entry, 0, len(in.Results))
	if s.Kind != "compare" {
		in.ForgetKeys()
	}
	for _, results := range inOrderOfSize(result.ByProblem(in.Results)) {
		rows = s.addProblem(rows, results, in.Device)
	}
	numberCauses(rows)
	s.Columns = pageColumns(rows)
	switch s.Kind {
	case "diagnose":
		s.Diagnosed = newDiagnosisSection(in.Workspace, rows, filepath.Dir(in.Paths[0]))
	case "compare":
		s.addComparisons(rows, in.Comparisons())
	case "memory":
		s.Moved = &memorySection{Advice: Advice(in.Results)}
		s.Columns = append(s.Columns, s.Moved.columns(rows)...)
	}
	return s, nil
}

// check refuses what reads as JSON but is not what kerf writes.
func (in Input) check() error {
	if len(in.Results) == 0 {
		return blame.Input.Errorf("%s holds no results", human.List(in.Paths))
	}
	for i, r := range in.Results {
		var fault string
		switch {
		case !r.Status.Known():
			fault = fmt.Sprintf("there is no status %q", r.Status)
		case (r.Transfer == nil) != (in.Results[0].Transfer == nil):
			fault = "results of kerf memory are mixed with others; give each command a file of its own"
		case r.Diagnosis != nil && slices.Contains(r.Launches, nil):
			fault = "one of its launches is null"
		default:
			continue
		}
		return blame.Input.Errorf("%s: result %d: %s", in.Paths[0], i+1, fault)
	}
	return nil
}

func (in Input) any(holds func(*result.Result) bool) bool {
	return slices.ContainsFunc(in.Results, holds)
}

// kind goes by the results first, since saved --json output names no command.
func (in Input) kind() string {
	switch command, _, _ := strings.Cut(in.Command, " "); {
	case in.Results[0].Transfer != nil:
		return "memory"
	case in.Results[0].Side != "":
		return "compare"
	case command == "diagnose" || in.any(func(r *result.Result) bool { return r.Diagnosis != nil }):
		return "diagnose"
	case command == "run" || command == "tune":
		return command
	case len(result.ByProblem(in.Results)) < len(in.Results) || in.any(func(r *result.Result) bool { return r.Replayed }):
		return "tune"
	}
	return "run"
}

func (in Input) cards() int {
	cards := map[string]bool{}
	for _, r := range in.Results {
		cards[r.Card] = true
	}
	delete(cards, "")
	return len(cards)
}

func (in Input) caveats() (caveats []caveat) {
	if in.Device.Emulated() {
		caveats = append(caveats, caveat{"emulator", "These kernels ran on the CPU, which checks them but takes no times."})
	}
	if in.any(func(r *result.Result) bool { return r.Replayed }) {
		caveats = append(caveats, caveat{"replayed", "These results were read from a recording, and not measured in this search."})
	} else if in.Device.Kind == recording.Kind {
		caveats = append(caveats, caveat{"recorded", "Another tool checked and timed these configurations."})
	}
	if in.cards() > 1 && !in.Decided() {
		caveats = append(caveats, caveat{"no final", "Several cards took these times, and the fastest have not been timed side by side on one: kerf tune --finalists does that."})
	}
	if in.any(func(r *result.Result) bool { return r.Energy != nil }) {
		caveats = append(caveats, caveat{"energy", "This tuning was for energy. Its winners are under Time against energy, and the other panels rank by time."})
	}
	if in.any(func(r *result.Result) bool { return r.Status == result.Unchecked }) {
		caveats = append(caveats, caveat{"unchecked", "Results with this status ran, but their output was not held to a right answer."})
	}
	return caveats
}

// notes says each once. Those past the first few stay with their rows.
func (in Input) notes() []string {
	const shown = 8
	var notes []string
	for _, r := range in.Results {
		for _, note := range r.Notes {
			if len(notes) < shown && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	if in.Loss != "" {
		return slices.Concat([]string{in.Loss}, in.Remarks, notes)
	}
	return slices.Concat(in.Remarks, notes)
}

// numbers matches figures, but not the digits that end a name.
var numbers = lazy.Regexp(`-?\b(0x[0-9a-fA-F]+|\d[\d,.]*(e[-+]?\d+)?)`)

// numberCauses gives one number to the failures whose messages differ only in their figures.
func numberCauses(rows []entry) {
	index := map[string]int32{}
	for i, r := range rows {
		if !failed(r.Result) {
			continue
		}
		key := string(r.Status) + numbers().ReplaceAllString(r.Message, "0")
		if index[key] == 0 {
			index[key] = int32(len(index) + 1)
		}
		rows[i].cause = index[key]
	}
}
