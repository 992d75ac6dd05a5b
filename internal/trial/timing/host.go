package timing

import (
	"runtime/debug"
	"time"
)

// runsPerCollection bounds the garbage that piles up while the collector is off.
const runsPerCollection = 1024

// HostClock times what the host does and waits for, which a card's events cannot see.
type HostClock struct {
	start time.Time
	last  time.Duration
}

// StartHostClock returns a clock that is running.
func StartHostClock() HostClock { return HostClock{start: time.Now()} }

// Split returns the microseconds since the last Split.
func (c *HostClock) Split() float64 {
	before := c.last
	c.last = time.Since(c.start)
	return float64(c.last-before) / float64(time.Microsecond)
}

// PauseCollector keeps Go's collector, and its work in the background, out of the runs until resume is called.
func PauseCollector() (resume func()) {
	debug.FreeOSMemory()
	percent := debug.SetGCPercent(-1)
	return func() { debug.SetGCPercent(percent) }
}

// RepeatOnHost calls run for the numbers from 1 to count, and returns how many calls it made.
// It stops early if run returns false, or if two more runs would not end before the deadline.
func RepeatOnHost(count int, deadline time.Time, run func(number int) (more bool)) int {
	for number := 1; number < count; number++ {
		started := time.Now()
		if !run(number) || !deadline.IsZero() && 2*time.Since(started) > time.Until(deadline) {
			return number
		}
		if number%runsPerCollection == 0 {
			debug.FreeOSMemory()
		}
	}
	run(count)
	return count
}
