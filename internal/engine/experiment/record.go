package experiment

import (
	"cmp"
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/result"
)

// Record is where a command's results go: its report, its listener and any result file.
type Record struct {
	Report  *result.Report
	Listen  event.Listener
	Journal *result.Journal // nil without a result file
}

// NewRecord has no Journal yet.
func NewRecord(dev *device.Info, listen event.Listener) *Record {
	return &Record{Report: result.NewReport(dev), Listen: listen}
}

// Note adds to the report the notes that it lacks.
func (r *Record) Note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(r.Report.Notes, note) {
			r.Report.Notes = append(r.Report.Notes, note)
			r.Listen(event.Note{Text: note})
		}
	}
}

// Save writes a result to the result file, if there is one.
func (r *Record) Save(one *result.Result) error {
	if r.Journal == nil {
		return nil
	}
	return r.Journal.Add(one)
}

// Solved announces one problem's final results, after their notes. The report gets the winner, if there is one.
func (r *Record) Solved(results []*result.Result, winner *result.Winner) {
	if winner != nil {
		r.Report.Best = append(r.Report.Best, *winner)
	}
	for _, one := range results {
		for _, note := range one.Notes {
			r.Listen(event.Note{Text: note})
		}
	}
	r.Listen(event.Solved{Results: results, Winner: winner})
}

// NameWinner is Solved with the best of the results, if there are any.
func (r *Record) NameWinner(results []*result.Result) {
	if winner, found := result.Best(results); found {
		r.Solved(results, &winner)
	} else if len(results) > 0 {
		r.Solved(results, nil)
	}
}

// Finish closes the result file, and returns the report with what was found before any error.
func (r *Record) Finish(err error) (*result.Report, error) {
	if r.Journal != nil {
		err = cmp.Or(err, r.Journal.Close())
	}
	return r.Report, err
}
