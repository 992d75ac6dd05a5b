package cpu

import (
	"fmt"
	"math"

	"kerf/internal/device/cpu/race"
	"kerf/internal/device/cpu/simd"
	"kerf/internal/ptx"
)

// space is a PTX state space. Its value is the generic address of the space's address 0.
type space uint64

const (
	generic space = 0 // constant memory and a kernel's parameters have only generic addresses
	shared  space = sharedWindow
	local   space = localWindow
	global  space = 1 // its addresses are the generic ones
)

func (s space) origin() uint64 { return uint64(s &^ global) }

// access is the address operand of an instruction.
type access struct {
	base         slot
	offset, mask uint64 // the address is (base + offset) & mask
	space        space
	bytes        uint64 // a power of two, and the alignment
	omittedBytes uint64 // bytes at the end that a partial copy leaves out
	verb         string // "read", for messages
	writes       bool

	ordering
	cached         bool // a read that may be served by L1
	returning      bool // an atomic operation whose result is used
	site           race.Access
	mayBeUnwritten bool
}

// takeSpace consumes the modifier that names the state space.
func (l *lowerer) takeSpace() space {
	switch l.Take("global shared shared::cta shared::cluster local const param param::entry param::func") {
	case "":
		return generic
	case "shared", "shared::cta", "shared::cluster":
		return shared
	case "local":
		return local
	case "param", "param::func":
		if !l.function.source.Entry {
			return local
		}
	}
	return global
}

// access lowers "[base+offset]".
func (l *lowerer) access(o *ptx.Operand, s space, bytes int, verb string) *access {
	if o.Kind != ptx.Address || len(o.Elements) != 1 {
		l.malformed("%s needs an address in brackets here", l.in.Name())
	}
	a := &access{mask: math.MaxUint64, space: s, bytes: uint64(bytes), verb: verb, writes: verb != "read"}
	switch inner := &o.Elements[0]; {
	case inner.IsRegister():
		a.base, a.offset = l.registerSlot(inner), inner.Value
		if inner.Var.Size < 8 {
			a.mask = math.MaxUint32
		}
	case inner.Kind == ptx.Name:
		var regionSpace space
		a.base, regionSpace = l.symbol(inner)
		if s == generic {
			a.space = regionSpace
		}
	default:
		a.base = l.constant(uint64(l.integer(inner)))
	}
	if a.space == shared {
		a.mask = math.MaxUint32
	}
	if a.space != local {
		a.site, a.mayBeUnwritten = l.site(l.in), l.module.isCUB(l.in)
	}
	return a
}

// span is the range of generic addresses at which one access fits in a region.
type span struct {
	start, room uint64
	hostStart   uint64 // the host address of start
	regionSpace space
	region      *region
}

// hostAddress takes an address within the span.
func (s *span) hostAddress(address uint64) uint64 { return s.hostStart + address - s.start }

// locate checks each active lane's address and puts its host address in core.hostAddresses. It
// returns the lanes that are in shared memory, and describes the others in core.located.
func (w *warp) locate(a *access) (inShared uint32) {
	found := &w.core.located
	found.parts, found.inLocal = found.parts[:0], 0
	if w.core.observer != nil {
		return w.locateObserved(a)
	}
	base, hostAddresses := w.reg(a.base), &w.core.hostAddresses
	offset, mask, origin := a.offset, a.mask, a.space.origin()
	var s span
	if w.active == allLanes {
		s = w.findSpan(a, 0, (base[0]+offset)&mask+origin)
		window := simd.Window{Shift: offset + origin - s.start, Mask: mask, Room: s.room, Start: s.hostStart}
		if s.regionSpace != local && (simd.Rebase(hostAddresses, base, &window)|s.start)&(simd.Outside|(a.bytes-1)) == 0 {
			if s.regionSpace == shared {
				return allLanes
			}
			found.add(s.region, allLanes)
			return 0
		}
	}
	for lane := range eachLane(w.active) {
		address := (base[lane]+offset)&mask + origin
		// Each lane has local memory of its own.
		if address-s.start >= s.room || address&(a.bytes-1) != 0 || s.regionSpace == local {
			s = w.findSpan(a, lane, address)
		}
		hostAddresses[lane] = address - s.start + s.hostStart
		switch s.regionSpace {
		case shared:
			inShared |= 1 << lane
		case local:
			found.inLocal |= 1 << lane
		default:
			found.add(s.region, 1<<lane)
		}
	}
	return inShared
}

// findRegion returns the region that a generic address was derived from, or nil, and the region's space.
func (w *warp) findRegion(lane int, address uint64) (*region, space) {
	switch address >> windowBits << windowBits {
	case sharedWindow:
		return w.sharedRegion(address), shared
	case localWindow:
		return w.localRegion(lane, address), local
	case parameterWindow:
		return &w.core.parameters, global
	}
	if a := w.core.owner(address); a != nil {
		return &a.region, global
	}
	return w.core.heap.find(address), global
}

func (w *warp) findSpan(a *access, lane int, address uint64) span {
	r, regionSpace := w.findRegion(lane, address)
	if r == nil || a.space != generic && a.space != regionSpace || !r.holds(address, a.bytes-a.omittedBytes) ||
		address&(a.bytes-1) != 0 || a.writes && r.readOnly {
		w.stop(w.fault(lane, "%s", a.problem(address, r, regionSpace)))
	}
	return span{start: r.start, room: uint64(len(r.data)) - a.bytes + 1, hostStart: hostAddressOf(r.data), regionSpace: regionSpace, region: r}
}

func (r *region) holds(address, bytes uint64) bool {
	offset, size := address-r.start, uint64(len(r.data))
	return offset < size && bytes <= size-offset
}

func (a *access) problem(address uint64, r *region, regionSpace space) string {
	const nearNull = 1 << 20
	switch {
	case r == nil && address < nearNull:
		return fmt.Sprintf("illegal address: %s at %#x, through a null pointer", a, address)
	case r == nil && address>>heapWindowBits-heapStart>>heapWindowBits < 1<<32:
		return fmt.Sprintf("illegal address: %s at %#x, which is not in a live block from malloc", a, address)
	case r == nil && regionSpace == shared && address&rankMask != 0 && address&rankMask != rankMask:
		return fmt.Sprintf("illegal address: %s in the block of rank %d, which the cluster lacks", a, address&rankMask>>rankShift-1)
	case r == nil:
		return fmt.Sprintf("out of bounds: %s at %#x, which is in no buffer", a, address-a.space.origin())
	case a.space != generic && a.space != regionSpace:
		return fmt.Sprintf("illegal address: %s in %s, by an instruction for another address space", a, r.name)
	case !r.holds(address, a.bytes-a.omittedBytes):
		return fmt.Sprintf("out of bounds: %s at byte %d of %s, which has %d bytes", a, int64(address-r.start), r.name, len(r.data))
	case address&(a.bytes-1) != 0:
		return fmt.Sprintf("misaligned address: %s at byte %d of %s", a, address-r.start, r.name)
	}
	return fmt.Sprintf("illegal address: %s to %s, which is read-only", a, r.name)
}

func (a *access) String() string {
	if a.bytes == 1 {
		return a.verb + " of 1 byte"
	}
	return fmt.Sprintf("%s of %d bytes", a.verb, a.bytes)
}
