package cpu

import (
	"math/big"
	"slices"

	"kerf/internal/ptx"
)

// usedRegisters is an instruction's registers by their part, without its guard.
type usedRegisters struct {
	reads, addresses, writes []slot
	hasImmediate             bool
}

func (l *lowerer) usedRegisters(in *ptx.Instruction) (u usedRegisters) {
	var add func(to *[]slot, o *ptx.Operand)
	add = func(to *[]slot, o *ptx.Operand) {
		parts := o.Elements
		switch {
		case o.Kind == ptx.Address:
			to = &u.addresses
		case isVectorRegister(o):
			parts = l.elements(o, min(o.Var.Vector, 4))
		case o.IsRegister():
			if usage := l.usages[registerOf(o)]; usage != nil && usage.slot != sink {
				*to = append(*to, usage.slot)
			}
		case o.Kind == ptx.Integer:
			u.hasImmediate = true
		}
		for i := range parts {
			add(to, &parts[i])
		}
	}
	hasResult := !in.Is("bar", "barrier", "brx", "call", "nanosleep") || in.Has("red") || in.Is("call") && in.Operands[0].Kind == ptx.List
	for i := range in.Operands {
		if i == 0 && hasResult {
			add(&u.writes, &in.Operands[i])
		} else {
			add(&u.reads, &in.Operands[i])
		}
	}
	if isProduct(in) {
		u.reads = append(u.reads, u.writes...)
	}
	return u
}

// findUnsetRegisters finds those that are live at the function's entry. They are what is left of a variable that was never set.
func (l *lowerer) findUnsetRegisters() {
	f := l.function
	type flow struct{ reads, kills, live big.Int }
	flows := map[*ptx.Block]*flow{}
	for _, b := range f.blocks {
		own := &flow{}
		flows[b] = own
		for index := b.End - 1; index >= b.Start; index-- {
			in, u := &f.source.Body[index], l.used[index]
			for _, s := range u.writes {
				if in.Guard == nil {
					own.reads.SetBit(&own.reads, int(s), 0)
					own.kills.SetBit(&own.kills, int(s), 1)
				}
			}
			for _, s := range slices.Concat(u.reads, u.addresses) {
				own.reads.SetBit(&own.reads, int(s), 1)
			}
			if in.Guard != nil {
				own.reads.SetBit(&own.reads, int(l.usages[registerOf(in.Guard)].slot), 1)
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(f.blocks) {
			own, live := flows[b], new(big.Int)
			for _, next := range b.Successors {
				live.Or(live, &flows[next].live)
			}
			live.Or(live.AndNot(live, &own.kills), &own.reads)
			changed = changed || live.Cmp(&own.live) != 0
			own.live.Set(live)
		}
	}
	live := &flows[f.blocks[0]].live
	for s := slot(1); int(s) < live.BitLen(); s++ {
		if live.Bit(int(s)) != 0 && !slices.ContainsFunc(f.params, func(p valueLocation) bool { return !p.inMemory && p.slot == s }) {
			f.unsetAtEntry = append(f.unsetAtEntry, s)
		}
	}
}
