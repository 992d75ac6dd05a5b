package cpu

import (
	"fmt"
	"slices"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
)

const maxCollectiveOperands = 4

// collective is an operation, such as a shuffle, at which lanes of a warp wait for each other.
type collective struct {
	// Lanes may wait at different instructions of the same kind. An .aligned
	// instruction has no kind: all lanes must be at that very instruction.
	kind    string
	members slot // each lane's mask of those it waits for
	in      []slot
	out     []destination
	apply   func(w *warp, lanes uint32, in, out []alu.Vec) // nil if it only synchronizes
	// source is set for a shuffle. It gives the lane whose first input a lane gets.
	source func(lane int, in []alu.Vec) int
}

func (c *collective) matches(other *collective) bool {
	return c == other || other != nil && c.kind != "" && c.kind == other.kind && len(c.in) == len(other.in)
}

func (l *lowerer) emitCollective(c *collective) { l.emit(func(w *warp) { w.arrive(c) }) }

func (w *warp) arrive(c *collective) {
	members := w.reg(c.members)
	var awaited uint32
	unchecked := w.active
	if c.members < 0 && uint32(members[0]) == allLanes {
		awaited, unchecked = allLanes, 0
	}
	for lane := range eachLane(unchecked) {
		if members[lane]>>lane&1 == 0 {
			w.stop(w.fault(lane, "%s with the mask %#08x, which leaves out the thread itself", w.instruction().Name(), uint32(members[lane])))
		}
		awaited |= uint32(members[lane])
	}
	here := path{frame: w.frame, pc: w.pc, lanes: w.active, waitingAt: c}
	if awaited&w.live&^w.active == 0 {
		w.runCollective([]path{here})
		return
	}
	w.divert(here)
	w.runReadyCollectives()
}

// runReadyCollectives runs each collective operation that has all its lanes.
func (w *warp) runReadyCollectives() {
	for i := 0; i < len(w.parked); i++ {
		c := w.parked[i].waitingAt
		if c == nil {
			continue
		}
		ready := w.readyFor(c)
		if ready == 0 {
			continue
		}
		var paths []path
		for j := range w.parked {
			if p := w.parked[j]; p.lanes&ready != 0 {
				p.lanes &= ready
				paths = append(paths, p)
				w.parked[j].lanes &^= ready
			}
		}
		w.parked = slices.DeleteFunc(w.parked, func(p path) bool { return p.lanes == 0 })
		// A fault must name the operation, not the path that happened to complete it.
		running := w.path
		w.path = paths[0]
		w.runCollective(paths)
		w.path = running
		for _, p := range paths {
			p.waitingAt = nil
			w.park(p)
		}
		i = -1
	}
}

// readyFor returns the largest set of lanes that are at operations like c and wait only for each other.
func (w *warp) readyFor(c *collective) (ready uint32) {
	var awaited [alu.Lanes]uint32
	for _, p := range w.parked {
		if c.matches(p.waitingAt) {
			ready |= p.lanes
			for lane := range eachLane(p.lanes) {
				awaited[lane] = uint32(w.regOf(p.frame, p.waitingAt.members)[lane]) & w.live
			}
		}
	}
	for before := uint32(0); before != ready; {
		before = ready
		for lane := range eachLane(ready) {
			if awaited[lane]&^ready != 0 {
				ready &^= 1 << lane
			}
		}
	}
	return ready
}

func (w *warp) runCollective(paths []path) {
	c := paths[0].waitingAt
	in, out := w.core.in[:len(c.in)], w.core.out[:len(c.out)]
	var lanes uint32
	for _, p := range paths {
		lanes |= p.lanes
		for i, s := range p.waitingAt.in {
			copyLanes(&in[i], w.regOf(p.frame, s), p.lanes)
		}
	}
	w.races.SyncWarp(w.number)
	if c.apply != nil {
		c.apply(w, lanes, in, out)
	}
	if c.source != nil {
		w.shuffleUnset(paths, lanes, in)
	}
	for _, p := range paths {
		for i, d := range p.waitingAt.out {
			if d.slot != sink {
				copyLanes(&p.frame.regs[d.slot], &out[i], p.lanes)
			}
		}
	}
}

// reportDeadlock faults a warp in which every lane waits for another.
func (w *warp) reportDeadlock() {
	for i := range w.parked {
		p, lane := &w.parked[i], firstLane(w.parked[i].lanes)
		members := uint32(w.regOf(p.frame, p.waitingAt.members)[lane])
		for j := range w.parked {
			if other := &w.parked[j]; !p.waitingAt.matches(other.waitingAt) && other.lanes&members != 0 {
				w.reportUnreached(p, w, other, firstLane(other.lanes&members))
			}
		}
	}
	w.reportUnreached(&w.parked[0], w, &w.parked[len(w.parked)-1], firstLane(w.parked[len(w.parked)-1].lanes))
}

// reportUnreached faults a path that waits for a lane that waits elsewhere.
func (w *warp) reportUnreached(waiting *path, other *warp, elsewhere *path, lane int) {
	w.reportBarrier(waiting, fmt.Sprintf("%s waits at %s instead", w.nameOf(w.block.index, w.races.Now(other.number)+race.Access(lane)), other.sourceLine(elsewhere)))
}

func (w *warp) reportBarrier(waiting *path, why string) {
	w.stop(w.faultAt(waiting, firstLane(waiting.lanes), "a barrier (%s) that not all live threads can reach: %s", waiting.instruction().Name(), why))
}
