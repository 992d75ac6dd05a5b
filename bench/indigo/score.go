package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"text/tabwriter"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

const targetPercent = 90

type tally struct{ codes, reached, found int }

func (t tally) add(r *run) tally {
	t.codes++
	if r.reached {
		t.reached++
		if r.foundRace() {
			t.found++
		}
	}
	return t
}

// printScore lists what went wrong and then the totals, and reports whether they meet the targets.
func printScore(runs []*run) bool {
	var correct, alarms, wrong int
	var all tally
	byBugs := map[string]tally{}
	for _, r := range runs {
		if r.bugs() == bugFree {
			correct++
			if r.program.Status != result.OK {
				alarms++
				r.print("FALSE ALARM")
			} else if !r.matches {
				wrong++
				r.print("WRONG RESULT")
			}
			continue
		}
		all, byBugs[r.bugs()] = all.add(r), byBugs[r.bugs()].add(r)
		switch {
		case !r.reached:
			r.print("not reached")
		case !r.foundRace():
			r.print("MISSED")
		case *verbose:
			r.print("found")
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "bugs\tcodes\trace reached\tfound\t")
	for _, bugs := range slices.Sorted(maps.Keys(byBugs)) {
		t := byBugs[bugs]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t\n", bugs, t.codes, t.reached, t.found)
	}
	must(table.Flush())
	quiet, enough := correct > 0 && alarms+wrong == 0, all.reached > 0 && 100*all.found >= targetPercent*all.reached
	fmt.Printf("%d bug-free codes: %d false alarms and %d wrong results, which %s\n", correct, alarms, wrong, launch.AgainstTarget(quiet, "none"))
	fmt.Printf("%d races reached: %d found (%.1f%%), which %s\n", all.reached, all.found, 100*float64(all.found)/float64(max(all.reached, 1)),
		launch.AgainstTarget(enough, "%d%%", targetPercent))
	return quiet && enough
}
