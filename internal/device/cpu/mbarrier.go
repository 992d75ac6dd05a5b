package cpu

import (
	"math"
	"unsafe"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
)

// mbarrier is the emulator's own layout of that opaque 64-bit object. The state
// that an arrival returns is the number of its phase.
type mbarrier struct {
	pending, expected uint16
	phase             uint32
}

func (m *mbarrier) arrive(count uint16) {
	m.pending -= count
	if m.pending == 0 {
		m.pending, m.phase = m.expected, m.phase+1
	}
}

// mbarrierAccess lowers the address of an mbarrier, with the modifiers that go with it.
func (l *lowerer) mbarrierAccess(operand int, verb string) *access {
	l.takeOrder()
	l.Need("b64")
	s := l.takeSpace()
	l.fenced = true
	a := l.access(&l.operandsBetween(operand+1, operand+3)[operand], s, int(unsafe.Sizeof(mbarrier{})), verb)
	a.site |= race.Strong
	l.shared.noteStore(a, int(a.bytes))
	return a
}

func (w *warp) eachMbarrier(a *access, visit func(lane int, m *mbarrier)) {
	if outside := w.active &^ w.locate(a); outside != 0 {
		w.stop(w.fault(firstLane(outside), "illegal address: an mbarrier outside shared memory"))
	}
	for lane := range eachLane(w.active) {
		if offset := w.block.sharedOffset(w.core.hostAddresses[lane]); a.verb == "write" {
			w.noteWrite(a, lane, offset, uint32(a.bytes), true)
		} else {
			w.checkWritten(a, lane, offset, uint32(a.bytes))
		}
		visit(lane, at[mbarrier](w.core.hostAddresses[lane]))
	}
}

func (l *lowerer) mbarrier() {
	switch operation := l.Need("init inval arrive arrive_drop test_wait try_wait"); operation {
	case "init":
		a := l.mbarrierAccess(0, "write")
		count := l.source(&l.operands(2)[1], alu.U32)
		l.emit(func(w *warp) {
			w.eachMbarrier(a, func(lane int, m *mbarrier) {
				n := uint32(w.reg(count)[lane])
				if n > math.MaxUint16 {
					w.stop(unsupported(w.sourceLine(&w.path), "an mbarrier for more than 65535 arrivals"))
				}
				*m = mbarrier{pending: uint16(n), expected: uint16(n)}
			})
		})
	case "inval":
		l.mbarrierAccess(0, "write")
	case "arrive", "arrive_drop":
		l.arriveAtMbarrier(operation == "arrive_drop")
	default:
		l.testMbarrier()
	}
}

func (l *lowerer) arriveAtMbarrier(drops bool) {
	l.Take("noComplete")
	a, count := l.mbarrierAccess(1, "update"), l.constant(1)
	if operands := l.operandsBetween(2, 3); len(operands) == 3 {
		count = l.source(&operands[2], alu.U32)
	}
	state := l.destination(&l.in.Operands[0])
	l.emit(func(w *warp) {
		w.eachMbarrier(a, func(lane int, m *mbarrier) {
			n := uint16(w.reg(count)[lane])
			w.regs[state.slot][lane] = uint64(m.phase)
			if drops {
				m.expected -= n
			}
			m.arrive(n)
		})
		w.release()
	})
}

func (l *lowerer) testMbarrier() {
	l.Take("parity") // a state's lowest bit is its parity
	a := l.mbarrierAccess(1, "read")
	state, done := l.source(&l.operandsBetween(3, 4)[2], alu.U64), l.destination(&l.in.Operands[0])
	l.emit(func(w *warp) {
		var lanes uint32
		w.eachMbarrier(a, func(lane int, m *mbarrier) { lanes |= (uint32(w.reg(state)[lane]) ^ m.phase) & 1 << lane })
		w.setPredicate(done, lanes)
		if lanes != 0 {
			w.acquire()
		}
		if lanes != w.active {
			w.spin.poll(0, 0)
		}
	})
}

// arriveAfterCopies lowers cp.async.mbarrier.arrive. The copies are done already.
func (l *lowerer) arriveAfterCopies() {
	l.Need("arrive")
	counts := l.Has("noinc")
	a := l.mbarrierAccess(0, "update")
	l.emit(func(w *warp) {
		w.awaitCopies(func(int) int { return allCopies })
		w.eachMbarrier(a, func(_ int, m *mbarrier) {
			if counts {
				m.arrive(1)
			}
		})
		w.release()
	})
}
