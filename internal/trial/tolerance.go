package trial

import (
	"math"

	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
)

// updateTolerance holds an update in place to its own size. Its layout is that of UpdateTolerance in kernels/update.cuh.
type updateTolerance struct {
	Typical, RTol float64 // Typical is the median size of the update
	// An element may be off by LeastRounding of its value. Many small additions round more often,
	// so up to MostRounding passes too, while that is no more than RoundingShare of the update.
	LeastRounding, MostRounding, RoundingShare float64
}

func newUpdateTolerance(b *buffer, typical float64) *updateTolerance {
	epsilon := math.Ldexp(1, -b.Type.Mantissa)
	return &updateTolerance{typical, b.RTol, min(b.RTol, 4*epsilon), min(b.RTol, 128*epsilon), 1. / 8}
}

func (u *updateTolerance) of(want, first float64) float64 {
	update, size := math.Abs(want-first)+u.Typical, math.Abs(want)
	return u.RTol*update + max(u.LeastRounding*size, min(u.MostRounding*size, u.RoundingShare*update))
}

// completeTolerance works out what the spec leaves open.
func (r *Runner) completeTolerance(b *buffer) {
	b.atol, b.update = b.ATol, nil
	if b.ATol != spec.DefaultATol {
		return
	}
	b.atol = 0
	if b.RTol == 0 {
		return
	}
	b.atol = b.RTol * r.typicalMagnitude(b, b.want)
	if b.isUpdated() && b.Type.Class == dtype.Float && r.hasTool("kerf_check_update") {
		// The buffer's own memory is free until the trial fills it.
		b.stale = true
		r.tool("kerf_update_sizes", b.Len, b.at, b.want, b.first, b.Len, b.Type)
		if typical := r.typicalMagnitude(b, b.at); typical > 0 {
			b.update = newUpdateTolerance(b, typical)
		}
	}
}

// isUpdated reports whether the launches must turn the buffer's first content into its right answer.
func (b *buffer) isUpdated() bool {
	return b.want != 0 && b.first != 0 && (b.Role == "" || b.Role == spec.InOut)
}

// queueMismatches finds the elements at got that are not within the tolerance of the right answer.
// If poisoned is set, got held the buffer's poison before the launches.
func (r *Runner) queueMismatches(b *buffer, got device.Ptr, poisoned bool) func() mismatches {
	result := r.queueCompare("kerf_check", b, got, b.want, b.mask, b.Len, b.Type, b.RTol, b.atol, poisoned, b.poison())
	return func() mismatches {
		v := result()
		if b.update == nil || v.count == 0 && v.maxError <= b.RTol*b.update.Typical {
			return v
		}
		update := r.compare("kerf_check_update", b, got, b.want, b.first, b.mask, b.Len, b.Type, *b.update)
		if update.count <= v.count {
			return v
		}
		update.maxError = v.maxError
		return update
	}
}

// countMismatches counts the elements at got that would fail the buffer's check.
func (r *Runner) countMismatches(b *buffer, got device.Ptr) int64 {
	return r.queueMismatches(b, got, false)().count
}

// tolerance is the largest error that queueMismatches allows in one element.
func (r *Runner) tolerance(b *buffer, index int64) float64 {
	want := r.element(b, b.want, index)
	allowed := b.atol + b.RTol*magnitude(b.Type, want)
	if b.update == nil {
		return allowed
	}
	// It is NaN, and so does not count, where the first content is.
	if ofUpdate := b.update.of(b.Type.Decode(want), b.Type.Decode(r.element(b, b.first, index))); ofUpdate < allowed {
		return ofUpdate
	}
	return allowed
}

func magnitude(t dtype.Type, bits uint64) float64 {
	switch spare := 64 - 8*t.Size; t.Class {
	case dtype.Signed:
		return math.Abs(float64(int64(bits<<spare) >> spare))
	case dtype.Unsigned:
		return float64(bits)
	}
	return math.Abs(t.Decode(bits))
}
