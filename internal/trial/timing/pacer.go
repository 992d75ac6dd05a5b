package timing

import (
	"time"

	"kerf/internal/device"
)

const (
	// An H200 lowers its clock after 30 ms at full power, and is then back to its best within 0.6 s of rest.
	longestBurst = 8 * time.Millisecond
	longestRest  = time.Second
	// A longer sample reaches the limit by itself, whatever came before it.
	longestPaced = 30 * time.Millisecond
	restStep     = 20 * time.Millisecond
	// pacedFor is how long pacing lasts after the card was last seen at its limit.
	pacedFor = 10 * time.Second
	// The idle time after a burst, as a multiple of it. A sweep takes the least, since it only ranks.
	leastIdle, mostIdle = 1, 7
)

// pacer keeps a card below its power limit, once that has lowered the clock, by leaving it idle between short bursts.
// A time then does not depend on how long the command has kept the card busy.
type pacer struct {
	timer device.Timer
	until time.Time
	idle  int
	burst time.Duration // so far
	next  time.Time     // of the next burst
}

func (p *pacer) active() bool { return time.Now().Before(p.until) }

func (p *pacer) wait() { time.Sleep(time.Until(p.next)) }

// ran adds a sample to the burst. If another would not fit, an idle time of at most so many times the burst follows.
func (p *pacer) ran(sample time.Duration, most int) {
	if p.burst += sample; p.burst+sample > longestBurst {
		p.next, p.burst = time.Now().Add(min(p.burst*time.Duration(min(p.idle, most)), longestRest)), 0
	}
}

// begin starts or prolongs the pacing, and waits for the clock to come back.
func (p *pacer) begin(deadline time.Time) {
	if !p.active() {
		p.idle = leastIdle
	}
	end := time.Now().Add(longestRest)
	if !deadline.IsZero() && deadline.Before(end) {
		end = deadline
	}
	for p.timer.Boost().AtPowerLimit && time.Now().Before(end) {
		time.Sleep(restStep)
	}
	p.until = time.Now().Add(pacedFor)
}

// react reports whether the latest samples were slowed by the limit, and new ones would now be paced better.
func (p *pacer) react(most int, deadline time.Time) bool {
	switch {
	case !p.timer.Boost().Slowed:
		return false
	case p.active() && p.idle >= most:
		p.until = time.Now().Add(pacedFor)
		return false
	case p.active():
		p.idle = 2*p.idle + 1
	}
	p.begin(deadline)
	return true
}
