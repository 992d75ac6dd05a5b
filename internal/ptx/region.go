package ptx

import "slices"

// DivergentRegions returns a function that lists the divergent region of a branch: the blocks
// that lanes can run after they diverge at the end of fork, and before they all reconverge.
func (f *Function) DivergentRegions(blocks []*Block) func(fork *Block) []*Block {
	joins := f.postDominators(blocks)
	return func(fork *Block) (region []*Block) {
		seen := map[*Block]bool{joins[fork]: true}
		for queue := slices.Clone(fork.Successors); len(queue) > 0; queue = queue[1:] {
			if b := queue[0]; !seen[b] {
				seen[b], region, queue = true, append(region, b), append(queue, b.Successors...)
			}
		}
		return region
	}
}

// postDominators gives each block the nearest one that all its paths lead
// through. The last block stands for leaving the function in any way.
func (f *Function) postDominators(blocks []*Block) map[*Block]*Block {
	end := blocks[len(blocks)-1]
	successors, predecessors := map[*Block][]*Block{}, map[*Block][]*Block{}
	for _, b := range blocks[:len(blocks)-1] {
		successors[b] = b.Successors
		if last := &f.Body[b.End-1]; last.Jumps() && last.targets() == nil {
			successors[b] = append(slices.Clone(b.Successors), end)
		}
		for _, next := range successors[b] {
			predecessors[next] = append(predecessors[next], b)
		}
	}
	// Cooper, Harvey and Kennedy's iteration, on the reversed graph.
	var order []*Block
	finished := map[*Block]int{}
	var visit func(b *Block)
	visit = func(b *Block) {
		if _, seen := finished[b]; seen {
			return
		}
		finished[b] = 0
		for _, earlier := range predecessors[b] {
			visit(earlier)
		}
		finished[b], order = len(order), append(order, b)
	}
	visit(end)
	joins := map[*Block]*Block{end: end}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(order[:len(order)-1]) {
			var join *Block
			for _, next := range successors[b] {
				if joins[next] == nil {
					continue
				}
				for join != nil && join != next {
					if finished[join] < finished[next] {
						join = joins[join]
					} else {
						next = joins[next]
					}
				}
				join = next
			}
			changed, joins[b] = changed || joins[b] != join, join
		}
	}
	return joins
}
