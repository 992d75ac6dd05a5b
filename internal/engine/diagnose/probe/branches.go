package probe

import "kerf/internal/ptx"

// functionBlock is a basic block, with the function that it is in.
type functionBlock struct {
	*function
	block *ptx.Block
}

// readBranches attributes each block's idle lanes to the branches whose divergent region it is in,
// in proportion to how often each of them split a warp.
func (r *reader) readBranches(kernel *ptx.Function) {
	var regions [][]functionBlock
	splitsAbove := map[functionBlock]float64{}
	for _, source := range r.module.WithCallees(kernel) {
		f := r.functions[source]
		regionOf := f.DivergentRegions(f.blocks)
		for _, b := range f.blocks[:len(f.blocks)-1] {
			counted := f.basicBlocks[b]
			if counted.splits == 0 || r.words[counted.splits] == 0 {
				continue
			}
			branch, region := Branch{In: &f.Body[b.End-1], Splits: r.scaled(counted.splits)}, r.withCallees(f, regionOf(b))
			branch.Executions, _ = r.executions(counted)
			for _, s := range region {
				splitsAbove[s] += branch.Splits
			}
			r.Branches, regions = append(r.Branches, branch), append(regions, region)
		}
	}
	works := map[functionBlock]Work{}
	for s := range splitsAbove {
		var sum Work
		for i := s.block.Start; i < s.block.End; i++ {
			sum.Add(r.workIn(s.basicBlocks[s.block], &s.Body[i]), 1)
		}
		sum.Flops = [Maths]float64{} // idle lanes do none
		works[s] = sum
	}
	for i, region := range regions {
		branch := &r.Branches[i]
		for _, s := range region {
			warps, lanes := r.executions(s.basicBlocks[s.block])
			share := branch.Splits / splitsAbove[s]
			branch.Within.Add(works[s], share*warps)
			branch.Idle.Add(works[s], share*max(warps-lanes/r.width, 0))
		}
	}
}

// withCallees adds the functions that the blocks call.
func (r *reader) withCallees(f *function, blocks []*ptx.Block) (region []functionBlock) {
	var code []ptx.Instruction
	for _, b := range blocks {
		if f.basicBlocks[b] != nil {
			region, code = append(region, functionBlock{f, b}), append(code, f.Body[b.Start:b.End]...)
		}
	}
	for _, source := range r.module.Callees(code) {
		if callee := r.functions[source]; callee != f {
			for _, b := range callee.blocks[:len(callee.blocks)-1] {
				region = append(region, functionBlock{callee, b})
			}
		}
	}
	return region
}
