package simd

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"
)

// The conformance suite compares the host's fastest loops with a GPU. These tests compare the portable loops with the fastest.

func TestArithmetic(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	edges := []uint32{0, 1, 0x7fffff, 0x800000, 0x33800000, 0x337ffffe, 0x3f800000, 0x3f800001, 0x7f7fffff, 0x7f800000, 0x7f800001}
	draw := func() uint64 {
		bits := r.Uint32()
		switch r.IntN(3) {
		case 0:
			bits = bits&(1<<31) | edges[r.IntN(len(edges))]
		case 1:
			bits = bits&0x81ffffff | 0x3e000000
		}
		return r.Uint64()<<32 | uint64(bits)
	}
	for range 20000 {
		var a, b, c, portable, fastest Vec
		for i := range a {
			a[i], b[i], c[i] = draw(), draw(), draw()
		}
		mask, flip := uint64(math.MaxUint64)>>r.IntN(64), uint64(1)<<r.IntN(64)
		if got, want := Less(&a, &b, mask, flip), less(&a, &b, mask, flip); got != want {
			t.Fatalf("%x < %x in the lanes %#x, and portably in %#x", a, b, got, want)
		}
		add(&portable, &a, &b)
		Add(&fastest, &a, &b)
		if portable != fastest {
			t.Fatalf("%x + %x is %x, and portably %x", a, b, fastest, portable)
		}
		fused32(&portable, &a, &b, &c)
		Fused32(&fastest, &a, &b, &c)
		if portable != fastest {
			t.Fatalf("%x × %x + %x is %x, and portably %x", a, b, c, fastest, portable)
		}
	}
}

func TestFused32RoundsOnce(t *testing.T) {
	// The product is slightly less than half the addend's last place, so their sum in f64 is a tie.
	a, b, c := Vec{0x3f800001}, Vec{0x337ffffe}, Vec{0x3f800001}
	for _, fuse := range []func(d, a, b, c *Vec){fused32, Fused32} {
		var d Vec
		fuse(&d, &a, &b, &c)
		if d[0] != c[0] {
			t.Errorf("got %#x, want %#x", d[0], c[0])
		}
	}
}

func TestSpread32(t *testing.T) {
	var words [64]uint32
	for i := range words {
		words[i] = 1<<31 + uint32(i)
	}
	for step := range 2 {
		var distances, want, portable, fastest Vec
		for lane := range distances {
			index := 50 - lane/4*7 + lane%4*step
			distances[lane], want[lane] = uint64(4*(index-50)), uint64(words[index])
		}
		spread32(&portable, unsafe.Pointer(&words[50]), &distances)
		Spread32(&fastest, unsafe.Pointer(&words[50]), &distances, step == 1)
		if fastest != want || portable != want {
			t.Errorf("got %x, and portably %x, want %x", fastest, portable, want)
		}
	}
}

func TestRebase(t *testing.T) {
	w := &Window{Shift: math.MaxUint64 - 99, Mask: math.MaxUint64, Room: 32, Start: 1000}
	for _, move := range []func(to, from *Vec, w *Window) uint64{rebase, Rebase} {
		var from, to, want Vec
		for i := range from {
			from[i], want[i] = uint64(100+i), uint64(1000+i)
		}
		if offsets := move(&to, &from, w); offsets != 31 || to != want {
			t.Errorf("got %v and the offsets %#x, want %v and 0x1f", to, offsets, want)
		}
		for lane := range from {
			for _, address := range []uint64{99, 132, 1 << 63, 1<<63 + 100} {
				stray := from
				stray[lane] = address
				if move(&to, &stray, w)&Outside == 0 {
					t.Errorf("%#x in lane %d passed as inside", address, lane)
				}
			}
		}
	}
}
