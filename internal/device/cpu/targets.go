package cpu

import (
	"slices"

	"kerf/internal/ptx"
)

// writeTargets says which buffers a kernel may write. Reads of the others need no record, which keeps most loads fast.
type writeTargets struct {
	parameters []int64 // the offsets of pointers among them
	unknown    bool    // it may write any
}

// writtenAddress returns the operand through which in may write global memory, or nil.
func writtenAddress(in *ptx.Instruction) *ptx.Operand {
	spaces := []string{"global", "shared", "shared::cta", "shared::cluster", "local", "param", "param::func"}
	space := slices.IndexFunc(in.Modifiers, func(m string) bool { return slices.Contains(spaces, m) })
	address := slices.IndexFunc(in.Operands, func(o ptx.Operand) bool { return o.Kind == ptx.Address })
	writes := in.Is("st", "atom", "red", "tensormap") || in.Is("wmma") && in.Has("store") || in.Is("cp") && in.Has("bulk_group")
	if !writes || address < 0 || space >= 0 && in.Modifiers[space] != "global" || len(in.Operands[address].Elements) == 0 {
		return nil
	}
	return &in.Operands[address].Elements[0]
}

func (l *lowerer) findWriteTargets() {
	seen := map[register]bool{}
	for i := range l.flow.body {
		if address := writtenAddress(&l.flow.body[i]); address != nil {
			l.targets.unknown = l.targets.unknown || !l.function.source.Entry || l.flow.body[i].Has("tensor")
			l.followPointer(address, seen)
		}
	}
}

// followPointer adds the parameters that o may be derived from.
func (l *lowerer) followPointer(o *ptx.Operand, seen map[register]bool) {
	if !o.IsRegister() || o.Var.Size < 8 || seen[registerOf(o)] {
		return
	}
	seen[registerOf(o)] = true
	for _, index := range l.flow.writers[registerOf(o)] {
		in := &l.flow.body[index]
		switch operands := in.Operands; {
		case in.Is("mul", "shl", "shr", "cvt", "div", "rem", "neg", "not", "bfe"): // an offset
		case in.Is("mad") && len(operands) == 4:
			l.followPointer(&operands[3], seen)
		case in.Is("mov", "cvta", "add", "sub", "selp", "and", "or", "xor", "min", "max", "mapa") && operands[len(operands)-1].Kind != ptx.Vector:
			for i := range operands[1:] {
				l.followPointer(&operands[1+i], seen)
			}
		case in.Is("ld") && len(operands) == 2 && operands[0].Kind == ptx.Name:
			offset, isParameter := l.namedVariable(&operands[1], &l.parameters, 8)
			l.targets.unknown = l.targets.unknown || !isParameter
			if isParameter {
				l.targets.parameters = append(l.targets.parameters, offset)
			}
		default:
			l.targets.unknown = true
		}
	}
}
