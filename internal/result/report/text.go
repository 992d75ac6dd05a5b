package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

const (
	shownRows     = 5
	shownFailures = 10
)

// Text writes results as tables.
type Text struct {
	To io.Writer
	// All shows every row, and Verbose the compiler's whole log.
	All, Verbose bool
	Colour       bool
}

// Run shows one result for each problem and variant.
func (t Text) Run(results []*result.Result) {
	if len(results) == 0 {
		return
	}
	columns := slices.Concat(pointColumns(results, problemOf), pointColumns(results, paramsOf), []resultColumn{statusColumn, errorColumn}, timeColumns)
	writeTable(t.To, "", columns, results)
	if each := results[0].Each; each != nil {
		figures := make([]string, len(each))
		for i, run := range each {
			figures[i] = human.Figure(run)
		}
		fmt.Fprintln(t.To, "each run, in µs:", strings.Join(figures, " "))
	}
	var said []string
	for _, r := range results {
		if r.Status.Passed() && r.Message == "" || slices.Contains(said, r.Message) {
			continue
		}
		said = append(said, r.Message)
		if len(results) > 1 && r.Status != result.CompileError {
			fmt.Fprintf(t.To, "%s: ", labelOf(r))
		} else if len(results) > 1 && r.Variant != "" {
			fmt.Fprintf(t.To, "variant %s: ", r.Variant)
		}
		status := string(r.Status)
		if !r.Status.Passed() {
			status = t.paint(red, status)
		}
		fmt.Fprintf(t.To, "%s: %s\n", status, indentRest(t.Cause(r), "  "))
	}
}

// Cause says why a result is not ok.
func (t Text) Cause(r *result.Result) string {
	if t.Verbose && r.Log != "" {
		return r.Log
	} else if r.Status == result.Unchecked && r.Message == "" {
		return "the spec gives no right answer"
	}
	return r.Message
}

// Problem shows how the configurations of one problem fared.
func (t Text) Problem(results []*result.Result, winner *result.Winner) {
	fmt.Fprintln(t.To)
	if problem := results[0].Problem; len(problem) > 0 {
		fmt.Fprintln(t.To, problem)
	}
	passed := slices.DeleteFunc(slices.Clone(results), func(r *result.Result) bool { return !r.Status.Passed() })
	if winner != nil {
		ranked, _ := result.Standings(results)
		t.ranking(ranked)
	} else if len(passed) > 0 && (t.All || len(passed) < len(results)) {
		t.rows(append(pointColumns(passed, paramsOf), statusColumn, errorColumn), passed, shownFailures)
	}
	t.failures(results)
	t.variants(results, winner)
	fmt.Fprintf(t.To, "  %s\n", t.conclusion(results, passed, winner))
}

func (t Text) rows(columns []resultColumn, rows []*result.Result, most int) {
	if t.All || len(rows) <= most+1 {
		most = len(rows)
	}
	writeTable(t.To, "  ", columns, rows[:most])
	if most < len(rows) {
		fmt.Fprintf(t.To, "  … and %s more that passed (--all shows them)\n", human.Count(len(rows)-most))
	}
}

func (t Text) ranking(ranked []*result.Result) {
	ranks := make(map[*result.Result]int, len(ranked))
	for i, r := range ranked {
		ranks[r] = i + 1
	}
	rank := resultColumn{heading: "#", cell: func(r *result.Result) string { return strconv.Itoa(ranks[r]) }}
	t.rows(slices.Concat([]resultColumn{rank}, pointColumns(ranked, paramsOf), timeColumns, []resultColumn{t.standing(ranked[0])}), ranked, shownRows)
}

// standing says how far behind the best each result is.
func (t Text) standing(best *result.Result) resultColumn {
	return resultColumn{left: true, cell: func(r *result.Result) string {
		switch {
		case !r.CanWin():
			return ""
		case r == best:
			return t.paint(green, "best")
		case best.Energy != nil:
			return energyStanding(best, r)
		case result.Tied(best, r):
			return "tie"
		case best.Objective().Value == 0:
			return ""
		case r.Dropped && r.Behind(best) >= 1.5:
			return fmt.Sprintf("%.1f× slower, dropped early", r.Behind(best))
		case r.Dropped:
			return "+" + percent(r.Behind(best)-1) + ", dropped early"
		}
		return "+" + percent(r.Behind(best)-1)
	}}
}

