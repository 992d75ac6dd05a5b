package cpu

import (
	"fmt"
	"slices"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/device/cpu/tensor"
	"kerf/internal/ptx"
)

const warpsPerGroup = 4

// groupProduct is a lowered wgmma.mma_async. The four warps of a warpgroup meet at it, and the last one computes it for all:
// kernels let one warp's wait stand for the whole group's, so no warp may fall behind.
type groupProduct struct {
	tensor.GroupProduct
	wait barrierWait
	d    []slot
	// a has A's registers, or nil if A is in shared memory.
	a          []slot
	inShared   [2]sharedOperand // A and B
	adds       slot
	registers  productOperands
	readAccess *access
}

type sharedOperand struct {
	descriptor slot
	transposed bool
}

// productBatch is the wgmmas between two commits of a warpgroup.
type productBatch struct {
	done race.Completion
	// issued has what the four warps did before them.
	issued race.Clock
}

// productQueue is a warp's view of its group's wgmmas.
type productQueue struct {
	groupQueue[*productBatch]
	fenced bool
	// running has the latest wgmma of each register that lowerer.inProducts numbers.
	running []*runningProduct
}

func (*productBatch) began(bool) string { return "began a wgmma on" }

func (*productBatch) missingWait(_ *warp, done *race.Completion) string {
	return missingGroupWait("wgmma.wait_group", done)
}

func (l *lowerer) wgmma() {
	l.needSyncAligned()
	switch l.Need("mma_async fence commit_group wait_group") {
	case "fence":
		l.emitForWholeWarp(func(w *warp) { w.products.fenced = true })
	case "commit_group":
		l.emitForWholeWarp(func(w *warp) { w.products.committed++ })
	case "wait_group":
		allowed := l.integer(&l.operands(1)[0])
		l.emitForWholeWarp(func(w *warp) {
			w.products.await(allowed, func(batch *productBatch) {
				w.races.Await(&batch.done, w.number)
				w.races.Acquire(w.number, &batch.issued)
			})
		})
	default:
		p := l.groupProduct()
		l.emitForWholeWarp(func(w *warp) { w.arriveAtProduct(p) })
	}
}

func (l *lowerer) takeGroupForm() (p tensor.GroupProduct) {
	const factors = "f16 bf16 tf32 e4m3 e5m2 s8 u8"
	p.D, p.CountsBits = l.Type("f32 f16 s32"), l.Has("popc")
	if p.CountsBits {
		l.Need("and")
		l.Need("b1")
		l.Need("b1")
		p.A, p.B = alu.U32, alu.U32
	} else {
		p.A, p.B = l.Type(factors), l.Type(factors)
	}
	isFloat, k := p.A.Kind == alu.Float, p.K()
	if p.CountsBits {
		k *= 32
	}
	for n := 8; n <= tensor.WidestGroup && p.N == 0; n += 8 {
		if l.Has(fmt.Sprintf("m64n%dk%d", n, k)) {
			p.N = n
		}
	}
	p.Saturate = !isFloat && l.Has("satfinite")
	if p.N == 0 || p.A.Bits != p.B.Bits || isFloat != (p.B.Kind == alu.Float) || isFloat != (p.D.Kind == alu.Float) {
		l.refuseForm()
	}
	return p
}

// groupProduct lowers "d, a, b, adds", then for floats the factors' signs, and for 16 bits whether each one in shared memory is transposed.
func (l *lowerer) groupProduct() *groupProduct {
	p := &groupProduct{GroupProduct: l.takeGroupForm()}
	operands, accumulator := l.operandsBetween(4, 8), p.Accumulator()
	p.d, p.adds = slotsOf(l.destinations(&operands[0], accumulator.Registers())), l.source(&operands[3], alu.Pred)
	p.inShared[1].descriptor = l.source(&operands[2], alu.U64)
	inShared := p.inShared[1:]
	if operands[1].Kind == ptx.Vector {
		p.a = l.sources(&operands[1], alu.U32, 4)
	} else {
		p.inShared[0].descriptor, inShared = l.source(&operands[1], alu.U64), p.inShared[:]
	}
	switch {
	case p.A.Kind != alu.Float:
		l.operands(4)
	case p.A.Bits == 16:
		for i, flag := range l.operands(6 + len(inShared))[6:] {
			inShared[i].transposed = l.integer(&flag) != 0
		}
	default:
		l.operands(6)
	}
	p.Negate = len(operands) > 4 && int32(operands[4].Value)*int32(operands[5].Value) < 0
	p.registers = l.productOperands(operands)
	p.readAccess = &access{space: shared, bytes: tensor.ChunkBytes, verb: "a wgmma's read", site: l.site(l.in)}
	return p
}

