package cpu

import (
	"fmt"

	"kerf/internal/device"
	"kerf/internal/device/cpu/race"
)

// sharedOffset turns a host address in the cluster's shared memory into an index.
func (cl *cluster) sharedOffset(hostAddress uint64) uint32 {
	return uint32(hostAddress - hostAddressOf(cl.shared))
}

// sharedAt returns the window of the byte at an offset, or 0 for none, and where in its variable it is.
func (cl *cluster) sharedAt(offset uint32) (window int, within uint32) {
	for window, r := range cl.blockAt(offset).sharedRegions {
		if within := offset - cl.sharedOffset(hostAddressOf(r.data)); within < uint32(len(r.data)) {
			return window, within
		}
	}
	return 0, offset
}

// sharedByte describes the byte at an offset to a thread of this block.
func (b *block) sharedByte(offset uint32) string {
	window, within := b.sharedAt(offset)
	text := fmt.Sprintf("byte %d of %s", within, b.sharedRegions[window].name)
	if host := b.blockAt(offset); host != b {
		text += " of block " + triple(host.id)
	}
	return text
}

func (w *warp) accessNow(a *access) race.Access {
	return w.races.Now(w.number) | a.site&^w.core.ignoredFlags
}

// laneAccess is accessNow for one lane.
func (w *warp) laneAccess(a *access, lane int) race.Access { return w.accessNow(a) + race.Access(lane) }

// checkBeyondCells holds the lanes' accesses to what the cells do not show: asynchronous operations, and other blocks' lives.
func (w *warp) checkBeyondCells(a *access, lanes, within, bytes uint32) {
	b := w.block
	if b.visits == nil && !w.races.HasOperations() {
		return
	}
	by := w.accessNow(a)
	for lane := range eachLane(lanes) {
		offset := b.sharedOffset(w.core.hostAddresses[lane]) + within
		if b.visits != nil {
			w.visit(a, lane, offset)
		}
		if w.races.HasOperations() {
			w.checkRace(a, lane, offset, w.races.CheckOperations(offset, bytes, by, a.writes))
		}
	}
}

// noteReads records that each of the lanes reads bytes, at an offset from its host address.
func (w *warp) noteReads(a *access, lanes, offset, bytes uint32) {
	w.checkBeyondCells(a, lanes, offset, bytes)
	reads := race.Warp{Origin: hostAddressOf(w.block.shared) - uint64(offset), Lanes: lanes, Bytes: bytes, By: w.accessNow(a)}
	for lane := range eachLane(w.races.ReadSettled(reads, &w.core.hostAddresses, &race.KeptAddresses{})) {
		w.noteRead(a, lane, w.block.sharedOffset(w.core.hostAddresses[lane])+offset, bytes)
	}
}

func (w *warp) noteRead(a *access, lane int, offset, bytes uint32) {
	by := w.laneAccess(a, lane)
	w.checkRace(a, lane, offset, w.races.CheckRead(offset, bytes, by))
	w.races.RecordRead(offset, bytes, by)
	w.checkWritten(a, lane, offset, bytes)
}

func (w *warp) checkWritten(a *access, lane int, offset, bytes uint32) {
	if !w.races.Written(offset, bytes) {
		w.deferUnwritten(a, lane, offset)
	}
}

func (w *warp) deferUnwritten(a *access, lane int, offset uint32) {
	b := w.block
	if b.unwritten != nil || a.mayBeUnwritten || w.core.allows(device.UnwrittenShared) {
		return
	}
	if window, _ := b.sharedAt(offset); b.kernel.shared.windows[window] != reserved {
		b.unwritten = w.fault(lane, "%s of uninitialized shared memory: nothing wrote %s", a.verb, b.sharedByte(offset))
	}
}

func (w *warp) noteWrite(a *access, lane int, offset, bytes uint32, changed bool) {
	w.checkRace(a, lane, offset, w.races.Write(offset, bytes, w.laneAccess(a, lane), changed))
	w.block.markSet(offset, bytes)
}

// storeShared calls write, which stores to shared memory for one lane, and records that with the race detector.
func (w *warp) storeShared(a *access, lane int, write func()) {
	w.checkBeyondCells(a, 1<<lane, 0, uint32(a.bytes))
	changed := w.changes(a, lane, write)
	w.noteWrite(a, lane, w.block.sharedOffset(w.core.hostAddresses[lane]), uint32(a.bytes), changed)
}

// changes calls write, which stores for one lane, and reports whether the bytes are now different.
//
//go:norace
func (w *warp) changes(a *access, lane int, write func()) bool {
	var room [64]byte
	target := bytesAt(w.core.hostAddresses[lane], a.bytes)
	//lint:ignore S1001 the race detector sees a copy, even here
	for i, old := range target {
		room[i] = old
	}
	write()
	for i, value := range target {
		if value != room[i] {
			return true
		}
	}
	return false
}
