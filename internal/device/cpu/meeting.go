package cpu

import (
	"fmt"
	"slices"

	"kerf/internal/device/cpu/alu"
)

const maxCollectiveOperands = 4

// collective is an operation for which lanes of a warp must meet.
type collective struct {
	// Lanes may meet at different instructions of one kind. An .aligned
	// instruction has none: they must all be at that very one.
	kind    string
	members slot // each lane's mask of those it waits for
	in      []slot
	out     []destination
	apply   func(w *warp, lanes uint32, in, out []alu.Vec) // nil if meeting is all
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
	here := path{frame: w.frame, pc: w.pc, lanes: w.active, meeting: c}
	if awaited&w.live&^w.active == 0 {
		w.meet([]path{here})
		return
	}
	w.divert(here)
	w.convene()
}

// convene runs each collective operation that no longer waits for anybody.
func (w *warp) convene() {
	for i := 0; i < len(w.parked); i++ {
		c := w.parked[i].meeting
		if c == nil {
			continue
		}
		ready := w.readyFor(c)
		if ready == 0 {
			continue
		}
		var parties []path
		for j := range w.parked {
			if p := w.parked[j]; p.lanes&ready != 0 {
				p.lanes &= ready
				parties = append(parties, p)
				w.parked[j].lanes &^= ready
			}
		}
		w.parked = slices.DeleteFunc(w.parked, func(p path) bool { return p.lanes == 0 })
		// A fault must name the operation, not the path that happened to complete it.
		running := w.path
		w.path = parties[0]
		w.meet(parties)
		w.path = running
		for _, p := range parties {
			p.meeting = nil
			w.park(p)
		}
		i = -1
	}
}

// readyFor returns the most lanes that wait at operations like c for none but each other.
func (w *warp) readyFor(c *collective) (ready uint32) {
	var awaited [alu.Lanes]uint32
	for _, p := range w.parked {
		if c.matches(p.meeting) {
			ready |= p.lanes
			for lane := range eachLane(p.lanes) {
				awaited[lane] = uint32(w.regOf(p.frame, p.meeting.members)[lane]) & w.live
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

func (w *warp) meet(parties []path) {
	c := parties[0].meeting
	in, out := w.core.in[:len(c.in)], w.core.out[:len(c.out)]
	var lanes uint32
	for _, p := range parties {
		lanes |= p.lanes
		for i, s := range p.meeting.in {
			copyLanes(&in[i], w.regOf(p.frame, s), p.lanes)
		}
	}
	w.block.races.SyncWarp(w.index)
	if c.apply != nil {
		c.apply(w, lanes, in, out)
	}
	for _, p := range parties {
		for i, d := range p.meeting.out {
			if d.slot != sink {
				copyLanes(&p.frame.regs[d.slot], &out[i], p.lanes)
			}
		}
	}
}

// reportDeadlock is for a warp whose every lane waits for another.
func (w *warp) reportDeadlock() {
	for i := range w.parked {
		p, lane := &w.parked[i], firstLane(w.parked[i].lanes)
		members := uint32(w.regOf(p.frame, p.meeting.members)[lane])
		for j := range w.parked {
			if other := &w.parked[j]; !p.meeting.matches(other.meeting) && other.lanes&members != 0 {
				w.reportUnreached(p, w, other, firstLane(other.lanes&members))
			}
		}
	}
	w.reportUnreached(&w.parked[0], w, &w.parked[len(w.parked)-1], firstLane(w.parked[len(w.parked)-1].lanes))
}

// reportUnreached is for a path that waits for a lane that waits elsewhere.
func (w *warp) reportUnreached(waiting *path, other *warp, elsewhere *path, lane int) {
	w.reportBarrier(waiting, fmt.Sprintf("%s waits at %s instead", w.threadName(other.thread(lane)), other.place(elsewhere)))
}

func (w *warp) reportBarrier(waiting *path, why string) {
	w.stop(w.faultAt(waiting, firstLane(waiting.lanes), "a barrier (%s) that not all live threads can reach: %s", waiting.instruction().Name(), why))
}
