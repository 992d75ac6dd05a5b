package cpu

import (
	"fmt"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/tensor"
)

var matrices = family{
	"mma":       (*lowerer).multiplyMatrices,
	"wgmma":     (*lowerer).wgmma,
	"wmma":      (*lowerer).wmma,
	"ldmatrix":  (*lowerer).transferMatrices,
	"stmatrix":  (*lowerer).transferMatrices,
	"movmatrix": (*lowerer).transposeMatrix,
}

// The shapes of mma and of wmma, by the type of A.
var (
	mmaShapes = map[string]string{
		"f16": "m16n8k8 m16n8k16", "bf16": "m16n8k8 m16n8k16", "tf32": "m16n8k4 m16n8k8",
		"e4m3": "m16n8k16 m16n8k32", "e5m2": "m16n8k16 m16n8k32", "f64": "m8n8k4 m16n8k4 m16n8k8 m16n8k16",
		"s8": "m8n8k16 m16n8k16 m16n8k32", "u8": "m8n8k16 m16n8k16 m16n8k32",
		"s4": "m8n8k32 m16n8k32 m16n8k64", "u4": "m8n8k32 m16n8k32 m16n8k64",
	}
	wmmaShapes = map[string]string{
		"f16": commonWMMAShapes, "bf16": commonWMMAShapes, "s8": commonWMMAShapes, "u8": commonWMMAShapes, "tf32": "m16n16k8", "f64": "m8n8k4",
		"f32": commonWMMAShapes + " m16n16k8", "s32": commonWMMAShapes,
	}
)

const (
	commonWMMAShapes = "m16n16k16 m8n32k16 m32n8k16"
	accumulatorTypes = "f32 f16 s32 f64"
	factorTypes      = "f16 bf16 tf32 e4m3 e5m2 f64 s8 u8 s4 u4"
)

func (l *lowerer) takeShape(choices string) (s tensor.Shape) {
	if _, err := fmt.Sscanf(l.Take(choices), "m%dn%dk%d", &s.M, &s.N, &s.K); err != nil {
		l.refuseForm()
	}
	return s
}

// emitForWholeWarp emits an operation that waits for all 32 lanes.
func (l *lowerer) emitForWholeWarp(run func(w *warp)) {
	l.emitCollective(&collective{members: l.constant(allLanes)})
	l.emit(func(w *warp) {
		if w.active != allLanes {
			w.stop(w.fault(firstLane(w.active), "%s needs a whole warp, and only the lanes %#08x are there", w.instruction().Name(), w.active))
		}
		run(w)
	})
}

func (l *lowerer) needSyncAligned() {
	l.Need("sync")
	l.Need("aligned")
}

func (l *lowerer) multiplyMatrices() {
	l.needSyncAligned()
	l.Need("row")
	l.Need("col")
	d, a, b, c := l.Type(accumulatorTypes), l.Type(factorTypes), l.Type(factorTypes), l.Type(accumulatorTypes)
	s := l.takeShape(mmaShapes[a.Name])
	l.emitProduct(&tensor.Product{Shape: s, A: s.A(a), B: s.B(b), C: s.C(c), D: s.C(d), Step: s.K}, 0)
}

// emitProduct emits a matrix product. A and B each come in at least padding registers.
func (l *lowerer) emitProduct(p *tensor.Product, padding int) {
	a, b, c, d := p.A.Type, p.B.Type, p.C.Type, p.D.Type
	isFloat := a.Kind == alu.Float
	if a.Bits != b.Bits || isFloat != (b.Kind == alu.Float) || isFloat != (c.Kind == alu.Float) || c.Kind != d.Kind ||
		(a.Bits == 64) != (c.Bits == 64) || (a.Bits == 64) != (d.Bits == 64) {
		l.refuseForm()
	}
	p.Saturate = !isFloat && l.Has("satfinite")
	if a.Bits == 64 {
		l.Take("rn")
	}
	operands := l.operands(4)
	slots := [4][]slot{
		slotsOf(l.destinations(&operands[0], p.D.Registers())),
		l.sources(&operands[1], a, max(padding, p.A.Registers())),
		l.sources(&operands[2], b, max(padding, p.B.Registers())),
		l.sources(&operands[3], c, p.C.Registers()),
	}
	l.emitForWholeWarp(func(w *warp) {
		var regs [4][8]*alu.Vec
		for i := range regs {
			for j, s := range slots[i] {
				regs[i][j] = w.reg(s)
			}
		}
		p.Run(&w.core.matrices, regs[0][:], regs[1][:], regs[2][:], regs[3][:])
		w.accumulateUnset(slots[0], slots[3], allLanes)
	})
}

