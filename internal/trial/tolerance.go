package trial

import (
	"fmt"

	"kerf/internal/dtype"
	"kerf/internal/human"
	"kerf/internal/spec"
)

// survey settles a buffer's absolute tolerance, and warns of a check that would prove little.
func (r *Runner) survey(b *buffer) {
	if b.atol = b.ATol; b.ATol == spec.DefaultATol {
		if b.atol = 0; b.RTol > 0 {
			b.atol = b.RTol * r.medianMagnitude(b)
		}
	}
	counts := r.measure(6, "kerf_survey", b.Len, b.want, b.mask, b.Len, b.Type, b.RTol, b.atol)
	checked, leftAlone, nans, infinities, zeros, lenient := counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]
	warn := func(format string, args ...any) { r.answerNotes = append(r.answerNotes, fmt.Sprintf(format, args...)) }
	switch {
	case b.Len == 0:
	case checked == 0:
		warn("no element of %s is checked: its where holds for none", b.Name)
	case zeros == checked:
		warn("the right answer for %s is all zeros, which proves little", b.Name)
	case 2*lenient > checked-zeros-nans-infinities:
		warn("the tolerance of %s is so loose (rtol %g, atol %.3g) that 0 would pass for %s of its %s",
			b.Name, b.RTol, b.atol, human.Count(lenient+zeros), human.Of(checked, "element"))
	}
	if nans > 0 {
		warn("the right answer for %s is NaN in %s of %s: if that is not meant, it may read out of bounds, or a buffer with no content",
			b.Name, human.Count(nans), human.Of(checked, "element"))
	}
	if leftAlone > 0 {
		warn("the [[reference]] leaves %s of %s in %s unwritten, so the kernel must too; where exempts them",
			human.Count(leftAlone), human.Of(b.Len, "element"), b.Name)
	}
	r.checksElements = r.checksElements || checked+leftAlone > 0 || b.Len == 0
}

// medianMagnitude selects the median of the finite, non-zero abs(want), a byte at a time. It is 0 if there are none.
func (r *Runner) medianMagnitude(b *buffer) float64 {
	var prefix, rank uint64
	top := 8 * (b.Type.Size - 1)
	for shift := top; shift >= 0; shift -= 8 {
		bins := r.measure(toolThreads, "kerf_histogram", b.Len, b.want, b.mask, b.Len, b.Type, prefix, shift)
		var total uint64
		for _, count := range bins {
			total += count
		}
		if total == 0 {
			return 0
		}
		if shift == top {
			rank = (total - 1) / 2
		}
		digit := uint64(0)
		for ; rank >= bins[digit]; digit++ {
			rank -= bins[digit]
		}
		prefix = prefix<<8 | digit
	}
	if b.Type.Class == dtype.Float {
		return b.Type.Decode(prefix)
	}
	return float64(prefix)
}
