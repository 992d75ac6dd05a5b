// Package launch runs kerf and its peers for the benchmarks.
package launch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"

	"kerf/internal/result"
)

// Timed runs a command to its end, and ends the benchmark if it fails. started, if not nil, gets its process.
func Timed(command *exec.Cmd, started func(*os.Process)) (stdout []byte, wall time.Duration) {
	var out, stderr bytes.Buffer
	command.Stdout, command.Stderr = &out, &stderr
	start := time.Now()
	err := command.Start()
	if err == nil {
		if started != nil {
			started(command.Process)
		}
		err = command.Wait()
	}
	if err != nil {
		log.Fatalf("%s: %v\n%s%s", command, err, &out, &stderr)
	}
	return out.Bytes(), time.Since(start)
}

// Report reads the output of kerf --json, in which every result must be right and timed.
func Report(stdout []byte) (report result.Report) {
	if err := json.Unmarshal(stdout, &report); err != nil {
		log.Fatal(err)
	}
	for _, r := range report.Results {
		if r.Status != result.OK || r.Time == nil {
			log.Fatalf("%s %s on %s: %s, time %v: %s", r.Problem, r.Params, report.Device.Name, r.Status, r.Time, r.Message)
		}
	}
	return report
}

// Median is the middle value, or the greater of the two.
func Median[N float64 | time.Duration](values []N) N {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// AgainstTarget says whether a figure meets or misses its target, for the end of a line of output.
func AgainstTarget(met bool, target string, args ...any) string {
	return map[bool]string{true: "meets", false: "MISSES"}[met] + " the target of " + fmt.Sprintf(target, args...)
}
