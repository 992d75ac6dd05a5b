package cpu

import (
	"sync/atomic"

	"kerf/internal/device/cpu/alu"
)

var atomics = family{"atom": (*lowerer).atomic, "red": (*lowerer).atomic}

const atomicVerb = "atomic update"

func (l *lowerer) atomic() {
	if l.Has("async") {
		l.storeAsync(new(alu.LookupUpdate(l.Modifiers)))
		return
	}
	order := l.takeOrder()
	s, count, update := l.takeSpace(), l.takeVector(), alu.LookupUpdate(l.Modifiers)
	returns := 0
	if l.in.Opcode == "atom" {
		returns = 1
	}
	operands := l.operands(returns + 1 + update.Operands + l.takeCacheHints())
	size := update.Type.Bytes()
	a := l.access(&operands[returns], s, size*count, atomicVerb)
	l.makeStrong(a, order)
	l.shared.noteStore(a, size)
	values, swaps := l.sources(&operands[returns+1], update.Type, count), sink
	if update.Operands == 2 {
		swaps = l.source(&operands[returns+2], update.Type)
	}
	results := make([]destination, count)
	if returns == 1 {
		results = l.destinations(&operands[0], count)
	}
	// Locks in shared memory are often written without the fences that they need.
	l.fenced = l.fenced || s != global && l.in.Has("cas", "exch")
	a.returning = results[0].slot != sink
	isFlag := update.Type.Kind != alu.Float
	// The usual last-block reduction has no fence after it takes its ticket, and cards run it correctly.
	order.acquires = order.acquires || !isFlag || !a.returning || !l.isPolled()
	l.emit(func(w *warp) {
		inShared := w.locate(a)
		if isFlag {
			w.acquire(order)
		}
		w.checkBeyondCells(a, inShared, 0, uint32(a.bytes))
		w.noteGlobalWrites(a, func(uint32, bool) bool { return true })
		for i, value := range values {
			old, b, c := &w.regs[results[i].slot], w.reg(value), w.reg(swaps)
			for lane := range eachLane(w.active) {
				hostAddress, f := w.core.hostAddresses[lane]+uint64(i*size), update.Global
				if inShared>>lane&1 != 0 {
					f = update.Shared
					offset := w.block.sharedOffset(hostAddress)
					w.checkWritten(a, lane, offset, uint32(size))
					w.noteWrite(a, lane, offset, uint32(size), true)
				}
				old[lane] = updateAtomically(hostAddress, size, f, b[lane], c[lane])
			}
		}
		if isFlag {
			w.release(order)
		}
		if a.returning {
			w.poll(results[0])
		}
	})
}

func updateAtomically(hostAddress uint64, size int, f func(old, b, c uint64) uint64, b, c uint64) uint64 {
	if size == 8 {
		for p := at[uint64](hostAddress); ; {
			if old := atomic.LoadUint64(p); atomic.CompareAndSwapUint64(p, old, f(old, b, c)) {
				return old
			}
		}
	}
	// The host has no narrower atomics, so a half is updated inside its word.
	p, shift := at[uint32](hostAddress&^3), hostAddress%4*8
	mask := uint32(1<<(8*size)-1) << shift
	for {
		word := atomic.LoadUint32(p)
		old := uint64(word & mask >> shift)
		if atomic.CompareAndSwapUint32(p, word, word&^mask|uint32(f(old, b, c))<<shift&mask) {
			return old
		}
	}
}
