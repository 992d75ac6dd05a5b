package cpu

import (
	"encoding/binary"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/device/cpu/tma"
)

// loadInBulk does one lane's copy to shared memory, from global memory or from its own block.
func (w *warp) loadInBulk(c *bulkCopy, lane int, m *tma.Map) {
	by := w.laneAccess(c.from, lane)
	var sources []race.Range
	if c.from.space == shared {
		p := w.signalledBy(c.mbarrier, lane, w.address(c.mbarrier, lane)).phase
		w.readChunks(c.from, lane, &race.Operation{By: by, Done: &p.done, About: p})
	} else {
		sources = w.readRuns(c.from, lane, m)
	}
	var update *alu.Update
	if c.reduction != nil {
		update = c.reduction(m)
	}
	to, signal := w.address(c.to, lane), w.address(c.mbarrier, lane)
	deliver := func(to, signal uint64) {
		barrier := w.signalledBy(c.mbarrier, lane, signal)
		if sources != nil {
			barrier.phase.ends = append(barrier.phase.ends, func() { w.endInGlobal(sources, by, by) })
		}
		op := w.writeSignalling(c.to, lane, to, barrier)
		w.eachChunk(c.to, lane, to, func(offset uint32, data []byte) { w.writeAsync(c.to, op, offset, data, update) })
		w.deliver(barrier, c.mbarrier, lane, len(w.core.box.Data))
	}
	if c.blocks == sink {
		deliver(to, signal)
		return
	}
	for rank := range eachLane(uint32(uint16(w.reg(c.blocks)[lane]))) {
		deliver(inBlock(to, rank), inBlock(signal, rank))
	}
}

// readRuns fills core.box from global memory.
func (w *warp) readRuns(a *access, lane int, m *tma.Map) (watched []race.Range) {
	if m != nil {
		m.Fill(&w.core.box)
	}
	w.eachRun(a, lane, func(data, memory []byte, r *region) {
		if r != nil && r.shadow != nil {
			watched = append(watched, w.beginInGlobal(a, lane, memory, r, false))
		}
		copy(data, memory)
		if m != nil {
			m.Convert(data)
		}
	})
	return watched
}

// readChunks fills core.box from shared memory.
func (w *warp) readChunks(a *access, lane int, op *race.Operation) {
	w.eachChunk(a, lane, w.address(a, lane), func(offset uint32, data []byte) {
		w.beginAsync(a, op, offset, tma.ChunkBytes)
		copy(data, w.block.shared[offset:])
	})
}

func (w *warp) endInGlobal(ranges []race.Range, by, done race.Access) {
	for _, r := range ranges {
		w.races.EndGlobalCopy(r, by, done)
	}
}

func (w *warp) sharedOffsetOf(a *access, lane int, address uint64) uint32 {
	s := w.findSpan(a, lane, address)
	if s.regionSpace != shared {
		w.stop(w.fault(lane, "illegal address: %s outside shared memory", a.verb))
	}
	return w.block.sharedOffset(s.hostAddress(address))
}

func (w *warp) signalledBy(a *access, lane int, address uint64) *mbarrier {
	return w.mbarrierAt(a, lane, w.sharedOffsetOf(a, lane, address))
}

// writeSignalling starts a write that completes on an mbarrier.
func (w *warp) writeSignalling(a *access, lane int, address uint64, m *mbarrier) *race.Operation {
	offset := w.sharedOffsetOf(a, lane, address)
	if w.block.blockAt(offset) != w.block.blockAt(m.offset) {
		w.stop(w.fault(lane, "%s of %s, with an mbarrier in another block", a.verb, w.block.sharedByte(offset)))
	}
	w.visit(a, lane, offset)
	return &race.Operation{By: w.laneAccess(a, lane), Writes: true, Done: &m.phase.done, About: m.phase}
}

// writeAsync stores data, or with an update combines it with what is there.
func (w *warp) writeAsync(a *access, op *race.Operation, offset uint32, data []byte, update *alu.Update) {
	memory := w.block.shared[offset:][:len(data)]
	if update != nil {
		w.checkWritten(a, op.By.Lane(), offset, uint32(len(data)))
		reduce(memory, data, update.Type.Bytes(), update.Shared)
	} else {
		copy(memory, data)
	}
	w.beginAsync(a, op, offset, uint32(len(data)))
}

func reduce(memory, data []byte, size int, f func(old, b, c uint64) uint64) {
	for at := 0; at < len(data); at += size {
		updateAtomically(hostAddressOf(memory[at:]), size, f, littleEndian(data[at:at+size]), 0)
	}
}

// storeAsync lowers st.async and, with an update, red.async: "[to], value, [mbarrier]".
func (l *lowerer) storeAsync(update *alu.Update) {
	l.Need("mbarrier::complete_tx::bytes")
	l.takeScope()
	l.Take("weak relaxed")
	s, count := l.takeSpace(), l.takeVector()
	var t alu.Type
	var flags race.Access
	if update == nil {
		t = l.Type(alu.Scalars)
	} else {
		t, flags = update.Type, race.Strong
	}
	operands, size := l.operands(3), t.Bytes()
	a, signal := l.access(&operands[0], s, size*count, "an asynchronous write"), l.mbarrierAccess(&operands[2], s)
	a.site |= flags
	values := l.sources(&operands[1], t, count)
	l.shared.noteStore(a, size*count)
	l.emit(func(w *warp) {
		for lane := range eachLane(w.active) {
			var data []byte
			for _, value := range values {
				data = binary.LittleEndian.AppendUint64(data, w.reg(value)[lane])[:len(data)+size]
			}
			to, m := w.address(a, lane), w.signalledBy(signal, lane, w.address(signal, lane))
			w.writeAsync(a, w.writeSignalling(a, lane, to, m), w.sharedOffsetOf(a, lane, to), data, update)
			w.deliver(m, signal, lane, len(data))
		}
	})
}
