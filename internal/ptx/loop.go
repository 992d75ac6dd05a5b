package ptx

import "slices"

// Loop is blocks that can all reach one another. The first is the one by which it is entered.
type Loop struct {
	Blocks []*Block
	Outer  *Loop // nil if it is in no other
}

// Has reports whether the block is in the loop, or in one inside it.
func (l *Loop) Has(b *Block) bool { return slices.Contains(l.Blocks, b) }

// InnermostLoops gives each block that is in a loop the smallest such loop.
func InnermostLoops(blocks []*Block) map[*Block]*Loop {
	innermost := map[*Block]*Loop{}
	var find func(blocks []*Block, outer *Loop)
	find = func(blocks []*Block, outer *Loop) {
		for _, component := range components(blocks) {
			if len(component) == 1 && !slices.Contains(component[0].Successors, component[0]) {
				continue
			}
			loop := &Loop{component, outer}
			for _, b := range component {
				innermost[b] = loop
			}
			find(component[1:], loop)
		}
	}
	find(blocks, nil)
	return innermost
}

// MayLeave reports whether the instruction that ends one of the loop's blocks can lead out of the loop.
func (l *Loop) MayLeave(f *Function, b *Block) bool {
	last := &f.Body[b.End-1]
	return last.Jumps() && last.targets() == nil || slices.ContainsFunc(b.Successors, func(next *Block) bool { return !l.Has(next) })
}
