package cpu

import (
	"strings"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/device/cpu/tma"
	"kerf/internal/ptx"
)

// bulkCopy is a lowered cp.async.bulk or cp.reduce.async.bulk.
type bulkCopy struct {
	to, from *access
	extent   extent
	// mbarrier is nil for a copy to global memory.
	mbarrier *access
	blocks   slot // the mask of a multicast, or sink
	// reduction is nil for a plain copy. The map is nil without a tensor.
	reduction func(m *tma.Map) *alu.Update
}

// extent says which memory a bulk copy moves.
type extent interface {
	// setBox fills in core.box for one lane. It returns the tensor map, or nil.
	setBox(w *warp, c *bulkCopy, lane int) *tma.Map
}

// linearExtent is a number of bytes.
type linearExtent struct{ bytes slot }

func (e linearExtent) setBox(w *warp, c *bulkCopy, lane int) *tma.Map {
	bytes := uint32(w.reg(e.bytes)[lane])
	if bytes%tma.ChunkBytes != 0 || int(bytes) > len(w.block.ownShared) {
		w.stop(w.fault(lane, "a bulk copy of %d bytes: the size must be a multiple of %d, and fit in shared memory", bytes, tma.ChunkBytes))
	}
	address := w.address(c.globalSide(), lane)
	w.requireAligned(c.globalSide(), lane, address, tma.ChunkBytes)
	w.core.box.SetLinear(address, int(bytes))
	return nil
}

func (c *bulkCopy) globalSide() *access {
	if c.mbarrier == nil {
		return c.to
	}
	return c.from
}

func (c *bulkCopy) sharedSide() *access {
	if c.mbarrier == nil {
		return c.from
	}
	return c.to
}

func (l *lowerer) bulkCopy() {
	switch l.Take("prefetch commit_group wait_group") {
	case "prefetch":
		l.hint()
	case "commit_group":
		l.emit((*warp).commitStores)
	case "wait_group":
		onlyReads := l.Has("read")
		allowed := l.integer(&l.operands(1)[0])
		l.emit(func(w *warp) { w.awaitStores(allowed, onlyReads) })
	default:
		l.beginBulkCopy()
	}
}

// beginBulkCopy lowers "[to], [from], bytes, [mbarrier], mask". A tensor's address has its corner, and there are no bytes.
func (l *lowerer) beginBulkCopy() {
	c, rank := &bulkCopy{}, 0
	if l.Has("tensor") {
		rank = int(l.Need("1d 2d 3d 4d 5d")[0] - '0')
		l.Take("tile")
	}
	to, from, signals := l.takeSpace(), l.takeSpace(), l.Need("mbarrier::complete_tx::bytes bulk_group") != "bulk_group"
	if signals != (to == shared) || !signals && from != shared {
		l.refuseForm()
	}
	l.Take("cta_group::1")
	c.reduction = l.takeReduction(rank > 0)
	multicasts, count := l.Has("multicast::cluster"), 2+l.takeCacheHints()
	for _, isThere := range []bool{rank == 0, signals, multicasts} {
		if isThere {
			count++
		}
	}
	operands := l.operands(count)
	c.to, c.from = l.bulkAccess(&operands[0], to, "a bulk copy's write"), l.bulkAccess(&operands[1], from, "a bulk copy's read")
	if c.reduction != nil {
		c.to.site |= race.Strong
	}
	rest := operands[2:]
	if rank == 0 {
		c.extent, rest = linearExtent{l.source(&rest[0], alu.U32)}, rest[1:]
	} else if signals {
		c.extent = l.tensorExtent(&operands[1], rank)
	} else {
		c.extent = l.tensorExtent(&operands[0], rank)
	}
	if signals {
		c.mbarrier = l.mbarrierAccess(&rest[0], shared)
	}
	if multicasts {
		c.blocks = l.source(&rest[1], alu.U32)
	}
	l.emit(func(w *warp) {
		for lane := range eachLane(w.active) {
			if m := c.extent.setBox(w, c, lane); signals {
				w.loadInBulk(c, lane, m)
			} else {
				w.storeInBulk(c, lane, m)
			}
		}
	})
}

