package report

import (
	"fmt"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

func ofEnergy(figure func(*result.Energy) float64) func(*result.Result) string {
	return func(r *result.Result) string {
		if r.Energy == nil {
			return ""
		}
		return human.Figure(figure(r.Energy))
	}
}

// energyStanding is for a best result that has an energy.
func energyStanding(best, r *result.Result) string {
	if r.Energy == nil {
		return "too slow to use less"
	} else if result.TiedInEnergy(best, r) {
		return "tie"
	}
	return "+" + percent(r.Energy.Joules/best.Energy.Joules-1)
}

// Overall shows the one configuration for all problems, and what it loses on each.
func (t Text) Overall(o *result.Overall) {
	if o == nil {
		return
	}
	rows, losses := make([]*result.Result, len(o.Losses)), map[*result.Result]string{}
	for i, l := range o.Losses {
		rows[i], losses[l.Result] = l.Result, "+"+percent(l.Loss)
		if l.Loss == 0 {
			losses[l.Result] = "none"
		} else if l.Result.Dropped && l.Result.Energy == nil {
			losses[l.Result] = "about " + losses[l.Result]
		}
	}
	fmt.Fprintf(t.To, "\nbest overall, of %s: %s, which loses %s on average\n", human.Count(o.Candidates), o.Params, percent(o.Loss))
	loss := resultColumn{heading: "loses", cell: func(r *result.Result) string { return losses[r] }}
	writeTable(t.To, "  ", slices.Concat(pointColumns(rows, problemOf), timeColumns, []resultColumn{loss}), rows)
}
