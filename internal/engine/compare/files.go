package compare

import (
	"cmp"
	"fmt"

	"kerf/internal/base/blame"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/space"
)

// Representatives keeps only each problem's winner or, if it has none, its first result.
func Representatives(f *result.File) *result.File {
	few := &result.File{Header: f.Header}
	for _, results := range result.ByProblem(f.Results) {
		winner, _ := result.Best(results)
		few.Results = append(few.Results, cmp.Or(winner.Result, results[0]))
	}
	return few
}

// Files sets each problem's result in one file against that in another. It takes Representatives.
func Files(files [2]*result.File, paths [2]string, listen event.Listener) (*result.Report, error) {
	record := experiment.NewRecord(&files[1].Device, listen)
	var problems [2][]space.Point
	for side, f := range files {
		if f.Device.Emulated() {
			return record.Report, blame.Input.Errorf("%s comes from the emulator, and so has no times to compare", paths[side])
		}
		for _, r := range f.Results {
			problems[side] = append(problems[side], r.Problem)
		}
	}
	if a, b := files[0].Device, files[1].Device; a.Name != b.Name {
		record.Note(fmt.Sprintf("the cards differ: %s is from %s and %s from %s, so the ratios compare those too", paths[0], a.Name, paths[1], b.Name))
	} else if a.UUID != b.UUID || a.Driver != b.Driver {
		record.Note("the files come from two cards of one model, or two drivers, which can differ by a few percent")
	}
	record.Note(result.TimerNotes(paths[:], files[:])...)
	pairs, notes, err := pair(problems, paths[0], paths[1])
	record.Note(notes...)
	for _, p := range pairs {
		a, b := files[0].Results[p[0]], files[1].Results[p[1]]
		a.Side, b.Side = result.SideA, result.SideB
		found := &result.Comparison{Problem: a.Problem, A: a, B: b}
		if a.CanWin() && b.CanWin() {
			found.Judge(result.RatioOfRuns(*a.Time, *b.Time))
		}
		add(record.Report, found)
	}
	return record.Report, err
}
