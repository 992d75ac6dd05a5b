package finding

import (
	"fmt"
	"slices"

	"kerf/internal/engine/diagnose/probe"
)

// wasteful is how many times the ideal an access must take to be suspected. One that is only misaligned stays below.
const wasteful = 1.5

func wastes(a probe.Access) bool { return a.Units >= wasteful*(a.Units-a.Excess) }

// wastefulAccesses lists such loads and stores of a space that take far more units than they need, if that is much of its traffic.
func (s *Subject) wastefulAccesses(space probe.Space, such func(probe.Access) bool) []probe.Access {
	const leastShare = 0.08
	all := s.accesses(func(a probe.Access) bool { return a.Space == space && a.Verb != probe.Atomic })
	found := filter(all, func(a probe.Access) bool { return wastes(a) && such(a) })
	if sum(found, excess) < leastShare*sum(all, units) {
		return nil
	}
	return found
}

// wasteOf words the evidence, as "loads take 32 sectors per request where 4 would do". It also returns the lanes' step in the worst access.
func wasteOf(accesses []probe.Access, noun string) (text string, step int64) {
	worst := slices.MaxFunc(accesses, func(a, b probe.Access) int { return int(a.Excess - b.Excess) })
	count, taken := sum(accesses, requests), sum(accesses, units)
	return fmt.Sprintf("%s take %s %s per request where %s would do", verbsOf(accesses), brief(taken/count), noun, brief((taken-sum(accesses, excess))/count)), worst.Step
}

func makeIdeal(a *probe.Access) {
	a.Units, a.Excess = a.Units-a.Excess, 0
	a.Misses = min(a.Misses, a.Units)
}
