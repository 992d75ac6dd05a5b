package cpu

// spinWatch tells a loop that waits for another thread from one that works. A
// path that spins must make way; one that works must not, or the lanes that wait
// for it to converge would run ahead.
type spinWatch struct {
	loopsLeft int
	turns     int // that ran out
	// seen and seenBefore digest what this and the last iteration polled.
	seen, seenBefore uint64
	polled           bool // in this turn
}

// turnsBeforeDoubt is how long a loop with only plain loads runs before it may be a wait after all.
const turnsBeforeDoubt = 64

func (s *spinWatch) doubtful() bool { return s.turns >= turnsBeforeDoubt }

func (s *spinWatch) newTurn() {
	const loopsPerTurn = 4096
	s.loopsLeft, s.polled = loopsPerTurn, false
}

// poll notes a read of something that another thread may change.
func (s *spinWatch) poll(address, value uint64) {
	const odd = 0x9e3779b97f4a7c15
	s.seen, s.polled = ((s.seen+address)*odd+value)*odd|1, true
}

// looped counts a backward jump, and reports whether the path should rest.
func (s *spinWatch) looped() bool {
	s.loopsLeft--
	if s.loopsLeft <= 0 {
		s.turns++
		rest := s.polled || s.turns%turnsBeforeDoubt == 0
		if rest {
			s.newTurn() // for the warp's other paths
		}
		return rest
	}
	if s.seen == 0 {
		return false
	}
	repeated := s.seen == s.seenBefore
	s.seen, s.seenBefore = 0, s.seen
	return repeated
}
