package result

import (
	"cmp"
	"slices"

	"kerf/internal/spec/space"
)

// SameSpeed is the difference below which two times are a tie, however tight
// their intervals: separate runs of one configuration differ by as much.
const SameSpeed = 0.005

// Winner is a problem's fastest configuration.
type Winner struct {
	*Result
	// Ties lists the other configurations that cannot be told from it.
	Ties []space.Point `json:"ties"`
}

// Ranked returns the results that could win, fastest first.
func Ranked(results []*Result) []*Result {
	ranked := slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return !r.Status.Passed() || r.Time == nil })
	slices.SortStableFunc(ranked, func(a, b *Result) int { return cmp.Compare(a.Time.Median, b.Time.Median) })
	return ranked
}

// Tied reports whether r cannot be told from the winner.
func Tied(winner, r *Result) bool {
	return !r.Dropped && (r.Time.Median <= winner.Time.Median*(1+SameSpeed) || r.Time.Low <= winner.Time.High)
}

// Best returns the winner among one problem's results, if any was timed.
func Best(results []*Result) (Winner, bool) {
	ranked := Ranked(results)
	if len(ranked) == 0 {
		return Winner{}, false
	}
	winner := Winner{ranked[0], []space.Point{}}
	for _, r := range ranked[1:] {
		if Tied(ranked[0], r) {
			winner.Ties = append(winner.Ties, r.Params)
		}
	}
	return winner, true
}

// ByProblem groups results, in the order that their problems first appear.
func ByProblem(results []*Result) (groups [][]*Result) {
	index := map[string]int{}
	for _, r := range results {
		key := r.Problem.Key()
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], r)
	}
	return groups
}
