package cpu

import (
	"slices"
	"strings"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// load is a lowered ld instruction.
type load struct {
	*access
	elements     []element // those that something reads
	elementBytes uint32
	gather       mover
	plainWords   bool // of 32 bits, with no sign to extend
	tracksUnset  bool
}

type element struct {
	result      slot
	offset      uint64
	speculative *speculativeLoad
}

func (l *lowerer) load() {
	s, order, count, t := l.takeSpace(), l.takeOrder(), l.takeVector(), l.Type(memoryTypes)
	cache := l.Take("ca cg cs lu cv")
	if cache == "cv" {
		order = ordering{strong: true, volatile: true}
	}
	l.Take("nc")
	operands, size := l.operands(2+l.takeCacheHints()), t.Bytes()
	results := l.destinations(&operands[0], count)
	if offset, ok := l.namedVariable(&operands[1], &l.parameters, size*count); ok {
		l.loadParameter(results, t, offset)
		return
	}
	ld := &load{elementBytes: uint32(size), gather: gatherer(t), plainWords: size == 4 && t.Kind != alu.Signed, tracksUnset: !l.module.isCUB(l.in)}
	offset, inFrame := l.namedVariable(&operands[1], &l.function.locals, size*count)
	if !inFrame {
		ld.access = l.access(&operands[1], s, size*count, "read")
		ld.cached = !order.strong && cache != "cg"
		if order.strong || l.precedesAtomic(s) {
			l.makeStrong(ld.access, order)
		}
	}
	for i, d := range results {
		if d.slot != sink {
			ld.elements = append(ld.elements, element{d.slot, uint64(i * size), l.speculativeLoadOf(i, ld)})
		}
	}
	switch {
	case inFrame:
		isLocal := l.in.Has("local")
		l.emit(func(w *warp) {
			w.locateInFrame(offset, isLocal)
			ld.fetch(w, 0)
		})
	case order.strong:
		run := ld.run
		l.emit(func(w *warp) {
			w.inOrder(ld.access, run)
			w.acquire(order)
			w.poll(results[0])
		})
	default:
		l.emitWeakLoad(ld, &operands[1])
	}
}

func (l *lowerer) emitWeakLoad(ld *load, address *ptx.Operand) {
	if ld.space == shared && !slices.ContainsFunc(ld.elements, func(e element) bool { return e.speculative != nil }) {
		if index, worthwhile := l.patternFor(address); worthwhile {
			l.emit(func(w *warp) {
				if !w.loadByPattern(&w.block.patterns[index], ld) {
					ld.run(w)
				}
			})
			return
		}
	}
	l.emit(ld.run)
}

func (ld *load) run(w *warp) { ld.fetch(w, w.locate(ld.access)) }

// fetch reads from the host addresses that locate found.
func (ld *load) fetch(w *warp, inShared uint32) {
	for _, e := range ld.elements {
		switch {
		case inShared == 0:
		case e.speculative != nil:
			w.deferCheck(e.speculative, uint32(e.offset))
		default:
			w.noteReads(ld.access, inShared, uint32(e.offset), ld.elementBytes)
		}
		if found := &w.core.located; len(found.parts) > 0 || found.inLocal != 0 || w.block.unsetShared != nil {
			w.noteGlobalReads(ld.access, e.offset, ld.elementBytes)
			w.loadUnset(ld, e, inShared)
		}
		ld.gather(&w.regs[e.result], &w.core.hostAddresses, e.offset, w.active)
	}
}

func (l *lowerer) loadParameter(results []destination, t alu.Type, offset int64) {
	size, extender := int64(t.Bytes()), t.Extender()
	for i, d := range results {
		l.emitUniform(d, func(w *warp) uint64 {
			value := littleEndian(w.core.parameters.data[offset+int64(i)*size:][:size])
			if t.Kind == alu.Signed {
				return extender.Extend(value)
			}
			return value
		})
	}
}

// precedesAtomic reports whether a load may be the first guess of an atomic operation, as in a
// compare-and-swap loop. Such a load is allowed to race with atomics.
func (l *lowerer) precedesAtomic(s space) bool {
	const reach = 64
	following := l.function.source.Body[l.index+1:]
	for _, in := range following[:min(reach, len(following))] {
		switch in.Opcode {
		case "atom", "red":
			if s == global {
				return in.Has("cas")
			}
			return !in.Has("global")
		case "call": // with -G, atomicCAS is not inlined
			return slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool { return strings.Contains(o.Name, "atomic") })
		case "bar", "barrier", "st":
			if !slices.Contains(in.Modifiers, "param") {
				return false
			}
		}
	}
	return false
}
