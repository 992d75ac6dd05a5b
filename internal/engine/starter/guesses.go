package starter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// guess is one way to size the data and to launch.
type guess struct {
	extents []string // the names in [problem]
	value   string   // of each
	size    string   // of a buffer
	grid    []string
	block   []string
	// cautious makes every buffer that the kernel may write an update.
	cautious bool
}

// guesses are in order of likelihood. All extents are equal, so that their order cannot matter.
func (k *kernel) guesses() (list []guess) {
	extents := k.named(extent)
	if extents == nil {
		extents = []string{k.freeName("n")}
	}
	first, second, third := extents[0], extents[min(1, len(extents)-1)], extents[min(2, len(extents)-1)]
	area, volume := first+" * "+second, first+" * "+second+" * "+third
	add := func(value, size string, blocks [][]string, covered ...string) {
		for _, block := range blocks {
			g := guess{extents: extents, value: value, size: size, block: block}
			for axis, count := range covered {
				g.grid = append(g.grid, fmt.Sprintf("ceil_div(%s, %s)", count, block[axis]))
				if block[axis] == "1" {
					g.grid[axis] = count
				}
			}
			list = append(list, g)
		}
	}
	rows := k.blocks(1)
	switch {
	case k.tree.IsTile(k.name):
		add("256", area, [][]string{{"1"}}, "1")
	case k.axes() == 3:
		add("32", volume, [][]string{{"8", "8", "4"}}, first, second, third)
		for _, block := range k.blocks(2) {
			add("32", volume, [][]string{append(block, "1")}, first, second, third)
		}
	case k.axes() == 2:
		add("256", area, k.blocks(2), second, first)
		// A block of 32 by 8 that takes a square tile.
		list = append(list, guess{extents: extents, value: "256", size: area, grid: []string{second + " // 32", first + " // 32"}, block: []string{"32", "8"}})
	case len(extents) == 1:
		add("2**20", first, rows[:1], first)
		add("2**16", first, rows[1:], first)
		fallthrough
	default:
		blockPerRow := guess{extents: extents, value: "256", size: area, grid: []string{first}, block: rows[0]}
		if !k.uses("blockIdx", ".", "x", "*", "blockDim") && !k.uses("blockDim", ".", "x", "*", "blockIdx") {
			list = append(list, blockPerRow)
		}
		add("256", area, rows[:1], area)
		add("256", area, rows[:1], first)
	}
	// With room to spare, any likely index is inside.
	roomy := list[0]
	roomy.value, roomy.size = "64", "64 * 64 * 64 * 16"
	cautious := list[0]
	cautious.cautious = true
	list = append(list, cautious, roomy)
	roomy.cautious = true
	return append(list, roomy)
}

// blocks lists likely shapes, with those that the source hints at first.
func (k *kernel) blocks(axes int) (shapes [][]string) {
	var sides []string
	for _, s := range k.settings {
		if n, _ := strconv.Atoi(s.value); n >= 8 && (axes == 1 && blockName.MatchString(s.name) || axes == 2 && n <= 32) {
			sides = append(sides, s.name)
		}
	}
	if axes == 1 {
		if at := indexOf(k.Head, "__launch_bounds__", "("); at >= 0 && plainValue.MatchString(k.Head[at+2]) {
			sides = append(sides, k.Head[at+2])
		}
		sides = append(sides, "256", "128", "32", "1024", "512", "64")
	} else {
		sides = append(sides, "16", "32", "8")
	}
	for _, side := range sides {
		if shape := slices.Repeat([]string{side}, axes); !slices.ContainsFunc(shapes, func(known []string) bool { return known[0] == side }) {
			shapes = append(shapes, shape)
		}
	}
	if axes == 2 {
		shapes = append(shapes, []string{"32", "8"}, []string{"256", "1"})
	}
	return shapes
}

// sizeOf tells a matrix product's three operands apart, if the names are the usual ones.
func (g guess) sizeOf(p param) string {
	size := g.size
	find := func(letter byte) string {
		at := slices.IndexFunc(g.extents, func(name string) bool { return strings.EqualFold(name, string(letter)) })
		return append([]string{""}, g.extents...)[at+1]
	}
	letters := map[string]string{"a": "mk", "b": "kn", "c": "mn"}[strings.ToLower(p.name)]
	if letters != "" && find('m') != "" && find('n') != "" && find('k') != "" && strings.Count(size, "*") == 1 {
		size = find(letters[0]) + " * " + find(letters[1])
	}
	if p.each > 1 {
		return fmt.Sprintf("%d * %s", p.each, size)
	}
	return size
}
