package cpu

import (
	"slices"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/tensor"
)

// halfRegisters is how many an f16 fragment of A or B has. Where fewer would do, they repeat.
const halfRegisters = 8

func (l *lowerer) wmma() {
	l.Need("sync")
	l.Take("aligned")
	if operation := l.Need("load store mma"); operation != "mma" {
		l.transferFragment(operation == "load")
		return
	}
	// The layouts only matter in memory.
	l.Need("row col")
	l.Need("row col")
	half, padding := alu.TypeNamed("f16"), halfRegisters
	d, a, b := l.Type(accumulatorTypes), half, half
	if slices.ContainsFunc(l.in.Modifiers, func(m string) bool { return m != "f16" && mmaShapes[m] != "" }) {
		a, b, padding = l.Type(factorTypes), l.Type(factorTypes), 0
	}
	c, s := l.Type(accumulatorTypes), l.takeShape(wmmaShapes[a.Name])
	step := s.K
	if a.Name == "tf32" {
		step = 4
	}
	l.emitProduct(&tensor.Product{Shape: s, A: s.A(a), B: s.B(b), C: s.C(c), D: s.C(d), Step: step}, padding)
}

// fragmentInMemory is the matrix of a wmma.load or a wmma.store.
type fragmentInMemory struct {
	tensor.Fragment
	byRow         bool
	start, stride slot
	// element reaches one element of each lane, through a scratch register.
	element *access
}

func (l *lowerer) takeFragment() (f fragmentInMemory, registers int) {
	role, byRow := l.Need("a b c d"), l.Need("row col") == "row"
	isFactor, types := role == "a" || role == "b", accumulatorTypes
	if isFactor {
		types = factorTypes
	}
	t := l.Type(types)
	switch s := l.takeShape(wmmaShapes[t.Name]); role {
	case "a":
		f = fragmentInMemory{Fragment: s.A(t), byRow: byRow}
	case "b":
		f = fragmentInMemory{Fragment: s.B(t), byRow: !byRow}
	default:
		f = fragmentInMemory{Fragment: s.C(t), byRow: byRow}
	}
	if f.Registers() > halfRegisters {
		l.refuseForm()
	}
	if isFactor && t.Name == "f16" {
		return f, halfRegisters
	}
	return f, f.Registers()
}

func (l *lowerer) transferFragment(loads bool) {
	f, count := l.takeFragment()
	s, operands := l.takeSpace(), l.operandsBetween(2, 3)
	var slots []slot
	if loads {
		f.element, slots = l.access(&operands[1], s, f.Type.Bytes(), "read"), slotsOf(l.destinations(&operands[0], count))
	} else {
		f.element, slots = l.access(&operands[0], s, f.Type.Bytes(), "write"), l.sources(&operands[1], f.Type, count)
		l.shared.noteStore(f.element, f.Type.Bytes())
	}
	switch {
	case len(operands) == 3:
		f.stride = l.source(&operands[2], alu.U32)
	case f.byRow:
		f.stride = l.constant(uint64(f.Columns))
	default:
		f.stride = l.constant(uint64(f.Rows))
	}
	f.start, f.element.base = f.element.base, l.scratch("element address", 0).slot
	if loads {
		l.emitForWholeWarp(func(w *warp) { w.loadFragment(&f, slots) })
	} else {
		l.emitForWholeWarp(func(w *warp) { w.storeFragment(&f, slots) })
	}
}

func (w *warp) locateElement(f *fragmentInMemory, element int) (inShared uint32) {
	addresses, start, stride := w.reg(f.element.base), w.reg(f.start), w.reg(f.stride)
	for lane := range addresses {
		major, minor := f.Position(lane, element)
		if !f.byRow {
			major, minor = minor, major
		}
		addresses[lane] = start[lane] + uint64(major*int(int32(stride[lane]))+minor)*f.element.bytes
	}
	return w.locate(f.element)
}

func (w *warp) loadFragment(f *fragmentInMemory, slots []slot) {
	var loaded [halfRegisters]alu.Vec
	gather, values := gatherer(f.Type), &w.core.result
	for element := range f.Elements() {
		w.noteReads(f.element, w.locateElement(f, element), 0, uint32(f.element.bytes))
		w.noteGlobalReads(f.element, 0, uint32(f.element.bytes))
		gather(values, &w.core.hostAddresses, 0, allLanes)
		register, shift := f.Register(element)
		for lane, value := range values {
			loaded[register][lane] = loaded[register][lane]&(1<<shift-1) | value<<shift
		}
	}
	for i, s := range slots {
		*w.reg(s) = loaded[i%f.Registers()]
	}
}

func (w *warp) storeFragment(f *fragmentInMemory, slots []slot) {
	scatter, values := scatterer(f.Type), &w.core.result
	for element := range f.Elements() {
		register, shift := f.Register(element)
		for lane, value := range w.reg(slots[register]) {
			values[lane] = value >> shift
		}
		inShared := w.locateElement(f, element)
		w.store(f.element, inShared, func(lanes uint32) { scatter(&w.core.hostAddresses, values, 0, lanes) })
		w.storeUnset([]slot{sink}, f.element.bytes, inShared)
	}
	w.races.SyncWarp(w.number)
}
