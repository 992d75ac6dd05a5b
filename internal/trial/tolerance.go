package trial

import (
	"math"

	"kerf/internal/device"
	"kerf/internal/dtype"
	"kerf/internal/spec"
)

// roundingSteps is the rounding error that an update in place may have, in units of the type's epsilon.
const roundingSteps = 4

// settleTolerance works out what the spec leaves open.
func (r *Runner) settleTolerance(b *buffer) {
	b.atol, b.typicalUpdate = b.ATol, 0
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
		b.typicalUpdate = r.typicalMagnitude(b, b.at)
	}
}

// isUpdated reports whether the launches must turn the buffer's first content into its right answer.
func (b *buffer) isUpdated() bool {
	return b.want != 0 && b.first != 0 && (b.Role == "" || b.Role == spec.InOut)
}

// rounding is the share of an updated element that the type's rounding may cost.
func (b *buffer) rounding() float64 {
	return min(b.RTol, math.Ldexp(roundingSteps, -b.Type.Mantissa))
}

// judge finds the elements at got that are not within the tolerance of the right answer.
// If poisoned is set, got held the buffer's poison before the launches.
func (r *Runner) judge(b *buffer, got device.Ptr, poisoned bool) verdict {
	v := r.compare("kerf_check", b, got, b.want, b.mask, b.Len, b.Type, b.RTol, b.atol, poisoned, b.poison())
	if b.typicalUpdate == 0 || v.count == 0 && v.maxError <= b.RTol*b.typicalUpdate {
		return v
	}
	update := r.compare("kerf_check_update", b, got, b.want, b.first, b.mask, b.Len, b.Type, b.RTol, b.RTol*b.typicalUpdate, b.rounding())
	if update.count <= v.count {
		return v
	}
	update.maxError = v.maxError
	return update
}

// tolerance is the largest error that judge allows in one element.
func (r *Runner) tolerance(b *buffer, index int64) float64 {
	want := r.element(b, b.want, index)
	allowed := b.atol + b.RTol*magnitude(b.Type, want)
	if b.typicalUpdate == 0 {
		return allowed
	}
	update := math.Abs(b.Type.Decode(want) - b.Type.Decode(r.element(b, b.first, index)))
	if ofUpdate := b.RTol*(update+b.typicalUpdate) + b.rounding()*magnitude(b.Type, want); ofUpdate < allowed {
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
