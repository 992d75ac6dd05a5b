package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func rebaseFastest(to, from *Vec, w *Window) uint64 {
	if hasAVX2 {
		return rebaseAVX2(to, from, w)
	}
	return rebase(to, from, w)
}

func addFastest(d, a, b *Vec) {
	if hasAVX2 {
		addAVX2(d, a, b)
	} else {
		add(d, a, b)
	}
}

func lessFastest(a, b *Vec, mask, flip uint64) uint32 {
	if hasAVX2 {
		return lessAVX2(a, b, mask, flip)
	}
	return less(a, b, mask, flip)
}

func spread32Fastest(d *Vec, start unsafe.Pointer, distances *Vec, consecutive bool) {
	if hasAVX2 {
		spread32AVX2(d, start, distances, consecutive)
	} else {
		spread32(d, start, distances)
	}
}

func fused32Fastest(d, a, b, c *Vec) {
	if hasAVX2 {
		fused32AVX2(d, a, b, c)
	} else {
		fused32(d, a, b, c)
	}
}

//go:noescape
func rebaseAVX2(to, from *Vec, w *Window) uint64

//go:noescape
func addAVX2(d, a, b *Vec)

//go:noescape
func lessAVX2(a, b *Vec, mask, flip uint64) uint32

//go:noescape
func spread32AVX2(d *Vec, start unsafe.Pointer, distances *Vec, consecutive bool)

//go:noescape
func fused32AVX2(d, a, b, c *Vec)
