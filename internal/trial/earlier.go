package trial

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
)

// Poison alone does not show that a kernel ignores what its outputs and scratch held before.
// It loses to atomicMax, and a kernel can recognize it. So later launches start from other content.

// earlierContent is what a launch finds in a buffer whose content it must ignore.
type earlierContent struct {
	description string
	write       func(*Runner, *buffer)
}

var (
	asLeft   = &earlierContent{"what the last launch left", func(*Runner, *buffer) {}}
	poisoned = &earlierContent{"poison", (*Runner).restore}
	highest  = &earlierContent{"very high values", func(r *Runner, b *buffer) { r.fillPattern(b.at, 0, b.Bytes(), extreme(b, true)) }}
	lowest   = &earlierContent{"very low values", func(r *Runner, b *buffer) { r.fillPattern(b.at, 0, b.Bytes(), extreme(b, false)) }}
	altered  = &earlierContent{"plausible values", (*Runner).alter}
)

// relaunch is a checked run that starts with this content in the buffers that have a right answer, and in the others.
type relaunch struct{ outputs, scratch *earlierContent }

// checkLaterLaunches shows that the launches do the whole job, whatever earlier ones left. Variables stay as they are.
func (r *Runner) checkLaterLaunches(stage string, thorough bool, run func()) {
	outputs, scratch := r.undefinedBuffers()
	relaunches := []relaunch{{highest, asLeft}}
	if thorough && len(outputs)+len(scratch) > 0 {
		relaunches = append(relaunches, relaunch{altered, altered}, relaunch{lowest, lowest})
	}
	if thorough && len(scratch) > 0 {
		relaunches = append(relaunches, relaunch{poisoned, highest})
	}
	for i, l := range relaunches {
		content := map[*buffer]*earlierContent{}
		for _, b := range outputs {
			content[b] = l.outputs
		}
		for _, b := range scratch {
			content[b] = l.scratch
		}
		if r.err != nil {
			return
		}
		r.launchFrom(content, run)
		if _, wrong := errors.AsType[wrongError](r.err); wrong {
			r.findDecidingBuffer(stage, content, i == 0)
		} else if r.err != nil {
			r.err = fmt.Errorf("%s: %w", stage, r.err)
		}
	}
}

// undefinedBuffers lists those whose content before a launch the spec leaves open, with and without a right answer.
func (r *Runner) undefinedBuffers() (outputs, scratch []*buffer) {
	for _, l := range r.leftovers {
		b, isBuffer := l.(bufferLeftover)
		switch {
		case !isBuffer || l.promised():
		case b.want != 0:
			outputs = append(outputs, b.buffer)
		case r.proof.blind == nil: // an answer that is all NaN may itself come from this buffer's poison
			scratch = append(scratch, b.buffer)
		}
	}
	return outputs, scratch
}

// launchFrom runs the launches on this content, and checks the outputs.
func (r *Runner) launchFrom(content map[*buffer]*earlierContent, run func()) {
	restoreAll(onlyPromised(r.leftovers))
	allPoisoned := true
	for _, b := range r.buffers {
		if c, given := content[b]; given {
			c.write(r, b)
			allPoisoned = allPoisoned && (b.want == 0 || c == poisoned)
		}
	}
	run()
	r.checkOutputs(allPoisoned)
}

// findDecidingBuffer finds which buffer's content made a launch wrong, by trying them one at a time.
// If the launch is wrong on poison too, the cause is something else that earlier launches left.
func (r *Runner) findDecidingBuffer(stage string, content map[*buffer]*earlierContent, keepScratch bool) {
	found, difference := r.err, r.outcome.Difference
	isWrongWith := func(suspect *buffer) bool {
		r.err, r.outcome.Difference = nil, nil
		one := map[*buffer]*earlierContent{}
		for b := range content {
			if b == suspect {
				one[b] = content[b]
			} else if b.want != 0 || !keepScratch {
				one[b] = poisoned
			}
		}
		r.launchFrom(one, r.runLaunches)
		return r.err != nil
	}
	if isWrongWith(nil) {
		r.err = fmt.Errorf("%s: %w", stage, r.err)
		return
	}
	suspects := slices.DeleteFunc(slices.Clone(r.buffers), func(b *buffer) bool {
		_, given := content[b]
		return !given || b.want == 0 && keepScratch
	})
	if at := slices.IndexFunc(suspects, isWrongWith); at >= 0 {
		suspects = suspects[at : at+1]
	} else {
		r.err, r.outcome.Difference = found, difference
	}
	if len(suspects) == 0 {
		r.err = fmt.Errorf("%s: %w", stage, r.err)
		return
	}
	var names []string
	for _, b := range suspects {
		names = append(names, b.Name)
	}
	r.err = fmt.Errorf("the result depends on what %s held before the launch, and no fill or zero says what that is. With %s there, %w",
		strings.Join(names, " or "), content[suspects[0]].description, r.err)
}

// extreme is the pattern of the highest or the lowest finite value of a buffer's type.
func extreme(b *buffer, high bool) uint64 {
	t := b.Type
	sign := uint64(1) << (8*t.Size - 1)
	var highest, lowest uint64
	switch {
	case b.role == spec.Scratch && t.Class != dtype.Float && t.Size == 1:
		// A workspace of bytes holds other types, and these are extreme as floats and as signed integers.
		highest, lowest = 0x7F, 0xFE
	case t.Class == dtype.Signed:
		highest, lowest = sign-1, sign
	case t.Class == dtype.Unsigned:
		highest, lowest = sign|(sign-1), 0
	default:
		highest = sign - 1<<t.Mantissa - 1
		lowest = sign | highest
	}
	if high {
		return repeated(t, highest)
	}
	return repeated(t, lowest)
}

// repeated is the pattern that gives every element these bits.
func repeated(t dtype.Type, bits uint64) uint64 {
	for width := 8 * t.Size; width < 64; width *= 2 {
		bits |= bits << width
	}
	return bits
}

// alter gives a buffer content that looks like what a launch leaves, and is not: a float changes by up to half, an integer by 1.
// Scratch changes only in parts, so that a kernel which keeps results there finds its flags set and some results wrong.
func (r *Runner) alter(b *buffer) {
	flip := repeated(b.Type, 1<<max(b.Type.Mantissa-1, 0))
	if b.want != 0 {
		r.fillPattern(b.at, b.want, b.Bytes(), flip)
		return
	}
	const parts, vectorBytes = 7, 16
	const lowWord = 1<<32 - 1
	flips := []uint64{flip, 0, flip & lowWord, flip &^ lowWord}
	partBytes := (b.Bytes()/parts/vectorBytes + 1) * vectorBytes
	turn := slices.Index(r.buffers, b)
	for start := int64(0); start < b.Bytes(); start += partBytes {
		part := b.at + device.Ptr(start)
		r.fillPattern(part, part, min(partBytes, b.Bytes()-start), flips[turn%len(flips)])
		turn++
	}
}
