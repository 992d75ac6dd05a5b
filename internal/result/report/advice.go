package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/device/transfer"
	"kerf/internal/result"
)

// minSwitchGain is how much faster another strategy must be. The host's own speed wanders by that much.
const minSwitchGain = 1.05

// Advice says which strategy to use at which sizes, or is "" if no two were timed on one problem.
// It stays with a strategy for as long as that is near the fastest, so that noise is no change of winner.
func Advice(results []*result.Result) string {
	var rows []row
	for _, among := range result.ByProblem(results) {
		if ranked := result.Ranked(among); len(ranked) > 0 {
			rows = append(rows, ranked)
		}
	}
	if !slices.ContainsFunc(rows, func(ranked row) bool { return len(ranked) > 1 }) {
		return ""
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(sizeOf(a), sizeOf(b)) })
	var parts []string
	for start := 0; start < len(rows); {
		name, length := longestLead(rows[start:])
		strategy, _ := transfer.Lookup(name)
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", name, strategy.Meaning, span(rows, start, start+length-1))))
		start += length
	}
	lead := "Use "
	if slices.ContainsFunc(rows, func(ranked row) bool { return len(ranked) < len(transfer.Strategies) }) {
		lead = "Of those that ran, use "
	}
	return lead + strings.Join(parts, ", then ") + "."
}

// longestLead finds the strategy that is fastest, or near enough, in the most rows from the first on.
// Among equals it takes the one that loses least.
func longestLead(rows []row) (name string, length int) {
	leastLoss := 0.0
	for _, candidate := range rows[0] {
		lead, loss := 0, 0.0
		for _, ranked := range rows {
			at := slices.IndexFunc(ranked, func(r *result.Result) bool { return r.Strategy == candidate.Strategy })
			if at < 0 || !result.Tied(ranked[0], ranked[at]) && !ranked[at].Within(minSwitchGain, ranked[0]) {
				break
			}
			lead, loss = lead+1, loss+ranked[at].Behind(ranked[0])
		}
		if lead > length || lead == length && loss < leastLoss {
			name, length, leastLoss = candidate.Strategy, lead, loss
		}
	}
	return name, length
}

func span(rows []row, first, last int) string {
	place := func(i int) string {
		if problem := rows[i][0].Problem; len(problem) > 0 {
			return fmt.Sprintf("%s (%s)", human.Bytes(sizeOf(rows[i])), problem)
		}
		return human.Bytes(sizeOf(rows[i]))
	}
	switch {
	case first == last:
		return "at " + place(first)
	case first == 0 && last == len(rows)-1:
		return "at every size"
	case first == 0:
		return "up to " + place(last)
	case last == len(rows)-1:
		return "from " + place(first) + " up"
	}
	return "from " + place(first) + " to " + place(last)
}
