package probe

import (
	"math"
	"slices"

	"kerf/internal/ptx/cubin"
)

// machine is the machine code by line of the PTX. It is empty if it could not be read.
type machine map[int][]cubin.Instruction

func (m machine) add(code []cubin.Instruction) {
	for _, in := range code {
		m[in.PTXLine] = append(m[in.PTXLine], in)
	}
}

var (
	loadOps  = []cubin.Op{cubin.LoadGlobal, cubin.LoadShared, cubin.LoadLocal, cubin.LoadGeneric}
	storeOps = []cubin.Op{cubin.StoreGlobal, cubin.StoreShared, cubin.StoreLocal, cubin.StoreGeneric}
	// The widest access that the cubin package can read.
	widest = 16
)

func isLocal(op cubin.Op) bool { return op == cubin.LoadLocal || op == cubin.StoreLocal }

// width is the size in bytes of the machine's access for s, or 0 if ptxas removed it.
func (m machine) width(s *site) (bytes int) {
	for _, in := range m[s.in.Line] {
		isSpill := isLocal(in.Op) && s.space != Local && s.space != generic
		if slices.Contains(map[Verb][]cubin.Op{Load: loadOps, Store: storeOps}[s.verb], in.Op) && !isSpill {
			bytes = max(bytes, in.Bytes)
		}
	}
	return bytes
}

// matchAccesses adjusts the accesses of one basic block to match the machine code: ptxas merges
// neighbours into one wider access, and drops a load whose value it already has.
func (m machine) matchAccesses(sites []*site) []*site {
	type group struct {
		space Space
		verb  Verb
	}
	plain := func(s *site) bool {
		return len(m) > 0 && (s.in.Opcode == "ld" || s.in.Opcode == "st") && s.bytes <= widest
	}
	written, widened := map[group]float64{}, map[group]float64{}
	for _, s := range sites {
		if bytes := m.width(s); plain(s) && (bytes == 0 || bytes > s.bytes) {
			written[group{s.space, s.verb}] += float64(s.bytes)
			widened[group{s.space, s.verb}] += float64(bytes)
		}
	}
	return slices.DeleteFunc(sites, func(s *site) (gone bool) {
		g, bytes := group{s.space, s.verb}, m.width(s)
		switch {
		case !plain(s):
			return false
		case bytes == 0:
			// A store may also have been merged with an identical one on another path.
			return s.verb == Load || s.space == Local || widened[g] > 0
		case bytes > s.bytes:
			// Where the block has too few bytes to fill the wide accesses, ptxas has merged several iterations of a loop.
			s.weight = min(1, math.Exp2(math.Ceil(math.Log2(written[g]/widened[g]))))
		}
		s.bytes = bytes
		return false
	})
}

// combines reports whether the lanes of an atomic that share an address are combined into one update.
func (m machine) combines(s *site, cc int) bool {
	if last := s.in.Operands[len(s.in.Operands)-1]; s.space == Shared && cc >= 80 && has(s.in, "add") && has(s.in, "u32", "s32") && last.Var == nil && last.Value == 1 {
		return true // the card has an instruction for it
	}
	return slices.ContainsFunc(m[s.in.Line], func(in cubin.Instruction) bool { return in.Op == cubin.Vote })
}
