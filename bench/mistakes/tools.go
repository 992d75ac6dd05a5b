package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

var sanitizer = flag.String("sanitizer", "compute-sanitizer", "compute-sanitizer's path")

var tools = []string{"memcheck", "racecheck", "synccheck", "initcheck"}

// check is one tool on one version of a case.
type check struct {
	*planted
	version int
	tool    string
}

func (c check) String() string { return fmt.Sprintf("%s, MISTAKE=%d, %s", c.name, c.version, c.tool) }

// outcome is what a check gave. Warnings count as reports, but a kernel's failure alone does not.
type outcome struct {
	reports []string
	failure string // the tool or the host program did not work
}

// sanitizeAll runs every tool on both versions of each case. Starting a tool takes far longer than a case,
// so the cases of a kind first share a process. Those that it leaves unsettled each get their own.
func sanitizeAll(h host, cases []*planted) map[check]outcome {
	var batches []*[]check
	for _, group := range byKind(cases) {
		for _, tool := range tools {
			for _, version := range []int{twin, mistake} {
				var batch []check
				for _, c := range group {
					batch = append(batch, check{c, version, tool})
				}
				batches = append(batches, &batch)
			}
		}
	}
	outcomes := map[check]outcome{}
	for _, settled := range inParallel(batches, func(batch *[]check) map[check]outcome { return sanitize(h, *batch...) }) {
		maps.Copy(outcomes, settled)
	}
	var unsettled []check
	for _, batch := range batches {
		for _, c := range *batch {
			if _, ok := outcomes[c]; !ok {
				unsettled = append(unsettled, c)
			}
		}
	}
	maps.Copy(outcomes, inParallel(unsettled, func(c check) outcome { return sanitize(h, c)[c] }))
	return outcomes
}

var (
	// A report is a line of the tool's, and those that are indented beneath it.
	toolReport = regexp.MustCompile(`(?m)^========= \S.*\n(=========  .*\n)*`)
	// Banners, totals and the trap of a wait that gave up say nothing about the mistake.
	noFinding   = regexp.MustCompile(`^========= (COMPUTE-SANITIZER|\w+ SUMMARY|Target application returned|Trace/breakpoint trap)`)
	copyAddress = regexp.MustCompile(`host access to (0x\w+)`)
)

// sanitize runs checks of one tool in one process, and returns those that it settles. A single one is always settled.
func sanitize(h host, checks ...check) map[check]outcome {
	output, progress, err := runTool(h, checks)
	if !strings.Contains(progress, "finished\n") && !strings.Contains(progress, "failed: kernel: ") {
		if len(checks) > 1 {
			return nil
		}
		return map[check]outcome{checks[0]: {failure: fmt.Sprintf("%v\n%s%s", err, progress, output)}}
	}
	// A kernel that fails ends the process, so later cases have not started.
	started := checks[:strings.Count(progress, "started\n")]
	outcomes := map[check]outcome{}
	for _, c := range started {
		outcomes[c] = outcome{}
	}
	for _, report := range toolReport.FindAllString(output, -1) {
		if noFinding.MatchString(report) {
			continue
		}
		i := owner(report, started, progress)
		if i < 0 {
			return nil
		}
		c := started[i]
		if *verbose && len(outcomes[c].reports) < 3 {
			fmt.Printf("%s:\n%s", c, report)
		}
		outcomes[c] = outcome{reports: append(outcomes[c].reports, report)}
	}
	return outcomes
}

// owner finds the case that a report is about, by a file or an output's address in it, or returns -1.
func owner(report string, started []check, progress string) int {
	if len(started) == 1 {
		return 0
	}
	if address := copyAddress.FindStringSubmatch(report); address != nil {
		if before, _, found := strings.Cut(progress, "download "+address[1]+"\n"); found {
			return strings.Count(before, "started\n") - 1
		}
	}
	return slices.IndexFunc(started, func(c check) bool { return strings.Contains(report, c.name+".cu") })
}

// runTool returns what the tool printed, and what the host program did.
func runTool(h host, checks []check) (output, progress string, err error) {
	args := []string{"--tool", checks[0].tool, "--report-api-errors", "no", "--show-backtrace", "device", "--print-limit", "0"}
	if checks[0].tool == "racecheck" {
		// It looks for deadlocks only if asked, and must see one before the wait gives up.
		args = append(args, "--racecheck-deadlock-timeout", "700")
	}
	args = append(args, h.program())
	for _, c := range checks {
		args = append(args, h.job(c.planted, c.version))
	}
	limit, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	command := exec.CommandContext(limit, *sanitizer, args...)
	// The host program is the tool's child, and must end with it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	err = command.Run()
	return stdout.String(), stderr.String(), err
}
