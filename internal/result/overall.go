package result

import (
	"math"

	"kerf/internal/spec/space"
)

// Overall is the one configuration that is best across all problems.
type Overall struct {
	Variant string      `json:"variant,omitempty"`
	Params  space.Point `json:"params"`
	// Loss is the geometric mean of Losses.
	Loss   float64 `json:"loss"`
	Losses []Loss  `json:"losses"`
	// Candidates counts the configurations that have a figure for every problem.
	Candidates int `json:"candidates"`
}

// Loss is how a configuration fares on one problem.
type Loss struct {
	Result *Result `json:"result"`
	// Loss is the share by which its time, or its energy, exceeds that of the problem's winner.
	Loss float64 `json:"loss"`
}

// Standings lists the results that could win a problem, best first, each with its cost: its energy if the problem was tuned for that, or else its time.
func Standings(results []*Result) (ranked []*Result, cost func(*Result) float64) {
	if ranked = ByEnergy(results); ranked != nil {
		return ranked, func(r *Result) float64 { return r.Energy.Joules }
	}
	return Ranked(results), func(r *Result) float64 { return max(r.Time.Median, leastTime) }
}

// BestOverall returns nil if no configuration could win every problem.
func BestOverall(results []*Result) *Overall {
	problems := ByProblem(results)
	losses, inOrder := map[string][]Loss{}, []string(nil)
	for i, own := range problems {
		ranked, cost := Standings(own)
		for _, r := range ranked {
			key := r.Params.Key()
			if i == 0 {
				inOrder = append(inOrder, key)
			}
			if len(losses[key]) == i {
				losses[key] = append(losses[key], Loss{r, tidy(cost(r)/cost(ranked[0]) - 1)})
			}
		}
	}
	var best *Overall
	candidates := 0
	for _, key := range inOrder {
		if len(losses[key]) < len(problems) {
			continue
		}
		var logs float64
		for _, l := range losses[key] {
			logs += math.Log1p(l.Loss)
		}
		candidates++
		if mean, r := tidy(math.Expm1(logs/float64(len(problems)))), losses[key][0].Result; best == nil || mean < best.Loss {
			best = &Overall{Variant: r.Variant, Params: r.Params, Loss: mean, Losses: losses[key]}
		}
	}
	if best != nil {
		best.Candidates = candidates
	}
	return best
}

// NoOverall says why BestOverall may find none.
const NoOverall = "no configuration passed and was measured on every problem, so none is best overall"
