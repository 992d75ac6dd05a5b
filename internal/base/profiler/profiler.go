// Package profiler detects a profiler, sanitizer or debugger that is attached to this process.
package profiler

import (
	"os"
	"strings"
	"sync"
)

// Attached reports whether such a tool is attached. The tool would not see a kernel
// that runs in a server or a worker, because Go starts processes without the hooks
// by which NVIDIA's tools follow them.
var Attached = sync.OnceValue(attached)

func attached() bool {
	for _, variable := range os.Environ() {
		for _, prefix := range []string{"NV_COMPUTE_PROFILER", "NV_NSIGHT", "NV_TPS_", "NV_SANITIZER", "NSYS_", "CUDA_INJECTION"} {
			if strings.HasPrefix(variable, prefix) {
				return true
			}
		}
	}
	status, _ := os.ReadFile("/proc/self/status")
	_, tracer, known := strings.Cut(string(status), "TracerPid:\t")
	return known && !strings.HasPrefix(tracer, "0")
}