func (w *warp) arriveAtProduct(p *groupProduct) {
	first := w.index &^ (warpsPerGroup - 1)
	if first+warpsPerGroup > len(w.block.warps) {
		w.stop(w.fault(0, "wgmma needs a whole warpgroup of %d threads, and the block has %d", warpsPerGroup*alu.Lanes, w.core.launch.Block.Count()))
	}
	if !w.products.fenced {
		w.stop(w.fault(0, "a wgmma with no wgmma.fence before it"))
	}
	w.atBarrier, w.stopAt = &p.wait, 0
	group := w.block.warps[first:][:warpsPerGroup]
	for i := range group {
		if group[i].atBarrier != &p.wait {
			return
		}
	}
	batch := openBatch(group)
	for i := range group {
		group[i].atBarrier = nil
		w.races.Release(group[i].number, &batch.issued)
	}
	p.run(group, batch)
}

// openBatch returns the one that the group has not committed yet.
func openBatch(group []warp) *productBatch {
	q := &group[0].products
	if last := len(q.pending) - 1; last >= 0 && q.pending[last].group == q.committed {
		return q.pending[last].operation
	}
	batch := &productBatch{}
	for i := range group {
		group[i].products.add(batch)
	}
	return batch
}

func (w *warp) registersAt(slots []slot) (registers []*alu.Vec) {
	for _, s := range slots {
		registers = append(registers, w.reg(s))
	}
	return registers
}

func (p *groupProduct) run(group []warp, batch *productBatch) {
	c := group[0].core
	if c.groupMatrices == nil {
		c.groupMatrices = new(tensor.GroupScratch)
	}
	s := c.groupMatrices
	p.readOperand(group, batch, &s.B, &p.B, p.inShared[1], 0, p.N)
	s.B.Decode(p.N*p.K(), &p.B, false)
	for i := range group {
		w := &group[i]
		if p.a != nil {
			p.SetRegisters(s, w.registersAt(p.a))
		} else {
			p.readOperand(group[i:i+1], batch, &s.A, &p.A, p.inShared[0], i*tensor.WarpRows, tensor.WarpRows)
		}
		s.A.Decode(tensor.WarpRows*p.K(), &p.A, p.Negate)
		w.beginOnRegisters(&p.registers, batch)
		p.Run(s, w.registersAt(p.d), w.predicate(p.adds))
		w.accumulateUnset(p.d, p.d, w.predicate(p.adds))
	}
}

// readOperand reads some rows of an operand in shared memory, and checks that for each warp that needs them.
func (p *groupProduct) readOperand(readers []warp, batch *productBatch, to *tensor.Operand, t *alu.Type, from sharedOperand, firstRow, rows int) {
	w, a := &readers[0], p.readAccess
	descriptor, written := tensor.Descriptor(w.reg(from.descriptor)[0]), false
	op := &race.Operation{By: w.accessNow(a), Done: &batch.done, About: batch}
	var offset uint32
	for index := range 2 * rows {
		offset = w.cardOffset(a, descriptor.Chunk(uint32(2*firstRow+index), from.transposed))
		for i := range readers {
			if conflict := w.races.CheckAsync(offset, tensor.ChunkBytes, readers[i].accessNow(a), false); !w.groupHasCopied(conflict) {
				readers[i].checkRace(a, 0, offset, conflict)
			}
		}
		w.races.Begin(op, offset, tensor.ChunkBytes)
		written = written || w.races.Written(offset, tensor.ChunkBytes)
		to.SetChunk(index, at[[2]uint64](hostAddressOf(w.block.shared[offset:])), t, from.transposed)
	}
	// A tile's last rows may be padding that nothing wrote.
	if !written && firstRow == 0 {
		w.deferUnwritten(a, 0, offset)
	}
}

// groupHasCopied reports whether a conflict is with a cp.async that a warp of this group has waited for. PTX asks for a barrier
// there, but an H100 starts a wgmma only once all four warps have reached it, and CuTe's tutorial counts on that.
func (w *warp) groupHasCopied(c race.Conflict) bool {
	first := w.number - w.index%warpsPerGroup
	return c.Operation == nil && c.With&race.Copied != 0 && !c.With.InFlight() && c.With.Warp() >= first && c.With.Warp() < first+warpsPerGroup
}

// cardOffset turns an address as a card has it into an offset in the cluster's shared memory.
func (w *warp) cardOffset(a *access, address uint32) uint32 {
	regions := w.block.sharedRegions[1:]
	within := func(r *region) uint64 { return uint64(address)&cardAddressMask - r.start&cardAddressMask }
	at := slices.IndexFunc(regions, func(r region) bool { return r.holds(r.start+within(&r), a.bytes) })
	if at < 0 {
		w.stop(w.fault(0, "out of bounds: %s at the address %#x of shared memory, which is in no variable (a wrong descriptor?)", a.verb, address))
	}
	return w.block.sharedOffset(hostAddressOf(regions[at].data) + within(&regions[at]))
}
