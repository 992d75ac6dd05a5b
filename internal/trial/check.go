package trial

import (
	"fmt"
	"math"
	"strings"

	"kerf/internal/device"
	"kerf/internal/dtype"
	"kerf/internal/human"
	"kerf/internal/result"
	"kerf/internal/spec"
)

// wrongError is a kernel that ran, and left something other than it should.
type wrongError string

func (e wrongError) Error() string { return string(e) }

// check holds every buffer to its role.
func (r *Runner) check() {
	var complaints []string
	complain := func(complaint string) {
		if complaint != "" {
			complaints = append(complaints, complaint)
		}
	}
	for _, b := range r.buffers {
		complain(r.checkGuards(b))
		switch {
		case b.role == spec.In && b.first != 0:
			complain(r.checkInput(b))
		case b.want != 0:
			complain(r.checkOutput(b))
		}
	}
	if len(complaints) > 0 {
		r.fail(wrongError(strings.Join(complaints, result.BetweenComplaints)))
	}
}

func (r *Runner) element(b *buffer, base device.Ptr, index int64) uint64 {
	return bitsOf(r.read(base+device.Ptr(index*int64(b.Type.Size)), b.Type.Size))
}

func (r *Runner) checkInput(b *buffer) string {
	v := r.differ(b, b.first, 0)
	if v.count == 0 {
		return ""
	}
	complaint := fmt.Sprintf("the input %s[%d] was modified (%s): got %s, expected %s", b.Name, v.first, v.extent(b),
		b.Type.Format(r.element(b, b.at, v.first)), b.Type.Format(r.element(b, b.first, v.first)))
	if b.Role == "" {
		complaint += `; if that is meant, give it an expect, or role = "inout"`
	}
	return complaint
}

func (r *Runner) checkOutput(b *buffer) string {
	poisoned := b.role == spec.Out
	v := r.compare("kerf_check", b, b.at, b.want, b.mask, b.Len, b.Type, b.RTol, b.atol, poisoned, b.poison())
	if r.err != nil {
		return ""
	}
	r.outcome.Checked, r.outcome.MaxError = r.checksElements, max(r.outcome.MaxError, v.maxError)
	if v.count == 0 {
		return ""
	}
	got, want := r.element(b, b.at, v.first), r.element(b, b.want, v.first)
	if r.outcome.Difference == nil {
		r.outcome.Difference = &result.Difference{Buffer: b.Name, Index: v.first, Got: got, Want: want}
	}
	unwritten := bitsOf(b.Type.Bytes(b.poison()))
	if b.Type.Class != dtype.Float {
		unwritten ^= want
	}
	subject, expected := fmt.Sprintf("%s[%d]", b.Name, v.first), b.Type.Format(want)
	switch {
	case b.mask != 0 && r.read(b.mask+device.Ptr(v.first), 1)[0] == dutyLeftAlone:
		return fmt.Sprintf("%s was written, though the reference leaves it alone (%s): got %s, expected no write", subject, v.extent(b), b.Type.Format(got))
	case poisoned && got == unwritten:
		return fmt.Sprintf("%s was never written (%s): expected %s", subject, v.extent(b), expected)
	}
	if tolerance := b.atol + b.RTol*magnitude(b.Type, want); tolerance > 0 && !math.IsInf(tolerance, 0) {
		expected += fmt.Sprintf(" ± %.2g", tolerance)
	}
	return fmt.Sprintf("%s is wrong (%s): got %s, expected %s", subject, v.extent(b), b.Type.Format(got), expected)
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

// extent says how many elements are affected and, where that hints at the cause, where they lie.
func (v verdict) extent(b *buffer) string {
	text := human.Count(v.count) + " of " + human.Of(b.Len, "element")
	switch together := v.last-v.first+1 == v.count; {
	case v.count == b.Len || v.count == 1:
	case together && v.last == b.Len-1:
		text += ", all at the end"
	case together && v.first == 0:
		text += ", all at the start"
	default:
		text += fmt.Sprintf(", the last at %d", v.last)
	}
	if v.unwritten > 0 && v.unwritten < v.count {
		text += ", " + human.Count(v.unwritten) + " of them never written"
	}
	return text
}

// noteUnwritten says what can be said of outputs that have no right answer.
func (r *Runner) noteUnwritten() {
	for _, b := range r.buffers {
		if b.role != spec.Out || b.want != 0 || b.Type.Size < 4 && b.Type.Class != dtype.Float {
			continue // a narrow integer may well equal the poison
		}
		if unwritten := b.Len - r.differ(b, 0, b.poison()).count; unwritten > 0 && r.err == nil {
			r.note(fmt.Sprintf("%s of %s in %s were never written", human.Count(unwritten), human.Of(b.Len, "element"), b.Name))
		}
	}
}
