package trial

import (
	"errors"
	"fmt"
	"slices"

	"kerf/internal/device"
	"kerf/internal/spec"
)

// prepareSecondSet gives the inputs that travel other random numbers, so that a stale output is a wrong one.
// Where that cannot be done, every run has the first set and starts from poison.
func (t *transferRuns) prepareSecondSet() {
	job := t.reseeded()
	if job == nil || t.err != nil {
		return
	}
	if t.transfers.second == nil {
		t.transfers.second = NewRunner(t.dev)
	}
	second := t.transfers.second
	if second.Prepare(job) == nil {
		second.assignRoles()
		second.reset()
		second.runOneByOne(second.ready(job.Launches))
		second.check()
	}
	// The spec may state an answer that holds for its own seed alone, which is no strategy's fault.
	if _, wrong := errors.AsType[wrongError](second.err); wrong {
		t.note("the runs all have the same inputs, since with other random ones " + second.err.Error())
	} else if second.err != nil && !device.Is(second.err, device.OutOfMemory) {
		t.fail(fmt.Errorf("with a second set of random inputs: %w", second.err))
	}
	if second.err != nil || slices.ContainsFunc(t.buffers, func(b *buffer) bool { return !t.canSwap(b, second.buffer(b.Name)) }) {
		return
	}
	t.sets = 2
	for _, c := range t.moving {
		other := second.buffer(c.Name)
		c.sets = append(c.sets, inputSet{buffer: other})
		// Elements that a mask leaves alone may differ between the sets.
		c.needsPoison = c.want == 0 || c.mask != 0 || other.mask != 0 || !t.tellsApart(c.buffer, other) || !t.tellsApart(other, c.buffer)
	}
}

// reseeded returns the job with other seeds, or nil if that would change nothing, or too much.
func (t *transferRuns) reseeded() *Job {
	job := *t.job
	job.Buffers, job.Images = slices.Clone(job.Buffers), slices.Clone(job.Images)
	random := false
	for i, b := range t.buffers {
		if t.moves(b) && b.role != spec.Out && !t.mirrored(b) && (b.Each != nil || b.Fill.Distribution > spec.Constant) {
			job.Buffers[i].Seed, random = ^b.Seed, true
		}
	}
	fixed := slices.ContainsFunc(t.buffers, func(b *buffer) bool { return b.ExpectFile.Path != "" })
	if !random || fixed || !t.hasAnswer() || t.shareVariables(job.Setup, job.Launches) {
		return nil
	}
	for i, image := range job.Images {
		job.Images[i].Bytes = t.modules[image.Hash].Bytes
	}
	return &job
}

func (t *transferRuns) mirrored(b *buffer) bool {
	return slices.ContainsFunc(t.job.Images, func(image Image) bool { return image.Symbols[b.Name] != "" })
}

// canSwap reports whether moving the data is enough to go from one set to the other.
func (t *transferRuns) canSwap(b, other *buffer) bool {
	switch {
	case b.role != other.role || (b.first == 0) != (other.first == 0) || (b.want == 0) != (other.want == 0):
		return false
	case t.moves(b) && !t.mirrored(b):
		return true
	}
	return b.Len == 0 || b.want == 0 && (b.first == 0 || t.compare("kerf_differ", b, b.first, other.first, uint64(0), b.Len, b.Type.Size).count == 0)
}

// tellsApart reports whether the other set's right answer would fail b's check.
func (t *transferRuns) tellsApart(b, other *buffer) bool {
	return t.countMismatches(b, other.want) > 0
}
