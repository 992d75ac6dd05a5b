package alu

// video has the video instructions that CUDA's intrinsics and CUB use.
var video = family{
	"vabsdiff2": func(m *Modifiers) Op { return absoluteDifferences(m, 16) },
	"vabsdiff4": func(m *Modifiers) Op { return absoluteDifferences(m, 8) },
	"vadd":      func(m *Modifiers) Op { return thenAdd(m, func(a, b uint64) uint64 { return a + b }) },
	"vshl":      shiftThenAdd(func(a uint64, count uint32) uint64 { return a << count }),
	"vshr":      shiftThenAdd(func(a uint64, count uint32) uint64 { return uint64(uint32(a)) >> count }),
}

func allUnsigned(m *Modifiers) Type {
	m.Need("u32")
	m.Need("u32")
	return m.Type("u32")
}

func absoluteDifferences(m *Modifiers, width int) Op {
	t, accumulate, mask := allUnsigned(m), m.Has("add"), uint64(1)<<width-1
	return lane3(t, func(a, b, c uint64) (packed uint64) {
		for shift := 0; shift < 32; shift += width {
			x, y := a>>shift&mask, b>>shift&mask
			c, packed = c+max(x, y)-min(x, y), packed|(max(x, y)-min(x, y))<<shift
		}
		return choose(accumulate, c, packed)
	})
}

func thenAdd(m *Modifiers, f func(a, b uint64) uint64) Op {
	m.Need("add")
	return lane3(allUnsigned(m), func(a, b, c uint64) uint64 { return f(a, b) + c })
}

func shiftThenAdd(shift func(a uint64, count uint32) uint64) func(*Modifiers) Op {
	return func(m *Modifiers) Op {
		count := bitCount(m)
		return thenAdd(m, func(a, b uint64) uint64 { return shift(a, count(b)) })
	}
}
