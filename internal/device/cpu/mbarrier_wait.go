package cpu

import (
	"fmt"
	"slices"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
)

// mbarrierTest is a test_wait or a try_wait, for messages.
type mbarrierTest struct {
	barrier *mbarrier
	by      race.Access
	at      path
	parity  uint32
	phase   uint32 // that the mbarrier was in
}

func (l *lowerer) testMbarrier() {
	l.Take("parity") // a state's lowest bit is its parity
	a, operands := l.mbarrierOperands(1, 3, 4)
	state, done := l.source(&operands[2], alu.U64), l.destination(&operands[0])
	l.emit(func(w *warp) {
		var lanes uint32
		var test mbarrierTest
		w.eachMbarrier(a, func(lane int, offset uint32) {
			if parity := uint32(w.reg(state)[lane]) & 1; test.barrier == nil || test.barrier.offset != offset || test.parity != parity {
				m := w.mbarrierAt(a, lane, offset)
				test = mbarrierTest{m, w.laneAccess(a, lane), w.path, parity, m.number}
				w.noteTest(test)
			}
			lanes |= (test.parity ^ test.phase) & 1 << lane
		})
		w.setPredicate(done, lanes)
	})
}

func (w *warp) noteTest(test mbarrierTest) {
	m := test.barrier
	if test.parity == test.phase&1 {
		w.failedTest = test
		w.spin.awaitMbarrier(uint64(m.offset), uint64(m.number))
		return
	}
	w.passedTest = test
	w.spin.moved = true
	if m.previous == nil {
		return
	}
	w.races.Acquire(w.number, &m.completed)
	w.races.Await(&m.previous.done, w.number)
	for _, end := range m.previous.ends {
		end()
	}
	m.previous.ends = nil
}

// describePhase says what an mbarrier's current phase has had, and what it lacks.
func (w *warp) describePhase(m *mbarrier) string {
	p := m.phase
	text := fmt.Sprintf("phase %d has had %d of its %d arrivals", m.number, m.expected-m.pending, m.expected)
	if m.pending > 0 && m.pending < m.expected {
		text += fmt.Sprintf(" (the last by %s, and the count set by %s)", w.describe(p.lastArrival), w.describe(m.initialized))
	}
	if bytes := w.describeBytes(p); bytes != "" {
		text += ", and " + bytes
	}
	return text
}

// describeBytes is "" if a phase has had the bytes that it expects.
func (w *warp) describeBytes(p *phase) string {
	if p.expectedBytes == p.gotBytes {
		return ""
	}
	text := fmt.Sprintf("a wrong byte count: it expects %d bytes", p.expectedBytes)
	if p.lastExpect != 0 {
		text += " (from " + w.describe(p.lastExpect) + ")"
	}
	text += fmt.Sprintf(" and got %d", p.gotBytes)
	if p.lastTransfer != 0 {
		text += " (the last from " + w.describe(p.lastTransfer) + ")"
	}
	return text
}

func (w *warp) describe(a race.Access) string {
	return w.nameOf(w.block.index, a) + w.core.kernel.atSite(a)
}

// reportStuckWaits faults warps that wait for mbarriers which nothing can complete. It starts with the likeliest cause.
func reportStuckWaits(stuck []*warp) {
	suspicion := func(w *warp) int {
		switch m := w.failedTest.barrier; {
		case m.phase.expectedBytes != m.phase.gotBytes && m.pending == 0:
			return 2
		case m.pending < m.expected:
			return 1
		}
		return 0
	}
	w := slices.MaxFunc(stuck, func(a, b *warp) int { return suspicion(a) - suspicion(b) })
	test := &w.failedTest
	m := test.barrier
	text := fmt.Sprintf("a wait for parity %d of the mbarrier at %s never ends: %s", test.parity, w.block.sharedByte(m.offset), w.describePhase(m))
	if p := m.previous; suspicion(w) == 0 && p != nil {
		text += fmt.Sprintf(" (a wrong phase? the last arrival of phase %d was by %s)", p.number, w.describe(p.lastArrival))
	} else if suspicion(w) == 0 {
		text += " (a wrong phase, or a missing arrival?)"
	}
	sites := []int{test.by.Site()}
	for _, other := range stuck {
		if by := other.failedTest.by; !slices.Contains(sites, by.Site()) {
			sites = append(sites, by.Site())
			text += fmt.Sprintf("; %s waits too, for parity %d", w.describe(by), other.failedTest.parity)
		}
	}
	w.stop(w.faultAt(&test.at, test.by.Lane(), "%s", text))
}

func (p *phase) began(writes bool) string {
	if writes {
		return "began to copy to"
	}
	return "began to copy from"
}

func (p *phase) missingWait(w *warp, done *race.Completion) string {
	m := p.barrier
	text := fmt.Sprintf("no wait for phase %d of the mbarrier at %s", p.number, w.block.sharedByte(m.offset))
	if test := w.passedTest; test.barrier == m && test.phase <= p.number {
		text += fmt.Sprintf(" (the wait%s, for parity %d, passed before that phase ended: a wrong phase or byte count?)", w.core.kernel.atSite(test.by), test.parity)
	}
	if before := m.previous; p == m.phase && before != nil && p.lastExpect == 0 && before.lastExpect != 0 {
		text += fmt.Sprintf(" (phase %d ended after the %d bytes that %s expected)", before.number, before.expectedBytes, w.describe(before.lastExpect))
	} else if bytes := w.describeBytes(p); bytes != "" && m.pending == 0 {
		text += ", which has " + bytes
	}
	return text
}
