package hosttool

import (
	"math"

	"kerf/internal/device"
)

type survey struct {
	Want, Mask device.Ptr
	N          int64
	Type       packedType
	RTol, ATol float64
	Result     device.Ptr
}

func (s *survey) run(m *memory) {
	const checkedWord, leftAloneWord, nansWord, infinitiesWord, zerosWord, lenientWord, words = 0, 1, 2, 3, 4, 5, 6
	want, mask, e := m.array(s.Want, s.N, s.Type.Size), m.array(s.Mask, s.N, 1), s.Type.element()
	m.total(s.Result, words, s.N, func(counts []uint64, start, end int64) {
		for i := start; i < end; i++ {
			if duty := mask.duty(i); duty != checked {
				counts[leftAloneWord] += uint64(duty / leftAlone)
				continue
			}
			counts[checkedWord]++
			switch bits := want.get(i); {
			case e.isNaN(bits):
				counts[nansWord]++
			case !e.isFinite(bits):
				counts[infinitiesWord]++
			default:
				isZero, size := oneIf(e.magnitude(bits) == 0), e.absolute(bits)
				counts[zerosWord] += isZero
				counts[lenientWord] += oneIf(size <= math.FMA(s.RTol, size, s.ATol)) &^ isZero
			}
		}
	}, add)
}

// oneIf counts without a branch, which data with zeros here and there would mispredict.
func oneIf(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

type checksum struct {
	Data   device.Ptr
	N      int64
	Size   int32
	Result device.Ptr
}

func (c *checksum) run(m *memory) {
	data := m.array(c.Data, c.N, c.Size)
	m.total(c.Result, 1, c.N, func(sum []uint64, start, end int64) {
		for i := start; i < end; i++ {
			sum[0] += random(data.get(i), uint64(i))
		}
	}, add)
}

type histogram struct {
	Want, Mask device.Ptr
	N          int64
	Type       packedType
	Prefix     uint64
	Shift      int32
	Result     device.Ptr
}

func (h *histogram) run(m *memory) {
	want, mask, e := m.array(h.Want, h.N, h.Type.Size), m.array(h.Mask, h.N, 1), h.Type.element()
	m.total(h.Result, 256, h.N, func(bins []uint64, start, end int64) {
		shift := uint(h.Shift) % 64
		for i := start; i < end; i++ {
			size := e.magnitude(want.get(i))
			bins[byte(size>>shift)] += oneIf(size>>shift>>8 == h.Prefix) & oneIf(size-1 < e.largest) & oneIf(mask.duty(i) == checked)
		}
	}, add)
}
