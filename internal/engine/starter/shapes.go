package starter

import (
	"cmp"
	"slices"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/source/outline"
	"kerf/internal/engine/starter/formula"
)

var sideName = lazy.Regexp(`(?i)block|thread|tile`)

// shapes lists, for the file's own block or each likely one, the file's own grid or the likely ones.
func (d *draft) shapes() (byBlock [][]shape) {
	blocks := [][]*formula.Expr{d.block}
	if d.block == nil {
		blocks = d.likelyBlocks()
	}
	var extents []*formula.Expr
	if d.grid == nil {
		extents = d.extents()
	}
	for _, block := range blocks {
		if d.grid != nil {
			byBlock = append(byBlock, []shape{{d.grid, block}})
			continue
		}
		var shapes []shape
		for _, grid := range d.likelyGrids(extents, block) {
			shapes = append(shapes, shape{grid, block})
		}
		byBlock = append(byBlock, shapes)
	}
	return byBlock
}

// extents lists the arguments that a grid may have to cover. If there is none, it makes a size n.
func (d *draft) extents() (list []*formula.Expr) {
	for _, e := range d.argumentFormulas() {
		isSize := e.Var != nil && slices.ContainsFunc(formula.Leaves(e), func(v *formula.Var) bool {
			return d.settings[v].class == size || batchName().MatchString(v.Name)
		})
		if isSize && !e.Floating() && !pitchName().MatchString(e.Var.Name) && !slices.ContainsFunc(list, func(known *formula.Expr) bool { return known.Var == e.Var }) {
			list = append(list, e)
		}
	}
	if list == nil {
		n := d.host.Name("n", formula.Local)
		n.Value = cmp.Or(n.Value, scales(1)[0])
		d.settings[n], list = &setting{class: size}, []*formula.Expr{formula.Of(n)}
	}
	return list
}

// likelyBlocks has those that the source hints at first.
func (d *draft) likelyBlocks() (blocks [][]*formula.Expr) {
	one, isFlat := formula.Int(1), !d.uses("threadIdx", ".", "y")
	if d.tree.IsTile(d.FullName()) {
		return [][]*formula.Expr{{one}}
	}
	sides := d.hintedSides(isFlat)
	if isFlat {
		for _, threads := range likelyThreads {
			sides = append(sides, formula.Int(threads))
		}
		return slices.Collect(slices.Chunk(sides, 1))
	}
	if d.uses("threadIdx", ".", "z") {
		blocks = append(blocks, []*formula.Expr{formula.Int(8), formula.Int(8), formula.Int(4)})
	}
	for i, across := range sides {
		for _, down := range sides[i+1:] {
			blocks = append(blocks, []*formula.Expr{across, down})
		}
	}
	for _, side := range append(sides, formula.Int(16), formula.Int(32), formula.Int(8)) {
		blocks = append(blocks, []*formula.Expr{side, side})
	}
	return append(blocks, []*formula.Expr{formula.Int(32), formula.Int(8)})
}

// hintedSides lists the launch bound, and the parameters and constants that may be a side of the block.
func (d *draft) hintedSides(isFlat bool) (sides []*formula.Expr) {
	const mostHints = 3
	hints := d.variables(parameter)
	for _, token := range d.Body {
		if name := cmp.Or(token.Macro, token.Text); sideName().MatchString(name) && (token.Macro != "" || d.program.Globals.Has(name, "=")) {
			hints = append(hints, formula.Leaves(d.host.Constant(outline.Code{token}, nil))...)
		}
	}
	if bound := d.launchBound(); bound != nil && bound.Value() >= 1 && isFlat {
		sides = append(sides, bound)
	}
	for _, v := range hints {
		suits := isFlat && v.Value >= 32 && v.Value <= 1024 && blockName().MatchString(v.Name) || !isFlat && v.Value >= 4 && v.Value <= 32
		if suits && len(sides) < mostHints && !slices.Contains(formula.Leaves(sides...), v) {
			sides = append(sides, formula.Of(v))
		}
	}
	for _, v := range formula.Leaves(sides...) {
		d.settings[v] = cmp.Or(d.settings[v], &setting{class: constant})
	}
	return sides
}

func (d *draft) likelyGrids(extents, block []*formula.Expr) [][]*formula.Expr {
	extent := func(i int) *formula.Expr { return extents[min(i, len(extents)-1)] }
	block = append(slices.Clone(block), formula.Int(1), formula.Int(1))
	cover := func(counts ...*formula.Expr) (grid []*formula.Expr) {
		for axis, count := range counts {
			grid = append(grid, formula.Apply("ceil_div", count, block[axis]))
		}
		return grid
	}
	first, last, all := extent(0), extent(len(extents)), formula.Product(extents...)
	rows := formula.Product(extents[:max(len(extents)-1, 1)]...)
	inTiles := func(side *formula.Expr) []*formula.Expr {
		return []*formula.Expr{formula.Apply("ceil_div", extent(1), side), formula.Apply("ceil_div", first, side)}
	}
	switch axes := d.axes(); {
	case axes == 3:
		return [][]*formula.Expr{cover(first, extent(1), extent(2)), cover(extent(2), extent(1), first)}
	case axes == 2 && d.uses("blockIdx", ".", "y"):
		return [][]*formula.Expr{cover(extent(1), first), cover(first, extent(1)), inTiles(block[0]), {first, extent(1)}}
	case !d.uses("blockIdx") && !d.uses("this_grid") && !d.uses("group_index"):
		return [][]*formula.Expr{{formula.Int(1)}}
	}
	grids := [][]*formula.Expr{cover(first), cover(last), cover(rows), cover(all), cover(formula.Apply("*", rows, formula.Int(32))), {rows}, {last}}
	if isPerThread := d.uses("x", "*", "blockDim") || d.uses("blockDim", ".", "x", "*"); !isPerThread && len(extents) > 1 {
		return append([][]*formula.Expr{{rows}}, grids...)
	}
	return grids
}
