package cpu

import (
	"maps"
	"slices"
	"strings"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/tma"
	"kerf/internal/ptx"
)

// tensorExtent is a box of a tensor map.
type tensorExtent struct{ corner []slot }

func (l *lowerer) tensorExtent(o *ptx.Operand, rank int) extent {
	if len(o.Elements) != 2 {
		l.malformed("%s needs a tensor map and coordinates here", l.in.Name())
	}
	return tensorExtent{l.sources(&o.Elements[1], alu.U32, rank)}
}

func (e tensorExtent) setBox(w *warp, c *bulkCopy, lane int) *tma.Map {
	const boxAlignment = 128
	m := w.tensorMapAt(w.address(c.globalSide(), lane), lane, false)
	if err := m.Check(); device.Is(err, device.Unsupported) {
		w.stop(unsupported(w.sourceLine(&w.path), err.Error()))
	} else if err != nil {
		w.stop(w.fault(lane, "a bulk copy with a bad tensor map: %v", err))
	}
	corner := make([]int32, len(e.corner))
	for axis, s := range e.corner {
		corner[axis] = int32(w.reg(s)[lane])
		if corner[axis] < 0 && c.mbarrier == nil {
			w.stop(w.fault(lane, "a bulk copy to the coordinate %d of a tensor map: only a load may start below 0", corner[axis]))
		}
	}
	switch {
	case len(corner) != m.Rank():
		w.stop(w.fault(lane, "a bulk copy in %d dimensions, with a tensor map of %d", len(corner), m.Rank()))
	case int(corner[0])*m.ElementBytes()%tma.ChunkBytes != 0:
		w.stop(w.fault(lane, "misaligned address: a bulk copy's box starts at element %d of a row, which must be at a multiple of %d bytes", corner[0], tma.ChunkBytes))
	case m.BoxBytes() > len(w.block.ownShared):
		w.stop(w.fault(lane, "out of bounds: a bulk copy of %d bytes, and the block has %d of shared memory", m.BoxBytes(), len(w.block.ownShared)))
	}
	address := w.address(c.sharedSide(), lane)
	w.requireAligned(c.sharedSide(), lane, address, boxAlignment)
	m.SetBox(&w.core.box, corner, uint32(address), c.mbarrier == nil)
	return m
}

func (w *warp) tensorMapAt(address uint64, lane int, writes bool) *tma.Map {
	return tma.At(w.tensorMapBytes(address, lane, writes))
}

// tensorMapBytes checks bounds, but no races: tensor maps have a proxy of their own.
func (w *warp) tensorMapBytes(address uint64, lane int, writes bool) []byte {
	const alignment = 64
	a := &access{bytes: alignment, verb: "a tensor map's access", writes: writes}
	w.findSpan(a, lane, address+alignment)
	s := w.findSpan(a, lane, address)
	hostAddress := s.hostAddress(address)
	if writes && s.region.unwritten != nil {
		s.region.unwritten.write(address-s.start, tma.MapBytes)
	}
	return bytesAt(hostAddress, tma.MapBytes)
}

func (l *lowerer) tensorMap() {
	if l.Need("replace cp_fenceproxy") == "replace" {
		l.replaceInTensorMap()
		return
	}
	l.needSyncAligned()
	for _, modifier := range []string{"global", "shared::cta", "tensormap::generic", "release", scopes} {
		l.Need(modifier)
	}
	operands := l.operands(3)
	to, from := l.access(&operands[0], global, tma.MapBytes, "write"), l.access(&operands[1], shared, tma.MapBytes, "read")
	l.emitForWholeWarp(func(w *warp) {
		copy(w.tensorMapBytes(w.address(to, 0), 0, true), w.tensorMapBytes(w.address(from, 0), 0, false))
	})
}

// replaceInTensorMap lowers "[map], axis, value". Most fields have no axis.
func (l *lowerer) replaceInTensorMap() {
	l.Need("tile")
	l.Need("b1024")
	set := tma.Fields[l.Need(strings.Join(slices.Collect(maps.Keys(tma.Fields)), " "))]
	s, t := l.takeSpace(), l.Type("b32 b64")
	operands, axis := l.operandsBetween(2, 3), 0
	if len(operands) == 3 {
		axis = l.integer(&operands[1])
	}
	if axis >= len(tma.Map{}.Dims) {
		l.malformed("a tensor map has no dimension %d", axis)
	}
	a, value := l.access(&operands[0], s, tma.MapBytes, "write"), l.source(&operands[len(operands)-1], t)
	l.emit(func(w *warp) {
		for lane := range eachLane(w.active) {
			set(w.tensorMapAt(w.address(a, lane), lane, true), axis, w.reg(value)[lane])
		}
	})
}
