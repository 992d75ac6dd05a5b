package cpu

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/ptx"
)

// A wgmma has its accumulators, and A if that is in registers, until the warp waits for it. The compiler
// copies them around with mov, which ptxas then removes, so a copy is no access: it stands for the original.

// productOperands has a wgmma's registers, as lowerer.inProducts numbers them.
type productOperands struct {
	accumulators, factors []int
	in                    *ptx.Instruction
}

// runningProduct is a wgmma that has a register.
type runningProduct struct {
	batch  *productBatch
	in     *ptx.Instruction
	writes bool
}

func isProduct(in *ptx.Instruction) bool {
	return in.Is("wgmma") && in.Has("mma_async") && len(in.Operands) > 1
}

func (l *lowerer) findProductRegisters() {
	l.inProducts = map[register]int{}
	var add func(o *ptx.Operand)
	add = func(o *ptx.Operand) {
		if _, known := l.inProducts[registerOf(o)]; known || !o.IsRegister() {
			return
		}
		l.inProducts[registerOf(o)] = l.productRegisters
		l.productRegisters++
		for _, index := range l.flow.readers[registerOf(o)] {
			if in := &l.flow.body[index]; in.Is("mov") {
				in.EachRegister(func(copied *ptx.Operand, written bool) {
					if written {
						add(copied)
					}
				})
			}
		}
	}
	for i := range l.flow.body {
		if in := &l.flow.body[i]; isProduct(in) {
			for _, o := range slices.Concat(in.Operands[0].Elements, in.Operands[1].Elements) {
				add(&o)
			}
		}
	}
}

func (l *lowerer) productOperands(operands []ptx.Operand) productOperands {
	numbers := func(vector *ptx.Operand) (all []int) {
		for i := range vector.Elements {
			if number, ok := l.inProducts[registerOf(&vector.Elements[i])]; ok {
				all = append(all, number)
			}
		}
		return all
	}
	return productOperands{numbers(&operands[0]), numbers(&operands[1]), l.in}
}

func (w *warp) beginOnRegisters(p *productOperands, batch *productBatch) {
	if w.products.running == nil {
		w.products.running = make([]*runningProduct, w.core.kernel.productRegisters)
	}
	w.checkRegisters(p.factors, false)
	reader, writer := &runningProduct{batch, p.in, false}, &runningProduct{batch, p.in, true}
	for _, number := range p.factors {
		w.products.running[number] = reader
	}
	for _, number := range p.accumulators {
		w.products.running[number] = writer
	}
}

// emitProductChecks comes before an instruction that may touch the registers of a running wgmma.
func (l *lowerer) emitProductChecks() {
	if len(l.inProducts) == 0 || isProduct(l.in) {
		return
	}
	var reads, writes []int
	l.in.EachRegister(func(o *ptx.Operand, written bool) {
		if number, ok := l.inProducts[registerOf(o)]; ok && written {
			writes = append(writes, number)
		} else if ok {
			reads = append(reads, number)
		}
	})
	switch {
	case reads == nil && writes == nil:
	case l.in.Is("mov"):
		l.emit(func(w *warp) { w.copyRunning(writes, reads) })
	default:
		l.emit(func(w *warp) {
			w.checkRegisters(reads, false)
			w.checkRegisters(writes, true)
		})
	}
}

func (w *warp) copyRunning(to, from []int) {
	running := w.products.running
	if running == nil {
		return
	}
	var copied *runningProduct
	if len(from) > 0 && running[from[0]] != nil && running[from[0]].writes {
		copied = running[from[0]]
	}
	for _, number := range to {
		running[number] = copied
	}
}

func (w *warp) checkRegisters(numbers []int, writes bool) {
	if w.products.running == nil || w.core.allows(device.SharedRaces) {
		return
	}
	for _, number := range numbers {
		p := w.products.running[number]
		if p == nil || !writes && !p.writes || !w.products.isPending(p.batch) {
			continue
		}
		verb, role := "read", "an accumulator"
		if writes {
			verb = "write"
		}
		if !p.writes {
			role = "an operand"
		}
		w.stop(w.fault(firstLane(w.active), "%s of a register that is %s of the wgmma which this warpgroup began at %s, with no wgmma.wait_group that covers it",
			verb, role, w.core.kernel.module.lineWithCaller(p.in)))
	}
}

func (q *productQueue) isPending(batch *productBatch) bool {
	return slices.ContainsFunc(q.pending, func(p grouped[*productBatch]) bool { return p.operation == batch })
}
