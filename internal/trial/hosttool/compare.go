package hosttool

import (
	"bytes"
	"encoding/binary"
	"math"

	"kerf/internal/device"
)

// verdict is Verdict in pairs.cuh.
type verdict []uint64

const (
	countWord = iota
	unwrittenWord
	notFirstWord
	lastWord
	maxErrorWord
	verdictWords
)

func (v verdict) add(i int64) {
	v[countWord]++
	v[notFirstWord], v[lastWord] = max(v[notFirstWord], ^uint64(i)), max(v[lastWord], uint64(i))
}

// runBytes is how much is compared at once. Most data is equal bit for bit.
const runBytes = 4096

// pairs visits the elements of a and b, where an absent b is the repeated pattern. With skipEqual it may leave out equal ones.
func (m *memory) pairs(result device.Ptr, a, b array, pattern uint64, n int64, skipEqual bool, visit func(v verdict, i int64, x, y uint64)) {
	repeated := array{bytes.Repeat(binary.LittleEndian.AppendUint64(nil, pattern), runBytes/8), a.size}
	perRun := runBytes / max(a.size, 1)
	m.total(result, verdictWords, n, func(own []uint64, start, end int64) {
		for start < end {
			// Runs start where the pattern does.
			base := start / perRun * perRun
			stop, x, y := min(base+perRun, end), array{a.data[base*a.size:], a.size}, repeated
			if b.data != nil {
				y.data = b.data[base*a.size:]
			}
			from, to := (start-base)*a.size, (stop-base)*a.size
			if !skipEqual || !bytes.Equal(x.data[from:to], y.data[from:to]) {
				for i := start; i < stop; i++ {
					visit(own, i, x.get(i-base), y.get(i-base))
				}
			}
			start = stop
		}
	}, func(word int, a, b uint64) uint64 {
		if word <= unwrittenWord {
			return a + b
		}
		return max(a, b)
	})
}

type differ struct {
	A, B    device.Ptr
	Pattern uint64
	N       int64
	Size    int32
	Verdict device.Ptr
}

func (d *differ) run(m *memory) {
	m.pairs(d.Verdict, m.array(d.A, d.N, d.Size), m.array(d.B, d.N, d.Size), d.Pattern, d.N, true, func(v verdict, i int64, x, y uint64) {
		if x != y {
			v.add(i)
		}
	})
}

type markUnwritten struct {
	Mask, A  device.Ptr
	PatternA uint64
	B        device.Ptr
	PatternB uint64
	N        int64
	Size     int32
}

func (u *markUnwritten) run(m *memory) {
	mask, a, b, all := m.array(u.Mask, u.N, 1), m.array(u.A, u.N, u.Size), m.array(u.B, u.N, u.Size), allBits(u.Size)
	m.inShares(u.N, leastShare, func(start, end int64) {
		for i := start; i < end; i++ {
			if mask.data[i] != ignored && a.get(i) == u.PatternA&all && b.get(i) == u.PatternB&all {
				mask.data[i] = leftAlone
			}
		}
	})
}

type check struct {
	Got, Want, Mask device.Ptr
	N               int64
	Type            packedType
	RTol, ATol      float64
	Poisoned        int32
	Pattern         uint64
	Verdict         device.Ptr
}

func (c *check) run(m *memory) {
	mask, e := m.array(c.Mask, c.N, 1), c.Type.element()
	m.pairs(c.Verdict, m.array(c.Got, c.N, e.Size), m.array(c.Want, c.N, e.Size), 0, c.N, c.Mask == 0, func(v verdict, i int64, x, y uint64) {
		poison := c.Pattern
		if !e.isFloat() {
			poison ^= y
		}
		switch duty, unwritten := mask.duty(i), c.Poisoned != 0 && x == poison&e.all; {
		case duty == leftAlone && c.Poisoned != 0 && !unwritten:
			v.add(i)
		case duty != checked || x == y:
		case unwritten:
			v.add(i)
			v[unwrittenWord]++
		case !e.isFinite(x) || !e.isFinite(y):
			if !e.isNaN(x) || !e.isNaN(y) {
				v.add(i)
			}
		default:
			off := min(e.distance(x, y), math.MaxFloat64)
			v[maxErrorWord] = max(v[maxErrorWord], math.Float64bits(off))
			if off > math.FMA(c.RTol, e.absolute(y), c.ATol) {
				v.add(i)
			}
		}
	})
}
