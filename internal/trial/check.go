package trial

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
)

// wrongError is a kernel that ran, and left something other than it should.
type wrongError string

func (e wrongError) Error() string { return string(e) }

// queuedCheck is a check that has been given to the device. It waits for the result, and returns a complaint or "".
type queuedCheck func() string

func noComplaint() string { return "" }

// check holds every buffer to its role. The outputs must have been poisoned, or hold what a launch on poison left.
func (r *Runner) check() {
	r.failOnComplaints(func(b *buffer) []queuedCheck {
		return []queuedCheck{r.checkGuards(b), r.checkInput(b), r.checkOutput(b, true)}
	})
}

// checkOutputs is for a launch that is not the last. No launch mends the inputs and the guards, so their check can wait.
func (r *Runner) checkOutputs(poisoned bool) {
	if r.err != nil {
		return
	}
	r.failOnComplaints(func(b *buffer) []queuedCheck { return []queuedCheck{r.checkOutput(b, poisoned)} })
	if found, wrong := r.err.(wrongError); wrong {
		r.err = nil
		r.checkSurroundings(string(found)) // they may be the cause
	}
}

// checkSurroundings holds the inputs and the guards to their first content. It adds what has been found already.
func (r *Runner) checkSurroundings(found ...string) {
	r.failOnComplaints(func(b *buffer) []queuedCheck { return []queuedCheck{r.checkGuards(b), r.checkInput(b)} }, found...)
}

// failOnComplaints makes the trial wrong if there is any complaint that is not "".
func (r *Runner) failOnComplaints(queue func(*buffer) []queuedCheck, more ...string) {
	var checks []queuedCheck
	for _, b := range r.buffers {
		checks = append(checks, queue(b)...)
	}
	var complaints []string
	for _, check := range checks {
		complaints = append(complaints, check())
	}
	complaints = slices.DeleteFunc(append(complaints, more...), func(complaint string) bool { return complaint == "" })
	if len(complaints) > 0 {
		r.fail(wrongError(strings.Join(complaints, result.MessageSeparator)))
	}
}

func (r *Runner) element(b *buffer, base device.Ptr, index int64) uint64 {
	return bitsOf(r.read(base+device.Ptr(index*int64(b.Type.Size)), b.Type.Size))
}

func (r *Runner) checkInput(b *buffer) queuedCheck {
	if b.role != spec.In || b.first == 0 {
		return noComplaint
	}
	changes := r.queueDiffer(b, b.first, 0)
	return func() string { return r.describeChanges(b, changes()) }
}

func (r *Runner) describeChanges(b *buffer, v mismatches) string {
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

func (r *Runner) checkOutput(b *buffer, poisoned bool) queuedCheck {
	if b.want == 0 {
		return noComplaint
	}
	poisoned = poisoned && b.role == spec.Out
	found := r.queueMismatches(b, b.at, poisoned)
	return func() string { return r.judgeOutput(b, found(), poisoned) }
}

// judgeOutput records the check in the Outcome, and returns a complaint or "".
func (r *Runner) judgeOutput(b *buffer, v mismatches, poisoned bool) string {
	if r.err != nil {
		return ""
	}
	r.outcome.Checked, r.outcome.MaxError = r.proof.conclusive || r.proof.blind != nil, max(r.outcome.MaxError, v.maxError)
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
	if tolerance := r.tolerance(b, v.first); tolerance > 0 && !math.IsInf(tolerance, 0) {
		expected += fmt.Sprintf(" ± %.2g", tolerance)
	}
	return fmt.Sprintf("%s is wrong (%s): got %s, expected %s", subject, v.extent(b), b.Type.Format(got), expected)
}

// extent says how many elements are affected and, where that hints at the cause, where they lie.
func (v mismatches) extent(b *buffer) string {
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
