package cpu

import (
	"slices"
	"unsafe"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/device/cpu/simd"
	"kerf/internal/ptx"
)

// An unrolled loop over a tile reads shared memory at many offsets from one
// register. A pattern is what those loads have in common, so that each is
// checked once for the warp instead of once for each lane.
type pattern struct {
	base      alu.Vec
	distances alu.Vec // from lane 0
	low, high int64   // of the distances
	bits      uint64  // their OR
	kept      race.KeptAddresses
	// notConsecutive is set if some group of four lanes does not read consecutive words, and notSame if some group does not read one word.
	notConsecutive, notSame bool
}

const patternsPerBlock = 8

func (p *pattern) analyze(base *alu.Vec) {
	p.base, p.low, p.high, p.bits, p.kept = *base, 0, 0, 0, race.KeptAddresses{}
	p.notConsecutive, p.notSame = false, false
	for lane, address := range base {
		distance := int64(int32(address - base[0]))
		p.distances[lane] = uint64(distance)
		p.low, p.high, p.bits = min(p.low, distance), max(p.high, distance), p.bits|uint64(distance)
		if step := distance - int64(p.distances[lane&^3]); lane%4 != 0 {
			p.notConsecutive, p.notSame = p.notConsecutive || step != int64(lane%4*4), p.notSame || step != 0
		}
	}
}

// patternFor picks a pattern for the register of an address, if enough loads share it.
func (l *lowerer) patternFor(address *ptx.Operand) (index int, worthwhile bool) {
	const enoughLoads = 4
	name := registerOf(&address.Elements[0])
	if name.variable == nil || len(l.flow.readers[name]) < enoughLoads {
		return 0, false
	}
	if !slices.Contains(l.patterned, name) {
		l.patterned = append(l.patterned, name)
	}
	return slices.Index(l.patterned, name) % patternsPerBlock, true
}

// loadByPattern does a load of shared memory with one check for the whole warp. It returns false if the lanes must be checked one by one.
func (w *warp) loadByPattern(p *pattern, load *load) bool {
	a, b := load.access, w.block
	base := w.reg(a.base)
	address := uint64(uint32(base[0] + a.offset))
	window := int(address >> sharedWindowBits)
	if w.active != allLanes || window >= len(b.sharedRegions) || w.races.HasOperations() || b.unsetShared != nil {
		return false
	}
	if p.base != *base {
		p.analyze(base)
	}
	data, offset := b.sharedRegions[window].data, int64(address+sharedWindow-b.sharedRegions[window].start)
	if offset+p.low < 0 || offset+p.high+int64(a.bytes) > int64(len(data)) || (address|p.bits)&(a.bytes-1) != 0 {
		return false
	}
	hostAddress := hostAddressOf(data) + uint64(offset)
	for _, e := range load.elements {
		reads := race.Warp{Origin: hostAddressOf(b.shared) - hostAddress - e.offset, Lanes: allLanes, Bytes: load.elementBytes, By: w.accessNow(a)}
		if w.races.ReadSettled(reads, &p.distances, &p.kept) != 0 {
			return false
		}
	}
	for _, e := range load.elements {
		if load.plainWords && !(p.notConsecutive && p.notSame) {
			simd.Spread32(&w.regs[e.result], unsafe.Pointer(at[byte](hostAddress+e.offset)), &p.distances, p.notSame)
		} else {
			load.gather(&w.regs[e.result], &p.distances, hostAddress+e.offset, allLanes)
		}
	}
	return true
}
