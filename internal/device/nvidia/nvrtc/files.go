package nvrtc

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kerf/internal/device/nvidia/ffi"
)

// NVRTC has no dependency output, so its calls to the C library tell what it reads.
// It opens each place where a header could be, but only examines a second path to a header that has #pragma once.
var fileFunctions = map[string]ffi.PathArgument{"fopen": 0, "fopen64": 0, "stat": 0, "stat64": 0, "__xstat": 1, "__xstat64": 1}

var (
	// observed holds the libraries whose calls are reported.
	observed sync.Map
	// observer is the callback of the running compile. A process runs one compile at a time.
	observer atomic.Pointer[func(path string)]
)

func observeFiles(library string) error {
	if _, done := observed.Load(library); done {
		return nil
	}
	used, err := ffi.ReportPaths(library, fileFunctions, reportFile)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(used, opens) {
		return fmt.Errorf("%s does not open files with fopen, so kerf cannot tell which headers it reads", library)
	}
	observed.Store(library, true)
	return nil
}

func opens(function string) bool { return strings.HasPrefix(function, "fopen") }

func reportFile(function, path string) {
	report := observer.Load()
	// NVRTC also examines the name of each header that it has in memory, to no effect.
	if report != nil && (opens(function) || strings.HasPrefix(path, "/") && isFile(path)) {
		(*report)(path)
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// CompileAndReport is Compile that calls report with each path at which NVRTC is about to look for a file.
func (c *Compiler) CompileAndReport(p Program, report func(path string)) Output {
	observer.Store(&report)
	defer observer.Store(nil)
	return c.Compile(p)
}
