package compare

import (
	"fmt"

	"kerf/internal/base/blame"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/space"
)

// Files sets each problem's fastest result in one file against that in another.
func Files(files [2]*result.File, paths [2]string, listen event.Listener) (*result.Report, error) {
	record := experiment.NewRecord(&files[1].Device, listen)
	var groups [2][][]*result.Result
	var problems [2][]space.Point
	for side, f := range files {
		if f.Device.Emulated() {
			return record.Report, blame.Input.Errorf("%s comes from the emulator, and so has no times to compare", paths[side])
		}
		groups[side] = result.ByProblem(f.Results)
		for _, group := range groups[side] {
			problems[side] = append(problems[side], group[0].Problem)
		}
	}
	if a, b := files[0].Device, files[1].Device; a.Name != b.Name {
		record.Note(fmt.Sprintf("the cards differ: %s is from %s and %s from %s, so the ratios compare those too", paths[0], a.Name, paths[1], b.Name))
	} else if a.UUID != b.UUID || a.Driver != b.Driver {
		record.Note("the files come from two cards of one model, or two drivers, which can differ by a few percent")
	}
	pairs, notes, err := pair(problems, paths[0], paths[1])
	record.Note(notes...)
	for _, p := range pairs {
		a, b := representative(groups[0][p[0]], result.SideA), representative(groups[1][p[1]], result.SideB)
		found := &result.Comparison{Problem: a.Problem, A: a, B: b}
		if a.CanWin() && b.CanWin() {
			found.Judge(result.RatioOfRuns(*a.Time, *b.Time))
		}
		add(record.Report, found)
	}
	return record.Report, err
}

// representative is a problem's winner or, if it has none, its first result.
func representative(results []*result.Result, side string) *result.Result {
	r := *results[0]
	if winner, found := result.Best(results); found {
		r = *winner.Result
	}
	r.Side = side
	return &r
}
