//go:build !amd64

package simd

import "unsafe"

func rebaseFastest(to, from *Vec, w *Window) uint64 { return rebase(to, from, w) }

func addFastest(d, a, b *Vec) { add(d, a, b) }

func lessFastest(a, b *Vec, mask, flip uint64) uint32 { return less(a, b, mask, flip) }

func spread32Fastest(d *Vec, start unsafe.Pointer, distances *Vec, _ bool) {
	spread32(d, start, distances)
}

func fused32Fastest(d, a, b, c *Vec) { fused32(d, a, b, c) }