// bulkAccess leaves out a tensor's corner.
func (l *lowerer) bulkAccess(o *ptx.Operand, s space, verb string) *access {
	address := *o
	address.Elements = o.Elements[:min(len(o.Elements), 1)]
	a := l.access(&address, s, tma.ChunkBytes, "read")
	a.verb, a.writes = verb, strings.HasSuffix(verb, "write")
	return a
}

func (l *lowerer) takeReduction(ofTensor bool) func(*tma.Map) *alu.Update {
	if !l.Has("reduce") {
		return nil
	}
	operation, updates := l.Need("add min max inc dec and or xor"), map[string]*alu.Update{}
	const types = "b32 b64 u32 s32 u64 s64 f16 bf16 f32 f64"
	for name := range strings.FieldsSeq(types) {
		modifiers := alu.NewModifiers([]string{operation, "noftz", name})
		update := alu.LookupUpdate(modifiers)
		modifiers.Take("noftz")
		if modifiers.AllConsumed() {
			updates[name] = &update
		}
	}
	if flushing := updates["f32"]; flushing != nil {
		// Unlike an atomic addition, this one keeps subnormals unless the tensor map says otherwise.
		updates["f32_ftz"], updates["f32"] = flushing, &alu.Update{Type: flushing.Type, Global: flushing.Shared, Shared: flushing.Shared}
	}
	if !ofTensor {
		l.Take("noftz")
		update := updates[l.Need(types)]
		if update == nil {
			l.refuseForm()
		}
		return func(*tma.Map) *alu.Update { return update }
	}
	return func(m *tma.Map) *alu.Update { return updates[m.ReducedType()] }
}

// address is the generic one of a lane's access.
func (w *warp) address(a *access, lane int) uint64 {
	return (w.reg(a.base)[lane]+a.offset)&a.mask + a.space.origin()
}

func (w *warp) requireAligned(a *access, lane int, address, alignment uint64) {
	if r, _ := w.findRegion(lane, address); r != nil && address%alignment != 0 {
		w.stop(w.fault(lane, "misaligned address: %s at byte %d of %s, which must be at a multiple of %d", a.verb, int64(address-r.start), r.name, alignment))
	}
}

// eachChunk visits the parts of core.box, with their offsets in the cluster's shared memory.
func (w *warp) eachChunk(a *access, lane int, address uint64, visit func(offset uint32, data []byte)) {
	box := &w.core.box
	var s span
	for i, distance := range box.Chunks {
		at := address + uint64(distance)
		if at-s.start >= s.room {
			s = w.findSpan(a, lane, at)
		}
		visit(w.block.sharedOffset(s.hostAddress(at)), box.Data[i*tma.ChunkBytes:][:tma.ChunkBytes])
	}
}

// eachRun visits the parts of core.box that are in global memory, with that memory. Its region is nil under an observer.
func (w *warp) eachRun(a *access, lane int, visit func(data, memory []byte, r *region)) {
	for _, run := range w.core.box.Runs {
		r, regionSpace := w.findRegion(lane, run.Address)
		if r != nil && regionSpace == global && r.holds(run.Address, uint64(len(run.Data))) && !(a.writes && r.readOnly) && w.core.observer == nil {
			visit(run.Data, r.data[run.Address-r.start:][:len(run.Data)], r)
			continue
		}
		for at := 0; at < len(run.Data); at += tma.ChunkBytes {
			data, piece := run.Data[at:min(at+tma.ChunkBytes, len(run.Data))], *a
			piece.space, piece.omittedBytes = global, uint64(tma.ChunkBytes-len(data))
			hostAddress, _ := w.locateForLane(&piece, lane, run.Address+uint64(at))
			visit(data, bytesAt(hostAddress, uint64(len(data))), nil)
		}
	}
}

// beginInGlobal records one side of a bulk copy, and returns the Range to end later.
func (w *warp) beginInGlobal(a *access, lane int, memory []byte, r *region, isUnchanged bool) race.Range {
	found := race.Range{Shadow: r.shadow, Offset: hostAddressOf(memory) - hostAddressOf(r.data), Bytes: uint64(len(memory)), Writes: a.writes}
	w.checkGlobalRace(a, r, w.races.BeginGlobalCopy(found, w.laneAccess(a, lane), isUnchanged))
	return found
}
