package cubin

import (
	"slices"
	"strconv"

	"kerf/internal/base/lazy"
)

// Usage is what ptxas reports of a kernel, for one thread.
type Usage struct {
	Registers   int
	SharedBytes int // static, for a block
	LocalBytes  int
	// The bytes that the spilling instructions move, if each runs once. They include the functions that the kernel calls.
	SpillStores, SpillLoads int
}

var (
	entryLine    = lazy.Regexp(`Compiling entry function '([^']+)'`)
	spillLine    = lazy.Regexp(`Function properties for (\S+)\n.* (\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads`)
	registerLine = lazy.Regexp(`Used (\d+) registers(?:.*?(\d+) bytes smem)?`)
)

// ReadUsage finds a kernel in the log of ptxas -v. The first of functions is the kernel, and the rest are those that it calls.
func ReadUsage(log string, functions []string) (u Usage) {
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	// A function may be compiled anew for each kernel, or once for all. So the kernel's own part of the log comes first.
	for _, at := range entryLine().FindAllStringSubmatchIndex(log, -1) {
		if log[at[2]:at[3]] == functions[0] {
			log = log[at[1]:] + log[:at[0]]
			break
		}
	}
	if m := registerLine().FindStringSubmatch(log); m != nil {
		u.Registers, u.SharedBytes = number(m[1]), number(m[2])
	}
	reports := spillLine().FindAllStringSubmatch(log, -1)
	for _, name := range functions {
		if at := slices.IndexFunc(reports, func(m []string) bool { return m[1] == name }); at >= 0 {
			u.LocalBytes += number(reports[at][2])
			u.SpillStores += number(reports[at][3])
			u.SpillLoads += number(reports[at][4])
		}
	}
	return u
}
