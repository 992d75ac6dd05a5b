// Package simd has the few loops over a warp that most of the emulator's time
// goes to. They use AVX2 where the host has it.
package simd

import (
	"math"
	"unsafe"
)

// Vec is one register of a warp.
type Vec = [32]uint64

// NaN32 is the NaN that a GPU's f32 arithmetic gives.
const NaN32 = 0x7fffffff

// Outside is the bit of Rebase's result that says that an offset was too large.
const Outside = 1 << 63

// Window maps addresses to offsets in a region: the offset is (address + Shift) & Mask, and it must be less than Room.
type Window struct{ Shift, Mask, Room, Start uint64 }

func add(d, a, b *Vec) {
	for i := range d {
		d[i] = a[i] + b[i]
	}
}

func less(a, b *Vec, mask, flip uint64) (lanes uint32) {
	for i := range a {
		var holds uint32
		if int64(a[i]&mask^flip) < int64(b[i]&mask^flip) {
			holds = 1
		}
		lanes |= holds << i
	}
	return lanes
}

func spread32(d *Vec, start unsafe.Pointer, distances *Vec) {
	for i, distance := range distances {
		d[i] = uint64(*(*uint32)(unsafe.Add(start, distance)))
	}
}

func rebase(to, from *Vec, w *Window) (offsets uint64) {
	shift, mask, room, start, inside := w.Shift, w.Mask, w.Room, w.Start, uint64(Outside)
	for i, address := range from {
		offset := (address + shift) & mask
		to[i], offsets, inside = start+offset, offsets|offset, inside&(offset-room)
	}
	return offsets | ^inside&Outside
}

// fused32 sums in f64, where the product is exact, and rounds to odd there so
// that rounding again to f32 does no harm.
func fused32(d, a, b, c *Vec) {
	widen := func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }
	for i := range d {
		product, addend := float64(widen(a[i])*widen(b[i])), widen(c[i])
		sum := product + addend
		part := sum - product
		excess := (product - (sum - part)) + (addend - part) // Knuth's two-sum; NaN if sum is infinite
		bits := math.Float64bits(sum)
		if excess > 0 || excess < 0 {
			bits = (bits - (bits^math.Float64bits(excess))>>63) | 1
		}
		d[i] = uint64(math.Float32bits(float32(math.Float64frombits(bits))))
		if sum != sum {
			d[i] = NaN32
		}
	}
}

// Rebase sets each lane of to to Start plus its offset. It returns the OR of the offsets, with Outside set if any is too large.
func Rebase(to, from *Vec, w *Window) uint64 { return rebaseFastest(to, from, w) }

// Add adds 64-bit integers. d may be one of the sources.
func Add(d, a, b *Vec) { addFastest(d, a, b) }

// Less returns the mask of lanes in which a&mask ^ flip is less than b&mask ^ flip, as signed integers.
func Less(a, b *Vec, mask, flip uint64) uint32 { return lessFastest(a, b, mask, flip) }

// Fused32 is fma.rn.f32 on the lower half of each lane. d may be one of the sources.
func Fused32(d, a, b, c *Vec) { fused32Fastest(d, a, b, c) }

// Spread32 loads the word at start + distances into each lane of d. Every group
// of four lanes must read consecutive words or, if not consecutive, the same one.
func Spread32(d *Vec, start unsafe.Pointer, distances *Vec, consecutive bool) {
	spread32Fastest(d, start, distances, consecutive)
}
