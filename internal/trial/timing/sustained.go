package timing

import (
	"slices"
	"time"
)

const (
	// Runs under LeastHungry microseconds spend most of a sample in launching and flushing, and draw little power.
	LeastHungry = 20
	// settlingTime lets the clock find the level that the power limit allows, and NVML report it.
	settlingTime = 400 * time.Millisecond
	// sustainedFrom is the multiple of a time above which the sustained one is worth showing.
	sustainedFrom = 1.02
	// batchExcess is how much longer a sample reads in a full batch than alone, in microseconds, on Hopper.
	batchExcess = 1
)

// underLoad samples with no pause until the rule is met, and for at least so long. If the card's power limit
// slows the runs meanwhile, it also returns the time at which they settle, and then takes the samples again in bursts.
func (s *series) underLoad(rule stoppingRule, least time.Duration) (times []float64, sustained float64) {
	if s.pacer.active() {
		s.pacer.begin(s.deadline)
	}
	s.mostIdle, s.busy = 0, 0
	defer func() { s.mostIdle = mostIdle }()
	times = s.untilSettled(rule)
	if len(times) == 0 || s.summary(times).Median < LeastHungry || s.length > longestPaced {
		return afterWarmup(times), 0
	}
	all := s.keepBusy(slices.Clone(times), least)
	// NVML reports the limit late, so the last samples are also held to the first, which came before it.
	count := max(min(int(longestBurst/s.length), len(all)/3), 1)
	slowing := s.summary(all[len(all)-count:]).Median > sustainedFrom*s.summary(all[:count]).Median+batchExcess
	if !slowing && !s.timer.Boost().Slowed {
		return afterWarmup(times), 0
	}
	all = s.keepBusy(all, settlingTime)
	if !s.timer.Boost().Slowed || s.err != nil {
		return afterWarmup(times), 0
	}
	sustained = s.summary(all[len(all)/2:]).Median
	s.mostIdle = mostIdle
	s.pacer.begin(s.deadline)
	return s.inBursts(func() []float64 { return afterWarmup(s.untilSettled(rule)) }), sustained
}

func (s *series) canPace() bool { return s.mostIdle > 0 && s.length <= longestPaced }

// keepBusy adds samples to times until the series has kept the card busy for so long, or the deadline is near.
// The samples go in full batches, which leave the card the least rest.
func (s *series) keepBusy(times []float64, span time.Duration) []float64 {
	for s.err == nil && s.busy < span {
		before, count := s.busy, min(s.affordable(longestRest), int((span-s.busy)/s.length)+1)
		times = append(times, s.takeIn(count, s.fullBatch)...)
		if s.busy == before {
			break
		}
	}
	return times
}

// inBursts calls take again for as long as the power limit slows its samples, and more idle time may cure that.
func (s *series) inBursts(take func() []float64) []float64 {
	times := take()
	for s.err == nil && s.canPace() && s.affordable(time.Hour) > len(times) && s.pacer.react(s.mostIdle, s.deadline) {
		if again := take(); len(again) > 0 || s.err != nil {
			times = again
		}
	}
	return times
}
