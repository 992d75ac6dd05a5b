package trial

import "time"

// hostClock times what the host does and waits for, which a card's events cannot see.
type hostClock struct {
	start time.Time
	last  time.Duration
}

func startHostClock() hostClock { return hostClock{start: time.Now()} }

// split returns the microseconds since the last one.
func (c *hostClock) split() float64 {
	before := c.last
	c.last = time.Since(c.start)
	return float64(c.last-before) / float64(time.Microsecond)
}
