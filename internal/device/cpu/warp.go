package cpu

import (
	"iter"
	"math/bits"
	"slices"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/ptx"
)

const allLanes = 1<<alu.Lanes - 1

// op is one step of a lowered function, done for all active lanes at once.
type op struct {
	run    func(w *warp)
	guard  slot   // 0 for none
	invert uint32 // allLanes for "@!p"
	in     *ptx.Instruction
	// follow comes before the first operation of an instruction, in a frame that has unset values.
	follow func(w *warp, o *op)
}

// path is a set of lanes that are at the same instruction of the same call.
type path struct {
	frame *frame
	pc    int
	lanes uint32
	// yielded is set for lanes that spin, until the others have had a turn.
	yielded bool
	// waitingAt is the collective operation, just before pc, at which the lanes wait.
	waitingAt *collective
}

// warp runs one path at a time: the deepest in calls, and then the one with the
// lowest pc. The code is laid out so that this makes diverged lanes meet again.
type warp struct {
	path             // the running one
	stopAt    int    // the pc at which another path waits, or 0 to choose anew
	active    uint32 // the lanes that the guard of the current operation lets through
	regs      []alu.Vec
	constants []alu.Vec
	core      *core
	block     *block
	races     *race.Detector

	index, number int // in the block, and in the cluster
	live          uint32
	parked        []path
	spin          spinDetector

	atBarrier      *barrierWait // nil unless the whole warp waits at a barrier
	reduction      uint64       // the result of the last bar.red
	lastStore      storeRecord
	deferredChecks []deferredCheck
	exitedAt       *ptx.Instruction

	clusterArrivals, clusterWaits int          // at barrier.cluster
	failedTest, passedTest        mbarrierTest // the latest of each

	spareFrames []*frame
	stacks      [alu.Lanes][]byte    // local memory
	unsetStacks [alu.Lanes][]unsetID // for each of its bytes
	copies      *[alu.Lanes]groupQueue[pendingCopy]
	bulkStores  *[alu.Lanes]groupQueue[*bulkStore]
	products    productQueue
}

// eachLane yields the lanes of a mask in order.
func eachLane(lanes uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		lane := firstLane(lanes)
		for rest := lanes >> lane; rest != 0; lane, rest = lane+1, rest>>1 {
			if rest&1 != 0 && !yield(lane&(alu.Lanes-1)) {
				return
			}
		}
	}
}

func firstLane(lanes uint32) int { return bits.TrailingZeros32(lanes) & (alu.Lanes - 1) }

func (w *warp) start(lanes uint32) {
	entry := w.core.kernel.entry
	w.live, w.atBarrier, w.lastStore, w.spin = lanes, nil, storeRecord{}, spinDetector{}
	w.clusterArrivals, w.clusterWaits, w.bulkStores, w.products = 0, 0, nil, productQueue{}
	w.parked = append(w.parked[:0], path{frame: w.newFrame(entry, nil, lanes), pc: entry.entry, lanes: lanes})
}

// takeTurn runs until the warp ends, waits at a barrier, spins or has looped for long enough.
func (w *warp) takeTurn() progress {
	w.spin.newTurn()
	for w.atBarrier == nil && w.spin.loopsLeft > 0 && w.choosePath() {
		w.execute()
		w.park(w.path)
	}
	yielded := false
	for i := range w.parked {
		yielded = yielded || w.parked[i].yielded
		w.parked[i].yielded = false
	}
	switch {
	case w.live == 0:
		return finished
	case yielded:
		return w.spin.whyYielded()
	case w.atBarrier == nil && w.spin.loopsLeft > 0:
		w.reportDeadlock()
	}
	return working
}

func (w *warp) execute() {
	if w.frame.unset != nil {
		w.executeFollowing()
		return
	}
	code := w.frame.function.code
	for w.pc < w.stopAt {
		o := &code[w.pc]
		w.pc++
		w.active = w.lanes
		if o.guard != 0 {
			w.active &= uint32(w.regs[o.guard][0]) ^ o.invert
			if w.active == 0 {
				continue
			}
		}
		o.run(w)
	}
}

// instruction is the one that p ran last.
func (p *path) instruction() *ptx.Instruction { return p.frame.function.code[p.pc-1].in }

func (p *path) runsBefore(other *path) bool {
	if p.frame.depth != other.frame.depth {
		return p.frame.depth > other.frame.depth
	}
	return p.pc < other.pc
}

func (w *warp) choosePath() bool {
	best := -1
	for i := range w.parked {
		if p := &w.parked[i]; p.waitingAt == nil && !p.yielded && (best < 0 || p.runsBefore(&w.parked[best])) {
			best = i
		}
	}
	if best < 0 {
		return false
	}
	w.path = w.parked[best]
	w.parked = slices.Delete(w.parked, best, best+1)
	w.regs, w.stopAt = w.frame.regs, len(w.frame.function.code)
	for _, p := range w.parked {
		if p.frame == w.frame && p.waitingAt == nil && p.pc > w.pc {
			w.stopAt = min(w.stopAt, p.pc)
		}
	}
	return true
}

// park suspends a path, and merges it with any that is at the same instruction.
func (w *warp) park(p path) {
	if p.lanes == 0 {
		return
	}
	for i := range w.parked {
		if other := &w.parked[i]; other.frame == p.frame && other.pc == p.pc && other.waitingAt == p.waitingAt {
			other.lanes |= p.lanes
			other.yielded = other.yielded || p.yielded
			return
		}
	}
	w.parked = append(w.parked, p)
}

// leave takes the active lanes off the running path.
func (w *warp) leave() {
	w.lanes &^= w.active
	w.stopAt = 0
}

// divert moves the active lanes to a path of their own.
func (w *warp) divert(to path) {
	to.lanes = w.active
	w.leave()
	w.park(to)
}

func (w *warp) jump(target int) {
	rest := false
	if target < w.pc {
		rest = w.spin.looped()
		if rest || w.spin.loopsLeft <= 0 {
			w.stopAt = 0
		}
	}
	if w.active == w.lanes {
		w.pc, w.yielded = target, rest
		return
	}
	w.divert(path{frame: w.frame, pc: target, yielded: rest})
}

func (w *warp) exit() {
	w.leave()
	w.live &^= w.active
	for f := w.frame; f != nil; f = f.caller {
		w.leaveFrame(f)
	}
	w.awaitCopies(allGroups)
	w.exitedAt = w.instruction()
	if w.live == 0 {
		w.block.warpExited(w)
	} else {
		w.runReadyCollectives()
	}
}
