package cpu

import (
	"math"
	"slices"

	"kerf/internal/device/cpu/alu"
)

var copies = family{"cp": (*lowerer).asyncCopy, "mbarrier": (*lowerer).mbarrier}

// The data of a cp.async moves at once. Until its thread has waited for it, the
// race detector reports any access to it.
type pendingCopy struct {
	offset, bytes uint32 // in shared memory
	group         int
}

// copyQueue has one thread's copies.
type copyQueue struct {
	pending   []pendingCopy
	committed int // groups
}

const allCopies = math.MaxInt

func (w *warp) copyQueues() *[alu.Lanes]copyQueue {
	if w.copies == nil {
		w.copies = new([alu.Lanes]copyQueue)
	}
	return w.copies
}

// awaitCopies completes, for each active lane, the groups of copies before the one that limit returns.
func (w *warp) awaitCopies(limit func(committed int) int) {
	if w.copies == nil {
		return
	}
	for lane := range eachLane(w.active) {
		q := &w.copies[lane]
		done, before := 0, limit(q.committed)
		for ; done < len(q.pending) && q.pending[done].group < before; done++ {
			w.block.races.EndCopy(q.pending[done].offset, q.pending[done].bytes)
		}
		q.pending = slices.Delete(q.pending, 0, done)
	}
}

func (l *lowerer) asyncCopy() {
	l.Need("async")
	switch l.Need("ca cg commit_group wait_group wait_all mbarrier") {
	case "mbarrier":
		l.arriveAfterCopies()
	case "commit_group":
		l.emit(func(w *warp) {
			for lane := range eachLane(w.active) {
				w.copyQueues()[lane].committed++
			}
		})
	case "wait_group":
		allowed := l.integer(&l.operands(1)[0])
		l.emit(func(w *warp) { w.awaitCopies(func(committed int) int { return committed - allowed }) })
	case "wait_all":
		l.emit(func(w *warp) { w.awaitCopies(func(int) int { return allCopies }) })
	default:
		l.beginCopy()
	}
}

// beginCopy lowers "[to], [from], bytes", with either the bytes to read or a
// predicate that says to read none. The rest is filled with zeros.
func (l *lowerer) beginCopy() {
	l.Need("shared shared::cta")
	l.Need("global")
	hints := l.takeCacheHints()
	operands := l.operandsBetween(3+hints, 4+hints)
	bytes := l.integer(&operands[2])
	if bytes != 4 && bytes != 8 && bytes != 16 {
		l.malformed("cp.async copies 4, 8 or 16 bytes, not %d", bytes)
	}
	to, from := l.access(&operands[0], shared, bytes, "write"), l.access(&operands[1], global, bytes, "read")
	l.shared.noteStore(to, bytes)
	wanted, ignore := l.constant(uint64(bytes)), l.constant(0)
	if len(operands) == 4+hints {
		if o := &operands[3]; o.IsRegister() && o.Var.Type == "pred" {
			ignore = l.source(o, alu.Pred)
		} else {
			wanted = l.source(o, alu.U32)
		}
	}
	l.emit(func(w *warp) {
		w.locate(to)
		for lane := range eachLane(w.active) {
			w.copyForLane(to, from, lane, uint64(uint32(w.reg(wanted)[lane])*(^w.predicate(ignore)>>lane&1)))
		}
	})
}

func (w *warp) copyForLane(to, from *access, lane int, wanted uint64) {
	target := bytesAt(w.core.hostAddresses[lane], to.bytes)
	if wanted > to.bytes {
		w.stop(w.fault(lane, "cp.async reads %d bytes for a copy of %d", wanted, to.bytes))
	}
	var data [16]byte
	if wanted > 0 {
		partial := *from
		partial.omittedBytes = to.bytes - wanted
		address := (w.reg(from.base)[lane] + from.offset) & from.mask
		copy(data[:], bytesAt(w.locateForLane(&partial, lane, address), wanted))
	}
	w.storeShared(to, lane, func() { copy(target, data[:]) })
	q := &w.copyQueues()[lane]
	pending := pendingCopy{w.block.sharedOffset(w.core.hostAddresses[lane]), uint32(to.bytes), q.committed}
	w.block.races.BeginCopy(pending.offset, pending.bytes)
	q.pending = append(q.pending, pending)
}
