package source

import (
	"slices"
	"strings"
)

const (
	tileKernel = "__tile_global__"
	// tileLaunchData is a variable in every cubin of Tile kernels.
	tileLaunchData = "___NV_TILE_LAUNCH_META_DATA___"
)

// HasTile reports whether the source holds Tile kernels, as C++ or as machine code.
func (t *Tree) HasTile() bool {
	return t.Mentions(tileKernel) || t.Kind == Cubin && strings.Contains(t.Text, tileLaunchData)
}

// IsTile reports whether a kernel, such as "ns::product<64>", is a Tile kernel.
// In a source that has some, so is one whose declaration a macro hides.
func (t *Tree) IsTile(kernel string) bool {
	if !t.HasTile() {
		return false
	}
	name, _, _ := strings.Cut(kernel, "<")
	name = "::" + strings.TrimPrefix(strings.TrimSpace(name), "::")
	named := func(declared string) bool { return strings.HasSuffix("::"+declared, name) }
	return slices.ContainsFunc(t.tileKernels, named) || !slices.ContainsFunc(t.Kernels, named)
}
