package cpu

// spinDetector distinguishes a loop that waits for another thread from one that works. A
// path that spins must yield; one that works must not, or the lanes that wait
// for it to converge would run ahead.
type spinDetector struct {
	loopsLeft int
	turns     int // that ran out
	// seen and seenBefore are hashes of what this and the previous iteration polled.
	seen, seenBefore uint64
	polled           bool // in this turn
	// In this turn, a test of an mbarrier has failed; the warp has read what another cluster may change; it has got somewhere.
	awaitsMbarrier, pollsMemory, moved bool
}

// turnsBeforeSuspected is how many turns a loop with only plain loads runs before it is suspected of spinning.
const turnsBeforeSuspected = 64

func (s *spinDetector) maySpin() bool { return s.turns >= turnsBeforeSuspected }

const loopsPerTurn = 4096

func (s *spinDetector) newTurn() {
	s.loopsLeft, s.polled, s.awaitsMbarrier, s.pollsMemory, s.moved = loopsPerTurn, false, false, false, false
}

// poll notes a read of something that another thread may change.
func (s *spinDetector) poll(address, value uint64) {
	s.pollsMemory = true
	s.see(address, value)
}

func (s *spinDetector) awaitMbarrier(offset, phase uint64) {
	s.awaitsMbarrier = true
	s.see(offset, phase)
}

// whyYielded is for a turn in which some path has yielded.
func (s *spinDetector) whyYielded() progress {
	switch {
	case !s.awaitsMbarrier || s.pollsMemory:
		return spinning
	case s.moved:
		return working
	}
	return waiting
}

func (s *spinDetector) see(address, value uint64) {
	const odd = 0x9e3779b97f4a7c15
	s.seen, s.polled = ((s.seen+address)*odd+value)*odd|1, true
}

// looped counts a backward jump, and reports whether the path should yield.
func (s *spinDetector) looped() bool {
	s.loopsLeft--
	if s.loopsLeft <= 0 {
		s.turns++
		yield := s.polled || s.turns%turnsBeforeSuspected == 0
		if yield {
			s.newTurn() // for the warp's other paths
			s.moved = true
		}
		return yield
	}
	if s.seen == 0 {
		return false
	}
	repeated := s.seen == s.seenBefore
	s.seen, s.seenBefore = 0, s.seen
	return repeated
}
