package cpu

import (
	"bytes"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/device/cpu/tma"
)

// bulkStore is a bulk copy to global memory that has not been waited for.
type bulkStore struct {
	read    race.Completion // of its source
	by      race.Access
	targets []race.Range
}

func (*bulkStore) began(bool) string { return "began to copy from" }

func (*bulkStore) missingWait(_ *warp, done *race.Completion) string {
	return missingGroupWait("cp.async.bulk.wait_group", done)
}

func (w *warp) storeQueue(lane int) *groupQueue[*bulkStore] {
	if w.bulkStores == nil {
		w.bulkStores = new([alu.Lanes]groupQueue[*bulkStore])
	}
	return &w.bulkStores[lane]
}

// storeInBulk does one lane's copy to global memory.
func (w *warp) storeInBulk(c *bulkCopy, lane int, m *tma.Map) {
	store := &bulkStore{by: w.laneAccess(c.to, lane)}
	var update *alu.Update
	if c.reduction != nil {
		update = c.reduction(m)
	}
	if c.reduction != nil && update == nil {
		w.stop(w.fault(lane, "%s with a tensor map whose type has no such reduction", w.instruction().Name()))
	}
	w.readChunks(c.from, lane, &race.Operation{By: w.laneAccess(c.from, lane), Done: &store.read, About: store})
	w.eachRun(c.to, lane, func(data, memory []byte, r *region) {
		if r != nil && r.shadow != nil {
			w.inOrder(c.to, func(w *warp) { // so that two equal stores see each other
				store.targets = append(store.targets, w.beginInGlobal(c.to, lane, memory, r, update == nil && bytes.Equal(data, memory)))
				writeRun(memory, data, update)
			})
		} else {
			writeRun(memory, data, update)
		}
		if r != nil && r.unwritten != nil {
			r.unwritten.write(hostAddressOf(memory)-hostAddressOf(r.data), uint64(len(memory)))
		}
	})
	w.storeQueue(lane).add(store)
}

func writeRun(memory, data []byte, update *alu.Update) {
	if update == nil {
		copy(memory, data)
	} else {
		reduce(memory, data, update.Type.Bytes(), update.Global)
	}
}

func (w *warp) commitStores() {
	for lane := range eachLane(w.active) {
		w.storeQueue(lane).committed++
	}
}

// awaitStores waits for all but so many groups of each active lane, or only until they have read their sources.
func (w *warp) awaitStores(allowed int, onlyReads bool) {
	for lane := range eachLane(w.active) {
		q := w.storeQueue(lane)
		for i := q.ready(allowed) - 1; i >= 0 && !q.pending[i].operation.read.IsAwaited(); i-- {
			w.races.Await(&q.pending[i].operation.read, w.number)
		}
		if !onlyReads {
			q.await(allowed, func(s *bulkStore) { w.endInGlobal(s.targets, s.by, w.races.Now(w.number)) })
		}
	}
}
