//go:build !amd64

package simd

func rebaseFastest(to, from *Vec, w *Window) uint64 { return rebase(to, from, w) }

func fused32Fastest(d, a, b, c *Vec) { fused32(d, a, b, c) }
