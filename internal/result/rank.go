package result

import (
	"cmp"
	"slices"

	"kerf/internal/spec/space"
)

// SameSpeed is the difference below which two times are a tie, however tight
// their intervals: separate runs of one configuration differ by as much.
const SameSpeed = 0.005

// Winner is a problem's best configuration.
type Winner struct {
	*Result
	// Ties lists the other configurations that cannot be told from it.
	Ties []space.Point `json:"ties"`
	// Variants holds the best result of each variant that has one, best first.
	Variants []*Result `json:"variants,omitempty"`
}

// Objective is the figure that rankings minimize, with its interval. It is the time in microseconds.
type Objective struct{ Value, Low, High float64 }

// CanWin reports whether the result passed, and has an Objective.
func (r *Result) CanWin() bool { return r.Status.Passed() && r.Time != nil }

// Objective is for a result that CanWin.
func (r *Result) Objective() Objective {
	t := r.Time.InOneProcess()
	return Objective{t.Median, t.Low, t.High}
}

// Behind is r's Objective as a multiple of the leader's.
func (r *Result) Behind(leader *Result) float64 {
	return r.Objective().Value / leader.Objective().Value
}

// Within reports whether r's Objective is at most this multiple of the leader's.
func (r *Result) Within(factor float64, leader *Result) bool {
	return r.Objective().Value <= factor*leader.Objective().Value
}

// Ranked returns the results that could win, best first.
func Ranked(results []*Result) []*Result {
	// Sorting the values beside their places spares a large tuning millions of cache misses.
	type placed struct {
		value float64
		at    int
	}
	order := make([]placed, 0, len(results))
	for at, r := range results {
		if r.CanWin() {
			order = append(order, placed{r.Time.Median, at})
		}
	}
	slices.SortFunc(order, func(a, b placed) int { return cmp.Or(cmp.Compare(a.value, b.value), a.at-b.at) })
	ranked := make([]*Result, len(order))
	for i, p := range order {
		ranked[i] = results[p.at]
	}
	return ranked
}

// Tied reports whether r cannot be told from the winner.
func Tied(winner, r *Result) bool {
	if r.Time.Low > (1+SameSpeed)*winner.Time.High && r.Time.Low <= r.Time.Median {
		return false // as most are, which is quick to see
	}
	return !r.Dropped && (r.Within(1+SameSpeed, winner) || r.Objective().Low <= winner.Objective().High)
}

// Best returns the winner among one problem's results, if any was timed: by energy if that was measured, and else by time.
func Best(results []*Result) (Winner, bool) {
	if ranked := ByEnergy(results); ranked != nil {
		return WinnerOf(ranked, TiedInEnergy)
	}
	return WinnerOf(Ranked(results), Tied)
}

// WinnerOf takes results that are in order, best first.
func WinnerOf(ranked []*Result, tied func(winner, r *Result) bool) (Winner, bool) {
	if len(ranked) == 0 {
		return Winner{}, false
	}
	winner := Winner{Result: ranked[0], Ties: []space.Point{}}
	if winner.Variant != "" {
		for _, own := range ByVariant(ranked) {
			winner.Variants = append(winner.Variants, own[0])
		}
	}
	for _, r := range ranked[1:] {
		if tied(ranked[0], r) {
			winner.Ties = append(winner.Ties, r.Params)
		}
	}
	return winner, true
}

// ByProblem groups results, in the order that their problems first appear.
func ByProblem(results []*Result) [][]*Result {
	var last space.Point
	key := ""
	return groupBy(results, func(r *Result) string {
		if !slices.Equal(r.Problem, last) {
			last, key = r.Problem, r.Problem.Key()
		}
		return key
	})
}

// ByVariant groups results, in the order that their variants first appear. Results without one are one group.
func ByVariant(results []*Result) [][]*Result {
	return groupBy(results, func(r *Result) string { return r.Variant })
}

func groupBy(results []*Result, keyOf func(*Result) string) (groups [][]*Result) {
	index := map[string]int{}
	for len(results) > 0 {
		key, run := keyOf(results[0]), 1
		for run < len(results) && keyOf(results[run]) == key {
			run++
		}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]], results = append(groups[index[key]], results[:run]...), results[run:]
	}
	return groups
}
