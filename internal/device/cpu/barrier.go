package cpu

import (
	"fmt"
	"math/bits"
	"slices"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/ptx"
)

const barriersPerBlock = 16

var barriers = family{"bar": (*lowerer).barrier, "barrier": (*lowerer).barrier}

// barrierWait is a barrier instruction.
type barrierWait struct {
	function *function
	index    int // in its body
	// strict is set for __syncthreads, which all threads must reach at one place.
	strict          bool
	blocks, counted bool
	reduce          func(votes, threads int) uint64
}

// barrier is one of a block's barriers. A warp arrives as a whole, once its live lanes have met.
type barrier struct {
	arrivals
	clock race.Clock
}

type arrivals struct {
	arrived, waiting uint32 // masks of warps
	count            int    // threads, in whole warps
	expected         int    // 0 for all
	votes, voters    int
}

var barrierReductions = map[string]func(votes, threads int) uint64{
	"popc": func(votes, _ int) uint64 { return uint64(votes) },
	"and":  func(votes, threads int) uint64 { return uint64(votes / threads) },
	"or":   func(votes, _ int) uint64 { return uint64(min(votes, 1)) },
}

func (l *lowerer) barrier() {
	if l.Has("warp") {
		l.Need("sync")
		members := l.source(&l.operands(1)[0], alu.U32)
		l.emitCollective(&collective{kind: "bar.warp", members: members})
		return
	}
	if l.Has("cluster") {
		l.clusterBarrier()
		return
	}
	l.Take("cta")
	aligned, mode := l.Has("aligned") || l.in.Opcode == "bar", l.Need("sync arrive red")
	wait := &barrierWait{function: l.function, index: l.index, blocks: mode != "arrive"}
	in, operands, isCount := []slot{sink, l.constant(0)}, l.in.Operands, false
	if mode == "red" {
		wait.reduce, isCount = barrierReductions[l.Need("popc and or")], l.Need("u32 pred") == "u32"
		l.operandsBetween(3, 4)
		in, operands = append(in, l.laneFlags(&operands[len(operands)-1])), operands[1:len(operands)-1]
	} else {
		l.operandsBetween(1, 2)
	}
	for i := range operands {
		in[i] = l.source(&operands[i], alu.U32)
	}
	wait.counted = len(operands) == 2
	wait.strict = aligned && wait.blocks && !wait.counted && in[0] == l.constant(0)
	c := &collective{members: l.constant(allLanes), in: in, apply: func(w *warp, lanes uint32, in, _ []alu.Vec) {
		lane, votes := firstLane(lanes), uint32(0)
		if wait.reduce != nil {
			votes = flagged(&in[2]) & lanes
		}
		w.arriveAtBarrier(wait, uint32(in[0][lane]), uint32(in[1][lane]), lanes, votes)
	}}
	if !aligned {
		c.kind = l.in.Name()
	}
	l.emitCollective(c)
	if mode != "red" {
		return
	}
	if d := l.destination(&l.in.Operands[0]); isCount {
		l.emitUniform(d, func(w *warp) uint64 { return w.reduction })
	} else {
		l.emit(func(w *warp) { w.setPredicate(d, -uint32(w.reduction)) })
	}
}

func (w *warp) arriveAtBarrier(wait *barrierWait, id, expected, lanes, votes uint32) {
	b := w.block
	if id >= barriersPerBlock || wait.counted && (expected == 0 || expected%alu.Lanes != 0) {
		w.stop(w.fault(firstLane(lanes), "barrier %d for %d threads: there are 16 barriers, and they count whole warps", id, expected))
	}
	bar := &b.barriers[id]
	if bar.waiting != 0 && wait.strict {
		if first := &b.warps[firstLane(bar.waiting)]; first.atBarrier != wait && first.atBarrier.strict {
			first.reportUnreached(first.barrierPath(), w, &w.path, firstLane(lanes))
		}
	}
	bar.arrived |= 1 << w.index
	bar.count, bar.expected = bar.count+alu.Lanes, int(expected)
	bar.votes, bar.voters = bar.votes+bits.OnesCount32(votes), bar.voters+bits.OnesCount32(lanes)
	if wait.counted || !wait.blocks || len(b.blocks) > 1 {
		b.races.Release(w.number, &bar.clock)
	}
	if wait.blocks {
		bar.waiting |= 1 << w.index
		w.atBarrier, w.stopAt = wait, 0
	}
	b.releaseIfComplete(bar)
}

// releaseIfComplete releases the waiting warps once all have arrived. It does not wait for threads that have exited.
func (b *block) releaseIfComplete(bar *barrier) {
	allArrived := b.live&^bar.arrived == 0 && bar.expected <= len(b.warps)*alu.Lanes
	if !allArrived && (bar.expected == 0 || bar.count < bar.expected) {
		return
	}
	if bar.waiting != 0 && bar.voters < b.launch.Block.Count() {
		b.checkBypass(&b.warps[firstLane(bar.waiting)])
	}
	whole := bar.waiting == b.live || bar.expected == 0
	if whole && len(b.blocks) > 1 {
		whole = false
		bar.clock.Join(&b.exited)
	} else if whole {
		b.reportUnwritten()
		b.races.SyncAll()
	}
	for index := range eachLane(bar.waiting) {
		w := &b.warps[index]
		if !whole {
			b.races.Acquire(w.number, &bar.clock)
		}
		if w.atBarrier.reduce != nil {
			w.reduction = w.atBarrier.reduce(bar.votes, bar.voters)
		}
		w.atBarrier = nil
	}
	bar.arrivals = arrivals{}
}

// storeRecord is a warp's latest store to shared or global memory.
type storeRecord struct {
	function *function
	index    int
	lanes    uint32
}

// checkBypass reports threads that skipped a barrier and then did the work that comes after it.
// Threads that only returned early are no error, since a barrier does not wait for them.
func (b *block) checkBypass(waiter *warp) {
	wait := waiter.atBarrier
	for i := range b.warps {
		w := &b.warps[i]
		store, gone := w.lastStore, w.lastStore.lanes&^w.live
		if !wait.strict || gone == 0 || store.function != wait.function {
			continue
		}
		w.lastStore = storeRecord{}
		in := &store.function.source.Body[store.index]
		merged := in.Loc != nil && in.Loc.Line == 0 // the compiler made one store of two
		if f := wait.function; !merged && f.reaches(wait.index, store.index) && !f.reaches(store.index, wait.index) {
			waiter.reportBarrier(waiter.barrierPath(), fmt.Sprintf("%s went around it to %s", w.threadName(w.thread(firstLane(gone))), b.kernel.module.sourceLine(in)))
		}
	}
}

// barrierPath is the path of a warp that waits at a barrier.
func (w *warp) barrierPath() *path {
	if len(w.parked) > 0 {
		return &w.parked[0]
	}
	return &w.path
}

// reaches reports whether control can get from one instruction to another.
func (f *function) reaches(from, to int) bool {
	holds := func(index int) func(*ptx.Block) bool {
		return func(b *ptx.Block) bool { return b.Start <= index && index < b.End }
	}
	start := f.blocks[slices.IndexFunc(f.blocks, holds(from))]
	seen := map[*ptx.Block]bool{}
	var visit func(b *ptx.Block) bool
	visit = func(b *ptx.Block) bool {
		if seen[b] {
			return false
		}
		seen[b] = true
		return holds(to)(b) || slices.ContainsFunc(b.Successors, visit)
	}
	return from < to && to < start.End || slices.ContainsFunc(start.Successors, visit)
}
