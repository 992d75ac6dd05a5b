package cpu

import (
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/ptx"
)

const (
	mbarrierBytes = 8
	mostArrivals  = 1<<20 - 1 // and bytes
)

// mbarrier is kept beside the shared memory that it stands for. The state that an arrival returns
// has the number of its phase, and above that the arrivals that were pending.
type mbarrier struct {
	offset            uint32
	expected, pending int
	number            uint32 // of the phase
	phase, previous   *phase
	// arrivals has what all arrivals released, and completed what those of the earlier phases did.
	arrivals, completed race.Clock
	initialized         race.Access
}

// phase is the time in which an mbarrier collects arrivals and bytes.
type phase struct {
	done                     race.Completion
	barrier                  *mbarrier
	number                   uint32
	expectedBytes, gotBytes  int
	lastExpect, lastTransfer race.Access
	lastArrival              race.Access
	// ends are for the first warp that sees the phase complete.
	ends []func()
}

func (m *mbarrier) beginPhase() {
	next := &phase{barrier: m, number: m.number}
	if m.phase != nil {
		m.phase.done.Later = &next.done
	}
	m.previous, m.phase, m.pending = m.phase, next, m.expected
}

// advance ends the phase if it has all its arrivals and bytes.
func (m *mbarrier) advance() {
	if m.pending == 0 && m.phase.expectedBytes == m.phase.gotBytes {
		if m.previous != nil {
			m.phase.ends = append(m.previous.ends, m.phase.ends...)
		}
		m.completed.Join(&m.arrivals)
		m.number++
		m.beginPhase()
	}
}

// mbarrierAccess lowers the address of an mbarrier.
func (l *lowerer) mbarrierAccess(o *ptx.Operand, s space) *access {
	a := l.access(o, s, mbarrierBytes, "read")
	a.verb = "use as an mbarrier"
	a.site |= race.Strong
	return a
}

// mbarrierOperands consumes the modifiers that all mbarrier instructions have. The address is operand number at.
func (l *lowerer) mbarrierOperands(at, least, most int) (*access, []ptx.Operand) {
	l.takeScope()
	l.Take("relaxed release acquire")
	l.Need("b64")
	s := l.takeSpace()
	operands := l.operandsBetween(least, most)
	return l.mbarrierAccess(&operands[at], s), operands
}

// eachMbarrier visits the active lanes with the offset of their mbarrier.
func (w *warp) eachMbarrier(a *access, visit func(lane int, offset uint32)) {
	if outside := w.active &^ w.locate(a); outside != 0 {
		w.stop(w.fault(firstLane(outside), "illegal address: an mbarrier outside shared memory"))
	}
	for lane := range eachLane(w.active) {
		visit(lane, w.block.sharedOffset(w.core.hostAddresses[lane]))
	}
}

// mbarrierAt checks that the use of an mbarrier comes after its initialization.
func (w *warp) mbarrierAt(a *access, lane int, offset uint32) *mbarrier {
	m := w.block.mbarriers[offset]
	if m == nil {
		// If its initialization comes later, that is reported as a race with this read.
		m = &mbarrier{offset: offset, expected: mostArrivals}
		m.beginPhase()
		w.block.mbarriers[offset] = m
	}
	by := w.laneAccess(a, lane)
	w.checkRace(a, lane, offset, w.races.CheckRead(offset, mbarrierBytes, by))
	w.races.RecordRead(offset, mbarrierBytes, by)
	if m.initialized == 0 && w.block.unwritten == nil {
		w.block.unwritten = w.fault(lane, "%s of %s, which no mbarrier.init has set up", a.verb, w.block.sharedByte(offset))
	}
	return m
}

func (l *lowerer) mbarrier() {
	switch operation := l.Need("init inval arrive arrive_drop expect_tx complete_tx test_wait try_wait pending_count"); operation {
	case "init":
		l.initMbarrier()
	case "inval":
		a, _ := l.mbarrierOperands(0, 1, 1)
		l.emit(func(w *warp) { w.eachMbarrier(a, func(_ int, offset uint32) { delete(w.block.mbarriers, offset) }) })
	case "arrive", "arrive_drop":
		l.arriveAtMbarrier(operation == "arrive_drop")
	case "expect_tx", "complete_tx":
		l.countBytes(operation == "expect_tx")
	case "pending_count":
		l.Need("b64")
		args := l.arguments([]alu.Type{alu.U64})
		l.emitForm(alu.Op{Lane: func(state, _, _, _ uint64) uint64 { return state >> 32 }}, l.destination(&l.in.Operands[0]), args)
	default:
		l.testMbarrier()
	}
}

