package hosttool

import (
	"math"

	"kerf/internal/device"
)

type updateSizes struct {
	Sizes, Want, First device.Ptr
	N                  int64
	Type               packedType
}

func (u *updateSizes) run(m *memory) {
	e := u.Type.element()
	sizes, want, first := m.array(u.Sizes, u.N, e.Size), m.array(u.Want, u.N, e.Size), m.array(u.First, u.N, e.Size)
	m.inShares(u.N, leastShare, func(start, end int64) {
		for i := start; i < end; i++ {
			var size uint64
			if y, before := want.get(i), first.get(i); e.isFinite(y) && e.isFinite(before) {
				size = e.encode(e.distance(y, before))
			}
			sizes.set(i, size)
		}
	})
}

type checkUpdate struct {
	Got, Want, First, Mask                                    device.Ptr
	N                                                         int64
	Type                                                      packedType
	Typical, RTol, LeastRounding, MostRounding, RoundingShare float64
	Verdict                                                   device.Ptr
}

func (c *checkUpdate) run(m *memory) {
	e := c.Type.element()
	first, mask := m.array(c.First, c.N, e.Size), m.array(c.Mask, c.N, 1)
	m.pairs(c.Verdict, m.array(c.Got, c.N, e.Size), m.array(c.Want, c.N, e.Size), 0, c.N, true, func(v verdict, i int64, x, y uint64) {
		before := first.get(i)
		if x == y || mask.duty(i) != checked || !e.isFinite(x) || !e.isFinite(y) || !e.isFinite(before) {
			return
		}
		update, size := e.distance(y, before)+c.Typical, e.absolute(y)
		rounding := max(c.LeastRounding*size, min(c.MostRounding*size, c.RoundingShare*update))
		if e.distance(x, y) > math.FMA(c.RTol, update, rounding) {
			v.add(i)
		}
	})
}
