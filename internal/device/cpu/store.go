package cpu

import "kerf/internal/device/cpu/race"

func (l *lowerer) store() {
	if l.Has("async") {
		l.storeAsync(nil)
		return
	}
	s, order, count, t := l.takeSpace(), l.takeOrder(), l.takeVector(), l.Type(memoryTypes)
	l.Take("wb cg cs wt")
	operands := l.operands(2 + l.takeCacheHints())
	size, scatter, values := t.Bytes(), scatterer(t), l.sources(&operands[1], t, count)
	write := func(w *warp, lanes uint32) {
		for i, value := range values {
			scatter(&w.core.hostAddresses, w.reg(value), uint64(i*size), lanes)
		}
	}
	if offset, ok := l.namedVariable(&operands[0], &l.function.locals, size*count); ok {
		isLocal := l.in.Has("local")
		l.emit(func(w *warp) {
			w.locateInFrame(offset, isLocal)
			write(w, w.active)
			if isLocal {
				w.storeUnset(values, uint64(size), 0)
			}
		})
		return
	}
	a, index := l.access(&operands[0], s, size*count, "write"), l.index
	l.shared.noteStore(a, size*count)
	store := func(w *warp) {
		inShared := w.locate(a)
		w.store(a, inShared, func(lanes uint32) { write(w, lanes) })
		w.storeUnset(values, uint64(size), inShared)
		if a.space != local {
			w.lastStore = storeRecord{w.frame.function, index, w.active}
		}
	}
	if !order.strong {
		l.emit(store)
		return
	}
	l.makeStrong(a, order)
	l.emit(func(w *warp) {
		w.inOrder(a, store)
		w.release(order)
	})
}

// store checks the active lanes' stores for races, and calls write to do them.
func (w *warp) store(a *access, inShared uint32, write func(lanes uint32)) {
	var unchecked, stored uint32
	if inShared != 0 {
		w.checkBeyondCells(a, inShared, 0, uint32(a.bytes))
		writes := race.Warp{Origin: hostAddressOf(w.block.shared), Lanes: inShared, Bytes: uint32(a.bytes), By: w.accessNow(a)}
		unchecked = w.races.WriteSettled(writes, &w.core.hostAddresses)
	}
	if len(w.core.located.parts) > 0 {
		stored = w.noteGlobalWrites(a, func(lanes uint32, compares bool) bool {
			if compares {
				return w.changes(a, firstLane(lanes), func() { write(lanes) })
			}
			write(lanes)
			return true
		})
	}
	write(w.active &^ unchecked &^ stored)
	for lane := range eachLane(unchecked) {
		changed := w.changes(a, lane, func() { write(1 << lane) })
		w.noteWrite(a, lane, w.block.sharedOffset(w.core.hostAddresses[lane]), uint32(a.bytes), changed)
	}
}
