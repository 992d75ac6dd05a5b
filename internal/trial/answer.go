package trial

import (
	"slices"

	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
)

// A mask's values, as in kernels/element.cuh.
const (
	dutyChecked   = 1
	dutyLeftAlone = 2
)

// workOutAnswers finds the right answers unless it has them, and reports whether it had to.
func (r *Runner) workOutAnswers() bool {
	key := r.answerRecipe()
	if key == r.answerKey {
		return false
	}
	r.answerKey, r.proof = "", proof{}
	for _, b := range r.buffers {
		r.free(&b.want, &b.mask)
	}
	if len(r.job.Reference) > 0 || slices.ContainsFunc(r.buffers, func(b *buffer) bool { return b.Expect != nil || b.Where != nil }) {
		r.restoreContent(0)
	}
	for _, b := range r.buffers {
		r.evaluate(b)
	}
	if len(r.job.Reference) > 0 {
		r.answerFromReference()
	}
	for _, b := range r.buffers {
		if b.want != 0 {
			r.completeTolerance(b)
			r.examineAnswer(b)
		}
	}
	if r.err == nil {
		r.answerKey = key
	}
	return true
}

// restoreContent gives each buffer its first content, or else its poison with these bits flipped.
func (r *Runner) restoreContent(flip uint64) {
	for _, b := range r.buffers {
		b.stale = true
		if b.first != 0 {
			r.copy(b.at, b.first, b.Bytes())
		} else {
			r.fillPattern(b.at, 0, b.Bytes(), b.blank()^b.allowedFlip(flip))
		}
		r.writeGuards(b)
	}
}

// allowedFlip keeps a float's poison a NaN, and a state zero.
func (b *buffer) allowedFlip(flip uint64) uint64 {
	if b.Type.Class == dtype.Float || b.Role == spec.State {
		return 0
	}
	return flip
}

// evaluate works out a buffer's where, expect and expect_file.
func (r *Runner) evaluate(b *buffer) {
	if b.Where != nil {
		b.mask = r.alloc(b.Len)
		r.generate(b.Where, b, b.mask, 0)
	}
	if !b.hasSpecAnswer() {
		return
	}
	b.want = r.alloc(b.Bytes())
	if b.Expect == nil {
		r.upload(b.want, b.ExpectFile, b)
		return
	}
	if b.mask != 0 {
		r.zero(b.want, b.Bytes())
	}
	r.generate(b.Expect, b, b.want, b.mask)
}

// answerFromReference takes what the reference changes as the right answer.
func (r *Runner) answerFromReference() {
	const flipAll = ^uint64(0)
	var partial []*buffer // outputs in which some elements still look poisoned
	r.runReference(0)
	for _, b := range r.buffers {
		switch {
		case b.want != 0 || b.Role != "" && b.Role != spec.Out && b.Role != spec.InOut:
		case b.first != 0 && b.Role != spec.Out:
			if b.Role == spec.InOut || r.differ(b, b.first, 0).count > 0 {
				b.want = r.snapshot(b)
			}
		default:
			written := r.differ(b, 0, b.poison()).count
			if written == 0 && (b.Type.Class == dtype.Float || !slices.Contains(buffersOf(r.job.Reference...), b.Name)) {
				break
			}
			b.want = r.snapshot(b)
			if written < b.Len {
				partial = append(partial, b)
			}
		}
	}
	// An integer may look poisoned because that is its right value. Over another poison it cannot again.
	if slices.ContainsFunc(partial, func(b *buffer) bool { return b.Type.Class != dtype.Float }) {
		r.restoreContent(flipAll)
		r.runReference(flipAll)
	}
	for _, b := range partial {
		second := b.poison() ^ b.allowedFlip(flipAll)
		if r.differ(b, 0, second).count == 0 {
			r.free(&b.want)
			continue
		}
		if b.mask == 0 {
			b.mask = r.alloc(b.Len)
			r.fillPattern(b.mask, 0, b.Len, dutyChecked*0x0101*everyHalfword)
		}
		r.tool("kerf_mark_unwritten", b.Len, b.mask, b.want, b.poison(), b.at, second, b.Len, b.Type.Size)
	}
	if !r.hasAnswer() {
		r.proof.notes = append(r.proof.notes, "the [[reference]] changes no buffer, so there is no right answer to check against")
	}
}

func (r *Runner) runReference(flip uint64) {
	for _, b := range r.buffers {
		if b.Role == spec.Out && b.first != 0 {
			r.fillPattern(b.at, 0, b.Bytes(), b.poison()^b.allowedFlip(flip))
		}
	}
	r.runUntimed("[[reference]]", r.job.Reference)
}
