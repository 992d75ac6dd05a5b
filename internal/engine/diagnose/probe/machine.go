package probe

import (
	"math"
	"math/bits"
	"slices"

	"kerf/internal/ptx"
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
		isSpill := isLocal(in.Op) && s.Space != Local && s.Space != generic
		if slices.Contains(map[Verb][]cubin.Op{Load: loadOps, Store: storeOps}[s.Verb], in.Op) && !isSpill {
			bytes = max(bytes, in.Bytes)
		}
	}
	return bytes
}

// timesUnrolled is how many turns of a loop of one basic block share one turn's counting and branching in the machine code.
func (m machine) timesUnrolled(code []ptx.Instruction, isLoop bool) float64 {
	fewest := 0
	for i := range code {
		if made := len(m[code[i].Line]); made > 0 && isLoop && (code[i].Is("ld", "st") || workOf(&code[i]).AllFlops() > 0) && (fewest == 0 || made < fewest) {
			fewest = made
		}
	}
	// The loops for the last few turns have fewer copies, which together are under as many again.
	return math.Exp2(float64(bits.Len(uint(max(fewest, 1))) - 1))
}

// matchAccesses adjusts the accesses of one basic block to match the machine code: ptxas merges
// neighbours into one wider access, and drops a load whose value it already has.
func (m machine) matchAccesses(sites []*site) []*site {
	type group struct {
		space Space
		verb  Verb
	}
	plain := func(s *site) bool {
		return len(m) > 0 && (s.in.Opcode == "ld" || s.in.Opcode == "st") && s.Bytes <= widest && s.Space != Constant
	}
	written, widened := map[group]float64{}, map[group]float64{}
	for _, s := range sites {
		if bytes := m.width(s); plain(s) && (bytes == 0 || bytes > s.Bytes) {
			written[group{s.Space, s.Verb}] += float64(s.Bytes)
			widened[group{s.Space, s.Verb}] += float64(bytes)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(sites), func(s *site) (gone bool) {
		g, bytes := group{s.Space, s.Verb}, m.width(s)
		switch {
		case !plain(s):
			return false
		case bytes == 0:
			// A store may also have been merged with an identical one on another path.
			return s.Verb == Load || s.Space == Local || widened[g] > 0
		case bytes > s.Bytes:
			// Where the block has too few bytes to fill the wide accesses, ptxas has merged several iterations of a loop.
			s.weight = min(1, math.Exp2(math.Ceil(math.Log2(written[g]/widened[g]))))
		}
		s.Bytes = bytes
		return false
	})
	for _, s := range sites {
		if !slices.Contains(kept, s) {
			s.join(kept)
		}
	}
	return kept
}

// join makes an access that ptxas removed a part of the one that took its place, if that is among the kept ones.
func (s *site) join(kept []*site) {
	var nearest *site
	for _, k := range kept {
		alike := k.Space == s.Space && k.Verb == s.Verb && k.Address.Name == s.Address.Name && k.Address.Register() == s.Address.Register()
		// A wide access is aligned, and its base mostly is too.
		mask := -uint64(k.Bytes)
		if alike && k.Address.Value&mask == s.Address.Value&mask {
			nearest = k
			break
		} else if apart := int64(k.Address.Value - s.Address.Value); alike && max(apart, -apart) < int64(k.Bytes) {
			nearest = k
		}
	}
	if nearest != nil {
		nearest.parts = append(nearest.parts, s.in)
	}
}

// combines reports whether the lanes of an atomic that share an address are combined into one update.
func (m machine) combines(s *site, cc int) bool {
	if last := s.in.Operands[len(s.in.Operands)-1]; s.Space == Shared && cc >= 80 && s.in.Has("add") && s.in.Has("u32", "s32") && last.Var == nil && last.Value == 1 {
		return true // the card has an instruction for it
	}
	return slices.ContainsFunc(m[s.in.Line], func(in cubin.Instruction) bool { return in.Op == cubin.Vote })
}