func slotsOf(destinations []destination) (slots []slot) {
	for _, d := range destinations {
		slots = append(slots, d.slot)
	}
	return slots
}

// halves is an 8×8 matrix of 16-bit elements, of which a register holds two in each lane.
type halves [8][8]uint16

func (m *halves) transpose() {
	for i := range m {
		for j := range i {
			m[i][j], m[j][i] = m[j][i], m[i][j]
		}
	}
}

func (m *halves) from(register *alu.Vec) {
	for lane, pair := range register {
		m[lane/4][lane%4*2], m[lane/4][lane%4*2+1] = uint16(pair), uint16(pair>>16)
	}
}

func (m *halves) to(register *alu.Vec) {
	for lane := range register {
		register[lane] = uint64(m[lane/4][lane%4*2]) | uint64(m[lane/4][lane%4*2+1])<<16
	}
}

// takeHalves consumes the modifiers that ldmatrix, stmatrix and movmatrix have in common.
func (l *lowerer) takeHalves() (transposed bool) {
	l.needSyncAligned()
	l.Need("m8n8")
	l.Need("b16")
	return l.Has("trans")
}

func (l *lowerer) transposeMatrix() {
	if !l.takeHalves() {
		l.refuseForm()
	}
	a := l.arguments([]alu.Type{alu.U32})[0]
	d := l.destination(&l.in.Operands[0])
	l.emitForWholeWarp(func(w *warp) {
		var m halves
		m.from(w.reg(a))
		m.transpose()
		m.to(w.reg(d.slot))
	})
}

// transferMatrices lowers ldmatrix and stmatrix, for which lane 8n+r has the
// address of row r of matrix n.
func (l *lowerer) transferMatrices() {
	const rowBytes = 16
	transposed, count, s := l.takeHalves(), int(l.Need("x1 x2 x4")[1]-'0'), l.takeSpace()
	operands, loads := l.operands(2), l.in.Opcode == "ldmatrix"
	var a *access
	var slots []slot
	if loads {
		a, slots = l.access(&operands[1], s, rowBytes, "read"), slotsOf(l.destinations(&operands[0], count))
	} else {
		a, slots = l.access(&operands[0], s, rowBytes, "write"), l.sources(&operands[1], alu.U32, count)
		l.shared.noteStore(a, rowBytes)
	}
	l.emitForWholeWarp(func(w *warp) {
		w.active = 1<<(8*count) - 1
		if outside := w.active &^ w.locate(a); outside != 0 {
			w.stop(w.fault(firstLane(outside), "illegal address: %s outside shared memory", w.instruction().Opcode))
		}
		if loads {
			w.noteReads(a, w.active, 0, rowBytes)
		}
		for n, s := range slots {
			if loads {
				w.loadHalves(w.reg(s), 8*n, transposed)
			} else {
				w.storeHalves(a, w.reg(s), 8*n, transposed)
			}
		}
	})
}

func (w *warp) loadHalves(register *alu.Vec, firstLane int, transposed bool) {
	var m halves
	for row := range m {
		m[row] = *at[[8]uint16](w.core.hostAddresses[firstLane+row])
	}
	if transposed {
		m.transpose()
	}
	m.to(register)
}

func (w *warp) storeHalves(a *access, register *alu.Vec, firstLane int, transposed bool) {
	var m halves
	m.from(register)
	if transposed {
		m.transpose()
	}
	for row := range m {
		w.storeShared(a, firstLane+row, func() { *at[[8]uint16](w.core.hostAddresses[firstLane+row]) = m[row] })
	}
}
