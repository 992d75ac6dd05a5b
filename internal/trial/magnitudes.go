package trial

import (
	"iter"

	"kerf/internal/device"
	"kerf/internal/spec/dtype"
)

const (
	// A sentinel, such as a mask of -1e9, is a band of magnitudes that lie within sentinelWidth
	// of each other, and at least sentinelGap times above all the rest.
	sentinelWidth = 1. / 16
	sentinelGap   = 16
	// mostSentinels is how many such bands may lie close together, as -1e9 and -2e9 do where two masks add up.
	mostSentinels = 4
)

// magnitudes ranks the finite, non-zero absolute values of a buffer's checked elements.
// It reads their bits a byte at a time, with one pass over the elements for each prefix.
type magnitudes struct {
	runner     *Runner
	buffer     *buffer
	elements   device.Ptr
	histograms map[[2]uint64][]uint64 // by prefix and shift
}

// typicalMagnitude is the median of the magnitudes at elements, without sentinels. It is 0 if there are none.
func (r *Runner) typicalMagnitude(b *buffer, elements device.Ptr) float64 {
	m := &magnitudes{r, b, elements, map[[2]uint64][]uint64{}}
	var total uint64
	for _, count := range m.histogram(0, m.topShift()) {
		total += count
	}
	if total == 0 {
		return 0
	}
	return m.ranked((total - m.sentinels() - 1) / 2)
}

func (m *magnitudes) topShift() int { return 8 * (m.buffer.Type.Size - 1) }

func (m *magnitudes) histogram(prefix uint64, shift int) []uint64 {
	key, b := [2]uint64{prefix, uint64(shift)}, m.buffer
	if m.histograms[key] == nil {
		m.histograms[key] = m.runner.collect(toolThreads, "kerf_histogram", b.Len, m.elements, b.mask, b.Len, b.Type, prefix, shift)
	}
	return m.histograms[key]
}

// ranked returns the magnitude that has this many below it.
func (m *magnitudes) ranked(rank uint64) float64 {
	var prefix uint64
	for shift := m.topShift(); shift >= 0; shift -= 8 {
		bins := m.histogram(prefix, shift)
		if m.runner.err != nil {
			return 0
		}
		digit := uint64(0)
		for ; rank >= bins[digit]; digit++ {
			rank -= bins[digit]
		}
		prefix = prefix<<8 | digit
	}
	return m.value(prefix)
}

func (m *magnitudes) value(bits uint64) float64 {
	if t := m.buffer.Type; t.Class == dtype.Float {
		return t.Decode(bits)
	}
	return float64(bits)
}

// descending gives the magnitudes from the largest down, each with its count. It rounds floats down to their first two bytes.
func (m *magnitudes) descending() iter.Seq2[float64, uint64] {
	lastShift := 0
	if m.buffer.Type.Class == dtype.Float {
		lastShift = max(m.topShift()-8, 0)
	}
	return func(yield func(float64, uint64) bool) {
		var visit func(prefix uint64, shift int) bool
		visit = func(prefix uint64, shift int) (more bool) {
			bins := m.histogram(prefix, shift)
			more = true
			for digit := len(bins) - 1; digit >= 0 && more; digit-- {
				switch bits := prefix<<8 | uint64(digit); {
				case bins[digit] == 0:
				case shift == lastShift:
					more = yield(m.value(bits<<shift), bins[digit])
				default:
					more = visit(bits, shift-8)
				}
			}
			return more
		}
		visit(0, m.topShift())
	}
}

// sentinels counts the largest elements that are sentinels. It always leaves one element.
func (m *magnitudes) sentinels() (found uint64) {
	var above, bands uint64 // the elements so far, and their bands since the latest sentinel
	var bandTop, previous float64
	for magnitude, count := range m.descending() {
		// A sentinel repeats. A few large elements that each lie by themselves are just data.
		if magnitude*sentinelGap <= previous && above-found >= 2*bands {
			found, bands = above, 0
		}
		if bands == 0 || magnitude < bandTop*(1-sentinelWidth) {
			bands, bandTop = bands+1, magnitude
		}
		if bands > mostSentinels {
			break
		}
		above, previous = above+count, magnitude
	}
	return found
}
