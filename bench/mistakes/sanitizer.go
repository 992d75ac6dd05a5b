package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

// scoreSanitizer reports whether every twin is right on the card, and every check was made.
func scoreSanitizer(cases []*planted) bool {
	start := time.Now()
	folder, err := os.MkdirTemp("", "mistakes")
	must(err)
	defer os.RemoveAll(folder)
	var building sync.WaitGroup
	building.Go(func() { host(folder).build(cases) })
	cards := inParallel(cases, runOnCard)
	right := func(c *planted) bool { return cards[c].twin.Status == result.OK }
	for _, c := range cases {
		if !right(c) {
			fmt.Printf("TWIN FAILS %s: %s\n", c.name, describe(cards[c].twin))
		}
		if *verbose {
			fmt.Printf("%s on the card: %s\n", c.name, describe(cards[c].mistake))
		}
	}
	building.Wait()
	log.Printf("ran the cases on the card in %.0f s", time.Since(start).Seconds())
	outcomes := toolOutcomes(sanitizeAll(host(folder), cases))
	log.Printf("ran the tools too after %.0f s", time.Since(start).Seconds())
	complete := true
	for c, o := range outcomes {
		if o.failure != "" {
			fmt.Printf("NOT CHECKED %s: %s\n", c, o.failure)
			complete = false
		}
	}

	for _, c := range cases {
		fmt.Printf("%s: card %s, reported by %v, twin reported by %v\n", c.name, cards[c].mistake.Status, outcomes.reporting(c, mistake), outcomes.reporting(c, twin))
	}
	about, _ := launch.Timed(exec.Command(*sanitizer, "--version"), nil)
	fmt.Printf("%s, compute-sanitizer %s\n", cards[cases[0]].device, regexp.MustCompile(`\d+(\.\d+)+`).Find(about))
	printScore(cases,
		column{"twins ok", right},
		column{"card shows", func(c *planted) bool { return cards[c].shows() }},
		column{"sanitizer finds", func(c *planted) bool { return len(outcomes.findings(c)) > 0 }},
		column{"at the line", func(c *planted) bool { return slices.ContainsFunc(outcomes.findings(c), c.namedIn) }},
		column{"false alarms on twins", func(c *planted) bool { return len(outcomes.reporting(c, twin)) > 0 }})
	return complete && len(keep(cases, right)) == len(cases)
}

type toolOutcomes map[check]outcome

// reporting lists the tools that report anything about a version of a case.
func (o toolOutcomes) reporting(c *planted, version int) []string {
	return slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return len(o[check{c, version, tool}].reports) == 0 })
}

var fileAndLine = regexp.MustCompile(`[\w-]+\.\w+:\d+`)

// findings are the reports about a mistake, less those that the same tool makes of the same lines in the twin.
func (o toolOutcomes) findings(c *planted) (found []string) {
	places := func(report string) []string { return fileAndLine.FindAllString(report, -1) }
	for _, tool := range tools {
		for _, report := range o[check{c, mistake, tool}].reports {
			same := func(other string) bool { return slices.Equal(places(report), places(other)) }
			if !slices.ContainsFunc(o[check{c, twin, tool}].reports, same) {
				found = append(found, report)
			}
		}
	}
	return found
}
