package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// limitGarbage keeps Go's collector from letting a large heap double. A million results then fit in a gigabyte.
func limitGarbage() {
	const least, headroom = 880 << 20, 1.1
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(least, int64(headroom*float64(live[0].Value.Uint64()))))
	// This runs again after the next collection, so that the limit stays above what is in use.
	runtime.AddCleanup(new([32]byte), func(struct{}) { limitGarbage() }, struct{}{})
}
