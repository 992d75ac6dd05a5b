package main

import (
	"time"

	"kerf/internal/testkit/procfs"
)

// watchMemory samples the resident memory of kerf and its trial worker until the result is called.
func watchMemory(pid int) (peak func() int64) {
	stop, most := make(chan struct{}), make(chan int64)
	go func() {
		var seen int64
		for {
			now := procfs.Resident(pid)
			for _, worker := range procfs.Workers(pid, "trial") {
				now += procfs.Resident(worker)
			}
			seen = max(seen, now)
			select {
			case <-stop:
				most <- seen
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-most
	}
}
