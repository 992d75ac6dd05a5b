package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

// pairSets hold specs named KIND.toml or KIND-WHAT.toml, whose two problems are the sick kernel and then the cured one.
var pairSets = []struct {
	name    string
	folders []string
}{
	{"used in developing the model", []string{"examples/diagnose", "bench/diagnose/pairs"}},
	{"written after the model was fixed", []string{"bench/diagnose/unseen"}},
}

// grade says which demands a pair meets. One that fails to run meets none.
type grade struct {
	cause bool // the first finding is of the pair's kind
	worth bool // so it is, and its worth is within 1.5 times of the cure's speed-up
	cured bool // the cured kernel has no finding of that kind
}

func pairs(string) {
	fmt.Println("pair: kind:line and worth of each finding (~ if estimated) | the cure's speed-up | the cured kernel's findings")
	var lines []string
	var all []grade
	for _, set := range pairSets {
		var grades []grade
		for _, folder := range set.folders {
			specs, err := filepath.Glob(folder + "/*.toml")
			must(err)
			for _, spec := range specs {
				if only.MatchString(strings.TrimSuffix(spec, ".toml")) {
					grades = append(grades, gradePair(spec))
				}
			}
		}
		if len(grades) > 0 {
			lines = append(lines, totals(set.name, grades))
			all = append(all, grades...)
		}
	}
	if len(lines) != 1 {
		lines = append(lines, totals("in all", all))
	}
	fmt.Println(strings.Join(lines, "\n"))
}

func gradePair(spec string) (g grade) {
	name := strings.TrimSuffix(filepath.Base(spec), ".toml")
	prefix, _, _ := strings.Cut(name, "-")
	kind := result.Kind(prefix)
	results, _, err := diagnose(filepath.Base(filepath.Dir(spec))+"-"+name, spec)
	if err == nil && len(results) != 2 {
		err = fmt.Errorf("it has %d results, not 2", len(results))
	}
	if err != nil {
		fmt.Printf("%s: FAILED: %v\n", name, err)
		return g
	}
	sick, cured := results[0], results[1]
	gain := speedup(sick, cured)
	g.cause, g.cured = startsWith(sick.Findings, kind), !has(cured.Findings, kind)
	if g.cause && sick.Findings[0].Speedup != nil {
		worth := *sick.Findings[0].Speedup
		g.worth = max(worth/gain, gain/worth) <= 1.5
	}
	fmt.Printf("%s: %s | %.2f (%.1f to %.1f µs) | %s%s\n", name, describe(sick.Findings), gain, microseconds(sick), microseconds(cured), describe(cured.Findings), g.misses())
	return g
}

// speedup is for equal work: a pair whose sizes differ says how much each does, under [work].
func speedup(sick, cured *result.Result) float64 {
	switch {
	case sick.Time == nil || cured.Time == nil:
		return 0
	case sick.GFlops > 0:
		return cured.GFlops / sick.GFlops
	case sick.GBps > 0:
		return cured.GBps / sick.GBps
	}
	return sick.Time.Median / cured.Time.Median
}

func (g grade) misses() (text string) {
	if !g.cause {
		text = " CAUSE"
	} else if !g.worth {
		text = " WORTH"
	}
	if !g.cured {
		text += " KEPT"
	}
	if text != "" {
		text = " | misses" + text
	}
	return text
}

func totals(name string, grades []grade) string {
	share := func(percent int, meets func(grade) bool) string {
		count := 0
		for _, g := range grades {
			if meets(g) {
				count++
			}
		}
		return fmt.Sprintf("%d, which %s", count, launch.AgainstTarget(count > 0 && 100*count >= percent*len(grades), "%d%%", percent))
	}
	return fmt.Sprintf("%s, %d pairs %s:\n  the first finding names the cause in %s\n  its worth is within 1.5 times in %s\n  the cured kernel is rid of it in %s", card, len(grades), name,
		share(90, func(g grade) bool { return g.cause }), share(75, func(g grade) bool { return g.worth }), share(100, func(g grade) bool { return g.cured }))
}
