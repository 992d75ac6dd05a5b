// Package procfs lets tests and benchmarks watch kerf's processes from outside.
package procfs

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// status returns the first word of a line of a process's status, or "" if it is gone.
func status(pid int, key string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	if words := strings.Fields(rest); len(words) > 0 {
		return words[0]
	}
	return ""
}

// Alive reports whether the process exists and is no zombie.
func Alive(pid int) bool {
	state := status(pid, "State")
	return state != "" && state != "Z"
}

// Resident is the process's memory in bytes.
func Resident(pid int) int64 {
	kibibytes, _ := strconv.ParseInt(status(pid, "VmRSS"), 10, 64)
	return kibibytes << 10
}

// Workers lists a process's workers of this role, or of any if role is "".
func Workers(parent int, role string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || status(pid, "PPid") != strconv.Itoa(parent) {
			continue
		}
		if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); strings.Contains(string(line), "--worker="+role) {
			pids = append(pids, pid)
		}
	}
	return pids
}
