package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"regexp"
	"strings"

	"kerf/internal/result"
)

// verdict says, for a mistake and for its twin, what went against the emulator. Both are "" if nothing did.
type verdict struct{ miss, alarm string }

func scoreEmulator(cases []*planted) bool {
	verdicts := inParallel(cases, judgeEmulator)
	found := func(c *planted) bool { return verdicts[c].miss == "" }
	quiet := func(c *planted) bool { return verdicts[c].alarm == "" }
	for _, c := range cases {
		if !found(c) {
			fmt.Printf("MISSED %s, lines %v: %s\n  %s %s\n", c.name, c.marked, verdicts[c].miss, *kerf, strings.Join(emulate(c, mistake), " "))
		}
		if !quiet(c) {
			fmt.Printf("TWIN FAILS %s: %s\n  %s %s\n", c.name, verdicts[c].alarm, *kerf, strings.Join(emulate(c, twin), " "))
		}
	}
	printScore(cases, column{fmt.Sprintf("found at the line in %d of %[1]d runs", *runs), found}, column{"twins ok", quiet})
	return len(keep(cases, found)) == len(cases) && len(keep(cases, quiet)) == len(cases)
}

// gaveUp matches the fault of a wait that ran out of time, which shows a hang but not its cause.
var gaveUp = regexp.MustCompile(`\btrap`)

func judgeEmulator(c *planted) (v verdict) {
	if r := runKerf(1, emulate(c, twin)...).Results[0]; r.Status != result.OK {
		v.alarm = describe(r)
	}
	for run := 1; run <= *runs; run++ {
		r := runKerf(1, emulate(c, mistake)...).Results[0]
		if r.Status != result.Fault || !c.namedIn(r.Message) || gaveUp.MatchString(r.Message) {
			v.miss = fmt.Sprintf("run %d is %s", run, describe(r))
			break
		}
		if *verbose && run == 1 {
			fmt.Printf("%s: %s\n", c.name, r.Message)
		}
	}
	return v
}

func emulate(c *planted, version int) []string {
	return []string{"run", c.spec, "--device", "cpu", "--timeout", "20s", "--set", fmt.Sprint("MISTAKE=", version)}
}

// runKerf ends the benchmark unless kerf gives so many results. Its exit status adds nothing to them.
func runKerf(results int, args ...string) (report result.Report) {
	command := exec.Command(*kerf, append(args, "--json")...)
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if json.Unmarshal(stdout, &report) != nil || len(report.Results) != results {
		log.Fatalf("%s gave %d results, not %d: %v\n%s", command, len(report.Results), results, err, &stderr)
	}
	return report
}

func describe(r *result.Result) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", r.Status, r.Message), ": ")
}
