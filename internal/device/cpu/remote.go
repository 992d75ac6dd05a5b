package cpu

import (
	"math"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
)

// Distributed shared memory. The top bits of a shared address hold 1 more than the rank of its block, or 0 for the thread's own.
const (
	rankShift = 27
	rankMask  = math.MaxUint32 &^ (1<<rankShift - 1)
)

var remoteAddresses = family{"mapa": (*lowerer).mapAddress, "getctarank": (*lowerer).rankOfAddress}

// rankAt takes a shared or a generic address.
func (w *warp) rankAt(address uint64) int {
	if rank := int(address & rankMask >> rankShift); rank > 0 {
		return rank - 1
	}
	return w.block.rank
}

func inBlock(address uint64, rank int) uint64 {
	return address&^rankMask | uint64(rank+1)<<rankShift
}

func (l *lowerer) mapAddress() {
	l.Take("shared::cluster")
	args := l.arguments([]alu.Type{l.Type("u32 u64"), alu.U32})
	d := l.destination(&l.in.Operands[0])
	l.emit(func(w *warp) {
		for lane := range eachLane(w.active) {
			// A rank that the cluster lacks is a fault only if the address is used.
			w.regs[d.slot][lane] = inBlock(w.reg(args[0])[lane], int(min(uint32(w.reg(args[1])[lane]), rankMask>>rankShift-2)))
		}
	})
}

func (l *lowerer) rankOfAddress() {
	l.Take("shared::cluster")
	address := l.arguments([]alu.Type{l.Type("u32 u64")})[0]
	d := l.destination(&l.in.Operands[0])
	l.emit(func(w *warp) {
		for lane := range eachLane(w.active) {
			w.regs[d.slot][lane] = uint64(w.rankAt(w.reg(address)[lane]))
		}
	})
}

// sharedRegion returns the variable that a generic address in the shared window was derived from, or nil.
// For another block's, it is valid until the next call.
func (w *warp) sharedRegion(address uint64) *region {
	b, window := w.block, (address-sharedWindow)>>sharedWindowBits
	if window > 0 && window < uint64(len(b.sharedRegions)) {
		return &b.sharedRegions[window]
	}
	rank, window := w.rankAt(address), (address-sharedWindow)&^rankMask>>sharedWindowBits
	if rank >= len(b.blocks) || window == 0 || window >= uint64(len(b.sharedRegions)) {
		return nil
	}
	r := &w.core.remoteVariable
	*r = b.blocks[rank].sharedRegions[window]
	r.start = inBlock(r.start, rank)
	return r
}

// blockAt takes an offset in the cluster's shared memory.
func (cl *cluster) blockAt(offset uint32) *block {
	return &cl.blocks[int(offset)/len(cl.blocks[0].ownShared)]
}

// remoteAccess is one to the shared memory of another block.
type remoteAccess struct {
	by              race.Access
	clusterArrivals int // of its warp, before it
}

// visit checks that the block which has an offset is running, whatever the schedule.
func (w *warp) visit(a *access, lane int, offset uint32) {
	host := w.block.blockAt(offset)
	if host == w.block || w.core.allows(device.SharedRaces) {
		return
	}
	if host.live == 0 {
		w.stop(w.fault(lane, "%s of %s after that block has exited at %s (a missing cluster sync before it exits?)",
			a.verb, w.block.sharedByte(offset), host.exitLine()))
	}
	if w.clusterWaits == 0 && !host.hasStartedFor(w) {
		w.stop(w.fault(lane, "%s of %s before that block is known to have started (a missing cluster sync?)", a.verb, w.block.sharedByte(offset)))
	}
	host.visits[w.number] = remoteAccess{w.laneAccess(a, lane), w.clusterArrivals}
}

func (b *block) hasStartedFor(visitor *warp) bool {
	for i := range b.warps {
		if b.races.HasHeardFrom(b.warps[i].number, visitor.number) {
			return true
		}
	}
	return false
}

func (b *block) exitLine() string { return b.kernel.module.sourceLine(b.warps[0].exitedAt) }

// checkVisitsEnded is for the last warp of a block, as it exits.
func (w *warp) checkVisitsEnded() {
	b := w.block
	w.races.Acquire(w.number, &b.exited)
	waits := 0
	for i := range b.warps {
		waits = max(waits, b.warps[i].clusterWaits)
	}
	for _, visit := range b.visits {
		if visit.by != 0 && waits <= visit.clusterArrivals && !w.races.Precedes(visit.by, w.number) {
			w.stop(w.fault(firstLane(w.active), "the block exits while %s may still access its shared memory%s (a missing cluster sync before it exits?)",
				w.nameOf(b.index, visit.by), b.kernel.atSite(visit.by)))
		}
	}
}
