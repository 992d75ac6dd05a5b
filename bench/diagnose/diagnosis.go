package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"kerf/internal/result"
)

// card is the device of the latest diagnosis.
var card = "no card"

// diagnose runs kerf diagnose. It is an error unless there are results, and each passed and has counts.
func diagnose(name string, args ...string) ([]*result.Result, time.Duration, error) {
	var stderr bytes.Buffer
	command := exec.Command(*kerf, append([]string{"diagnose", "--json"}, args...)...)
	command.Stderr = &stderr
	start := time.Now()
	stdout, exit := command.Output()
	wall := time.Since(start)
	keep(name+".json", stdout)

	var report result.Report
	unreadable := json.Unmarshal(stdout, &report)
	if report.Device != nil {
		card = report.Device.Name
	}
	for _, r := range report.Results {
		if !r.Status.Passed() || r.Diagnosis == nil || r.Counts == nil {
			return nil, wall, fmt.Errorf("%s is %s, and has no counts: %.400s", r.Problem, r.Status, strings.Join(append([]string{r.Message}, r.Notes...), "; "))
		}
	}
	if exit != nil || unreadable != nil || len(report.Results) == 0 {
		return nil, wall, fmt.Errorf("kerf gave no diagnosis (%s): %.600s", command.ProcessState, strings.TrimSpace(fmt.Sprintln(report.Error, &stderr)))
	}
	return report.Results, wall, nil
}

func keep(name string, output []byte) {
	if *keepDir != "" {
		must(os.MkdirAll(*keepDir, 0o777))
		write(*keepDir, name, string(output))
	}
}

func has(findings []result.Finding, kind result.Kind) bool {
	return slices.ContainsFunc(findings, func(f result.Finding) bool { return f.Kind == kind })
}

func startsWith(findings []result.Finding, kind result.Kind) bool {
	return len(findings) > 0 && findings[0].Kind == kind
}

// describe gives each finding as its kind, line and worth. An estimate has a tilde.
func describe(findings []result.Finding) string {
	if len(findings) == 0 {
		return "none"
	}
	var list []string
	for _, f := range findings {
		text := fmt.Sprintf("%s:%d", f.Kind, f.Line)
		switch {
		case f.Speedup == nil:
		case f.Measured:
			text += fmt.Sprintf(" %.2f", *f.Speedup)
		default:
			text += fmt.Sprintf(" ~%.2f", *f.Speedup)
		}
		list = append(list, text)
	}
	return strings.Join(list, ", ")
}

// microseconds is 0 on the emulator.
func microseconds(r *result.Result) float64 {
	if r.Time == nil {
		return 0
	}
	return r.Time.Median
}

// summary takes the last launch for the kernel, since a launcher may copy something first.
func summary(r *result.Result) string {
	l := r.Launches[len(r.Launches)-1]
	return fmt.Sprintf("%.1f µs, bound by %s, %.0f%% of the %s ceiling; findings: %s; cleared: %s",
		microseconds(r), l.Bound, 100*l.CeilingShare, l.Ceiling, describe(r.Findings), describe(r.Cleared))
}