// failures shows each cause once, and some of every status.
func (t Text) failures(results []*result.Result) {
	var causes [][]*result.Result
	index := map[string]int{}
	for _, r := range results {
		if r.Status.Passed() {
			continue
		}
		if _, seen := index[r.Message]; !seen || t.All {
			index[r.Message], causes = len(causes), append(causes, nil)
		}
		causes[index[r.Message]] = append(causes[index[r.Message]], r)
	}
	hidden, shown := 0, map[result.Status]bool{}
	for i, alike := range causes {
		r := alike[0]
		if !t.All && i >= shownFailures && shown[r.Status] {
			hidden += len(alike)
			continue
		}
		shown[r.Status] = true
		fmt.Fprintf(t.To, "  %s: %s\n    %s\n", t.paint(red, string(r.Status)), andMore(alike), indentRest(t.Cause(r), "    "))
	}
	if hidden > 0 {
		fmt.Fprintf(t.To, "  … and %s more that failed (--all shows them)\n", human.Count(hidden))
	}
}

func (t Text) conclusion(results, passed []*result.Result, winner *result.Winner) string {
	total := human.Of(len(results), "configuration")
	unchecked := slices.DeleteFunc(slices.Clone(passed), func(r *result.Result) bool { return r.Status != result.Unchecked })
	others := "" // names those that are unchecked beside ones that are ok
	if len(unchecked) > 0 {
		others = fmt.Sprintf("\n  unchecked: %s: %s", andMore(unchecked), t.Cause(unchecked[0]))
	}
	switch {
	case len(passed) == 0:
		return "no configuration passed, of " + human.Count(len(results))
	case winner == nil && len(unchecked) == len(passed):
		return human.Count(len(passed)) + " of " + total + " ran, unchecked: " + t.Cause(passed[0])
	case winner == nil:
		return human.Count(len(passed)) + " of " + total + " passed" + others
	}
	text := "best: " + winner.Params.String()
	if len(winner.Params) == 0 {
		text += "the only configuration"
	}
	text += " at " + human.Figure(winner.Time.Median) + " µs"
	if winner.Energy != nil {
		text += " and " + human.Figure(1e3*winner.Energy.Joules) + " mJ"
	}
	if len(winner.Ties) > 0 {
		text += ", in a tie with " + human.Of(len(winner.Ties), "other")
	}
	if winner.Replayed {
		text += " (replayed)"
	}
	if winner.Status == result.Unchecked {
		return text + " (unchecked: " + t.Cause(winner.Result) + ")"
	}
	return text + others
}

// andMore names the first configuration, and counts the rest.
func andMore(results []*result.Result) string {
	if len(results) == 1 {
		return results[0].Params.String()
	}
	text := results[0].Params.String() + " and " + human.Count(len(results)-1) + " more"
	if variants := len(result.ByVariant(results)); variants > 1 {
		text += ", in " + human.Of(variants, "variant")
	}
	return text
}

// Winners sums up a tuning of several problems.
func (t Text) Winners(winners []result.Winner) {
	if len(winners) < 2 {
		return
	}
	rows, ties := make([]*result.Result, len(winners)), map[*result.Result]string{}
	for i, winner := range winners {
		rows[i] = winner.Result
		if len(winner.Ties) > 0 {
			ties[winner.Result] = human.Count(len(winner.Ties))
		}
	}
	fmt.Fprintln(t.To, "\nwinners")
	tied := resultColumn{heading: "ties", cell: func(r *result.Result) string { return ties[r] }}
	writeTable(t.To, "  ", slices.Concat(pointColumns(rows, problemOf), pointColumns(rows, paramsOf), timeColumns, []resultColumn{tied}), rows)
}
