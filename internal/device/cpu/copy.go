package cpu

import "kerf/internal/device/cpu/alu"

var copies = family{"cp": (*lowerer).asyncCopy, "mbarrier": (*lowerer).mbarrier, "tensormap": (*lowerer).tensorMap}

// pendingCopy is the target of a cp.async, in shared memory.
type pendingCopy struct{ offset, bytes uint32 }

func (w *warp) copyQueues() *[alu.Lanes]groupQueue[pendingCopy] {
	if w.copies == nil {
		w.copies = new([alu.Lanes]groupQueue[pendingCopy])
	}
	return w.copies
}

// awaitCopies completes the copies of each active lane, but for so many groups.
func (w *warp) awaitCopies(allowed int) {
	if w.copies == nil {
		return
	}
	for lane := range eachLane(w.active) {
		w.copies[lane].await(allowed, func(c pendingCopy) { w.races.EndCopy(c.offset, c.bytes) })
	}
}

func (l *lowerer) asyncCopy() {
	l.Need("async")
	if l.Has("bulk") {
		l.bulkCopy()
		return
	}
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
		l.emit(func(w *warp) { w.awaitCopies(allowed) })
	case "wait_all":
		l.emit(func(w *warp) { w.awaitCopies(allGroups) })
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
		source, r := w.locateForLane(&partial, lane, address)
		if r != nil && r.shadow != nil {
			var addresses alu.Vec
			addresses[lane] = source
			read := w.globalAccess(from, part{r, 1 << lane}, 0, uint32(wanted))
			read.Addresses = &addresses
			w.checkGlobalRace(from, r, w.races.ReadGlobal(read))
		}
		copy(data[:], bytesAt(source, wanted))
	}
	w.storeShared(to, lane, func() { copy(target, data[:]) })
	pending := pendingCopy{w.block.sharedOffset(w.core.hostAddresses[lane]), uint32(to.bytes)}
	w.races.BeginCopy(pending.offset, pending.bytes)
	w.copyQueues()[lane].add(pending)
}
