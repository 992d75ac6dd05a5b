package probe

import "kerf/internal/ptx"

// stretch is a block of some function.
type stretch struct {
	*function
	block *ptx.Block
}

// readBranches shares each block's idle lanes among the branches that it lies behind, by how often each split a warp.
func (r *reader) readBranches(kernel *ptx.Function) {
	var regions [][]stretch
	splitsAbove := map[stretch]float64{}
	for _, source := range append([]*ptx.Function{kernel}, r.module.Callees(kernel.Body)...) {
		f := r.functions[source]
		regionOf := f.DivergentRegions(f.blocks)
		for _, b := range f.blocks[:len(f.blocks)-1] {
			one := f.runs[b]
			if one.splits == 0 || r.words[one.splits] == 0 {
				continue
			}
			branch, region := Branch{In: &f.Body[b.End-1], Splits: r.scaled(one.splits)}, r.withCallees(f, regionOf(b))
			branch.Executions, _ = r.executions(one)
			for _, s := range region {
				splitsAbove[s] += branch.Splits
			}
			r.Branches, regions = append(r.Branches, branch), append(regions, region)
		}
	}
	works := map[stretch]Work{}
	for s := range splitsAbove {
		var sum Work
		for i := s.block.Start; i < s.block.End; i++ {
			sum.add(r.workIn(s.runs[s.block], &s.Body[i]), 1, 0)
		}
		for m := range Maths {
			sum.Pipe[m] /= warpSize
		}
		works[s] = sum
	}
	for i, region := range regions {
		branch := &r.Branches[i]
		for _, s := range region {
			warps, lanes := r.executions(s.runs[s.block])
			share := branch.Splits / splitsAbove[s]
			branch.Within.add(works[s], share*warps, 0)
			branch.Idle.add(works[s], share*max(warps-lanes/r.width, 0), 0)
		}
	}
}

// withCallees adds the functions that the blocks call.
func (r *reader) withCallees(f *function, blocks []*ptx.Block) (region []stretch) {
	var code []ptx.Instruction
	for _, b := range blocks {
		if f.runs[b] != nil {
			region, code = append(region, stretch{f, b}), append(code, f.Body[b.Start:b.End]...)
		}
	}
	for _, source := range r.module.Callees(code) {
		if callee := r.functions[source]; callee != f {
			for _, b := range callee.blocks[:len(callee.blocks)-1] {
				region = append(region, stretch{callee, b})
			}
		}
	}
	return region
}
