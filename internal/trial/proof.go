package trial

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
)

// proof says how much a check against the right answers can show.
type proof struct {
	// conclusive is set if some answer holds an element to something.
	conclusive bool
	// idle says why other answers ask nothing of the kernel. They count only if none is conclusive.
	idle []string
	// blind says why some answers would pass a wrong kernel too.
	blind []string
	notes []string
}

// examineAnswer adds a buffer's right answer to the proof.
func (r *Runner) examineAnswer(b *buffer) {
	counts := r.collect(6, "kerf_survey", b.Len, b.want, b.mask, b.Len, b.Type, b.RTol, b.atol)
	checked, leftAlone, nans, infinities, zeros, lenient := counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]
	p := &r.proof
	add := func(list *[]string, format string, args ...any) { *list = append(*list, fmt.Sprintf(format, args...)) }
	const whyNaN = "if that is not meant, it may read out of bounds, or a buffer with no content"
	switch {
	case b.Len == 0:
		add(&p.idle, "%s has a right answer, but no elements", b.Name)
		return
	case checked+leftAlone == 0:
		add(&p.idle, "no element of %s is checked", b.Name)
		add(&p.notes, "no element of %s is checked: its where holds for none", b.Name)
		return
	case checked == 0:
	case nans == checked:
		add(&p.blind, "the right answer for %s is all NaN: %s", b.Name, whyNaN)
		return
	case nans+infinities == checked:
		add(&p.blind, "the right answer for %s has no finite element: it may overflow %s", b.Name, b.Type.Name)
		return
	case b.isUpdated() && !r.updateIsVisible(b, b.Type.Class != dtype.Float || zeros == checked):
		return
	case zeros == checked:
		add(&p.notes, "the right answer for %s is all zeros, which proves little", b.Name)
	case 2*lenient > checked-zeros-nans-infinities:
		add(&p.notes, "the tolerance of %s is so loose (rtol %g, atol %.3g) that 0 would pass for %s of its %s",
			b.Name, b.RTol, b.atol, human.Count(lenient+zeros), human.Of(checked, "element"))
	}
	p.conclusive = true
	if nans > 0 {
		add(&p.notes, "the right answer for %s is NaN in %s of %s: %s", b.Name, human.Count(nans), human.Of(checked, "element"), whyNaN)
	}
	if leftAlone > 0 {
		add(&p.notes, "the [[reference]] leaves %s of %s in %s unwritten, so the kernel must too; where exempts them",
			human.Count(leftAlone), human.Of(b.Len, "element"), b.Name)
	}
}

// updateIsVisible reports whether a kernel that left the buffer as it was would fail its check.
// If exact is set, rounding cannot have hidden an update.
func (r *Runner) updateIsVisible(b *buffer, exact bool) bool {
	p := &r.proof
	noticed := r.countMismatches(b, b.first)
	moved := r.compare("kerf_check", b, b.first, b.want, b.mask, b.Len, b.Type, 0.0, 0.0, false, uint64(0)).count
	limit := b.Type.Name
	if b.ATol != spec.DefaultATol || b.RTol != b.Type.RTol {
		limit = "its tolerance"
	} else if !r.hasTool("kerf_check_update") {
		limit = "the checks in this older bundle"
	}
	switch {
	case moved == 0 && exact:
		p.idle = append(p.idle, fmt.Sprintf("the right answer for %s is its first content, so a kernel that does nothing would pass", b.Name))
	case moved == 0:
		p.blind = append(p.blind, fmt.Sprintf("the right answer for %s is its first content: its update, if any, is too small for %s", b.Name, b.Type.Name))
	case noticed == 0:
		p.blind = append(p.blind, fmt.Sprintf("the update of %s is too small for %s: a kernel that left it out would pass", b.Name, limit))
	case 2*noticed < moved:
		p.notes = append(p.notes, fmt.Sprintf("the update of %s is so small for %s that leaving it out would pass for %s of the %s that it changes",
			b.Name, limit, human.Count(moved-noticed), human.Of(moved, "element")))
	}
	return noticed > 0
}

// isOwnReference reports whether each timed launch is a launch of the reference too, in whatever shape.
func (r *Runner) isOwnReference() bool {
	return !slices.ContainsFunc(r.job.Launches, func(launch Call) bool {
		return !slices.ContainsFunc(r.job.Reference, func(reference Call) bool {
			return launch.Symbol == reference.Symbol && launch.Code == reference.Code && digest(launch.Args) == digest(reference.Args)
		})
	})
}

// whyUnchecked gives the reasons that a trial which found nothing wrong has not shown the kernel right.
func (r *Runner) whyUnchecked() []string {
	reasons := slices.Clone(r.proof.blind)
	fromReference := func(b *buffer) bool { return b.want != 0 && !b.hasSpecAnswer() }
	if slices.ContainsFunc(r.buffers, fromReference) && r.isOwnReference() {
		reasons = append(reasons, r.job.Launches[0].Name+" is its own [[reference]], and so only agrees with itself")
	}
	if reasons == nil && !r.proof.conclusive {
		return slices.Concat(r.proof.idle, r.unanswered)
	}
	return reasons
}

// noteUnanswered says what can be said of the buffers that have no right answer, after the first launch.
func (r *Runner) noteUnanswered() {
	var written []string
	for _, b := range r.buffers {
		if b.want != 0 || b.role == spec.In || b.role == spec.State || b.Role == spec.Scratch {
			continue
		}
		changed := r.differ(b, b.start(), b.startPattern()).count
		if changed > 0 {
			written = append(written, b.Name)
		}
		mayEqualPoison := b.Type.Size < 4 && b.Type.Class != dtype.Float
		if b.role == spec.Out && changed < b.Len && !mayEqualPoison && r.err == nil {
			r.note(fmt.Sprintf("%s of %s in %s were never written", human.Count(b.Len-changed), human.Of(b.Len, "element"), b.Name))
		}
	}
	if written == nil {
		return
	}
	text := "the launches write " + strings.Join(written, " and ") + ", for which there is no right answer"
	r.unanswered = []string{text}
	if r.proof.conclusive {
		r.note(text + `: give an expect, or role = "scratch" if none is needed`)
	}
}
