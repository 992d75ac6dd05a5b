package result

import (
	"cmp"
	"slices"
)

// SameEnergy is the difference below which two energies are a tie: separate runs of one configuration differ by as much.
const SameEnergy = 0.02

// Energy is what the whole card uses while it runs a configuration back to back.
type Energy struct {
	Joules float64 `json:"joules"` // for one run
	Watts  float64 `json:"watts"`
}

// ByEnergy returns the results that could win and whose energy was measured, the least first.
func ByEnergy(results []*Result) (ranked []*Result) {
	for _, r := range results {
		if r.CanWin() && r.Energy != nil {
			ranked = append(ranked, r)
		}
	}
	slices.SortStableFunc(ranked, func(a, b *Result) int { return cmp.Compare(a.Energy.Joules, b.Energy.Joules) })
	return ranked
}

// TiedInEnergy takes two results that have one.
func TiedInEnergy(winner, r *Result) bool {
	return r.Energy.Joules <= (1+SameEnergy)*winner.Energy.Joules
}