func (l *lowerer) initMbarrier() {
	a, operands := l.mbarrierOperands(0, 2, 2)
	a.verb, a.writes, a.site = "mbarrier.init", true, a.site&^race.Strong|race.Copied
	l.shared.noteStore(a, mbarrierBytes)
	count := l.source(&operands[1], alu.U32)
	l.emit(func(w *warp) {
		w.eachMbarrier(a, func(lane int, offset uint32) {
			m := &mbarrier{offset: offset, expected: w.mbarrierCount(count, lane, 1), initialized: w.laneAccess(a, lane)}
			m.beginPhase()
			old := w.block.mbarriers[offset]
			repeats := old != nil && old.expected == m.expected && old.number == 0 && old.phase.lastArrival == 0
			w.noteWrite(a, lane, offset, mbarrierBytes, !repeats)
			w.block.mbarriers[offset] = m
		})
	})
}

// mbarrierCount reads a number of arrivals or of bytes.
func (w *warp) mbarrierCount(s slot, lane int, least uint32) int {
	count := uint32(w.reg(s)[lane])
	if count < least || count > mostArrivals {
		w.stop(w.fault(lane, "%s with a count of %d, which must be from %d to %d", w.instruction().Name(), count, least, mostArrivals))
	}
	return int(count)
}

func (l *lowerer) arriveAtMbarrier(drops bool) {
	l.Take("noComplete")
	expects := l.Has("expect_tx")
	a, operands := l.mbarrierOperands(1, 2, 3)
	count, bytes := l.constant(1), l.constant(0)
	if len(operands) == 3 && expects {
		bytes = l.source(&operands[2], alu.U32)
	} else if len(operands) == 3 {
		count = l.source(&operands[2], alu.U32)
	}
	state := l.destination(&operands[0])
	l.emit(func(w *warp) {
		w.eachMbarrier(a, func(lane int, offset uint32) {
			m, n := w.mbarrierAt(a, lane, offset), w.mbarrierCount(count, lane, 0)
			if expects {
				m.expectBytes(w.mbarrierCount(bytes, lane, 0), w.laneAccess(a, lane))
			}
			w.regs[state.slot][lane] = uint64(m.number) | uint64(m.pending)<<32
			if drops {
				m.expected -= n
			}
			w.arriveAt(m, a, lane, n)
		})
	})
}

func (w *warp) arriveAt(m *mbarrier, a *access, lane, count int) {
	if count > m.pending {
		w.stop(w.fault(lane, "an arrival too many at the mbarrier at %s: %s", w.block.sharedByte(m.offset), w.describePhase(m)))
	}
	m.phase.lastArrival = w.laneAccess(a, lane)
	w.releaseTo(m)
	m.pending -= count
	m.advance()
}

func (w *warp) releaseTo(m *mbarrier) {
	w.races.Release(w.number, &m.arrivals)
	w.block.stuckRounds = 0
}

func (m *mbarrier) expectBytes(bytes int, by race.Access) {
	m.phase.expectedBytes, m.phase.lastExpect = m.phase.expectedBytes+bytes, by
}

// deliver counts bytes that have arrived.
func (w *warp) deliver(m *mbarrier, a *access, lane, bytes int) {
	m.phase.gotBytes, m.phase.lastTransfer = m.phase.gotBytes+bytes, w.laneAccess(a, lane)
	w.releaseTo(m)
	m.advance()
}

func (l *lowerer) countBytes(expects bool) {
	a, operands := l.mbarrierOperands(0, 2, 2)
	count := l.source(&operands[1], alu.U32)
	l.emit(func(w *warp) {
		w.eachMbarrier(a, func(lane int, offset uint32) {
			if m, bytes := w.mbarrierAt(a, lane, offset), w.mbarrierCount(count, lane, 0); expects {
				m.expectBytes(bytes, w.laneAccess(a, lane))
				m.advance()
			} else {
				w.deliver(m, a, lane, bytes)
			}
		})
	})
}

// arriveAfterCopies lowers cp.async.mbarrier.arrive. The copies are done already.
func (l *lowerer) arriveAfterCopies() {
	l.Need("arrive")
	count := 0
	if l.Has("noinc") {
		count = 1
	}
	a, _ := l.mbarrierOperands(0, 1, 1)
	l.emit(func(w *warp) {
		w.awaitCopies(allGroups)
		w.eachMbarrier(a, func(lane int, offset uint32) { w.arriveAt(w.mbarrierAt(a, lane, offset), a, lane, count) })
	})
}
