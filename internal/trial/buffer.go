package trial

import (
	"cmp"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
)

// Patterns repeat a halfword that is a NaN as f16, bf16, f32 and f64, and that no arithmetic gives.
const (
	everyHalfword = 0x0001_0001_0001_0001
	outputPoison  = 0xFFF5 * everyHalfword
	// scratchPoison differs, so that an output copied from unwritten scratch does not look unwritten itself.
	scratchPoison = 0xFFF6 * everyHalfword
	// bytePoison is the NaN of both fp8 types.
	bytePoison = 0xFFFF * everyHalfword
	// integerPoison is xored with the right answer, since any fixed integer could be that answer.
	integerPoison = 0xA5A5 * everyHalfword
)

// buffer is a Buffer on the device.
type buffer struct {
	Buffer
	allocation device.Ptr
	at         device.Ptr // inside allocation, between the guard zones
	guard      uint64     // their pattern

	first    device.Ptr // a copy of the first content; 0 if there is none
	identity string     // of that content
	// stale is set if the guards may not be whole, and untouched if the last trial showed that the content is.
	stale, untouched bool

	want, mask device.Ptr // 0 if there is no right answer, and if it holds for every element
	atol       float64
	update     *updateTolerance // nil unless the buffer is also judged against the size of its update
	role       spec.Role
}

func (r *Runner) buffer(name string) *buffer {
	return r.buffers[slices.IndexFunc(r.buffers, func(b *buffer) bool { return b.Name == name })]
}

func (b *Buffer) hasSpecContent() bool {
	return b.Fill.Distribution != spec.NoFill || b.Each != nil || b.File.Path != ""
}

func (b *Buffer) hasSpecAnswer() bool { return b.Expect != nil || b.ExpectFile.Path != "" }

// poison is the pattern of an output that has not been written.
func (b *buffer) poison() uint64 {
	switch {
	case b.Type.Class != dtype.Float:
		return integerPoison
	case b.Type.Size == 1:
		return bytePoison
	}
	return outputPoison
}

// blank is the pattern of a buffer that has no content.
func (b *buffer) blank() uint64 {
	if b.Role == spec.State {
		return 0
	}
	return b.poison()
}

func (b *Buffer) sameShape(other *Buffer) bool {
	return b.Name == other.Name && b.Type.Size == other.Type.Size && b.Len == other.Len && b.Align == other.Align
}

// allocate gives the job its buffers, keeping those that the last job had in the same shape.
func (r *Runner) allocate() {
	kept := make([]*buffer, len(r.job.Buffers))
	for i, b := range r.buffers {
		if i < len(kept) && b.allocation != 0 && b.sameShape(&r.job.Buffers[i]) {
			kept[i] = b
		} else {
			r.release(b)
		}
	}
	for i, plan := range r.job.Buffers {
		if kept[i] == nil {
			kept[i] = r.newBuffer(plan, i)
		}
		kept[i].Buffer = plan
	}
	r.buffers = kept
}

// paddedBytes has room for the guards and the alignment, in an allocation that is aligned to 256.
func (b *Buffer) paddedBytes() int64 { return b.Bytes() + 2*guardBytes + max(b.Align, 256) - 256 }

func (b *Buffer) startIn(allocation device.Ptr) device.Ptr {
	align := device.Ptr(max(b.Align, 256))
	return (allocation + guardBytes + align - 1) / align * align
}

func (r *Runner) newBuffer(plan Buffer, index int) *buffer {
	b := &buffer{Buffer: plan, guard: guardPattern(index), stale: true}
	b.allocation = r.alloc(b.paddedBytes())
	b.at = b.startIn(b.allocation)
	if r.err == nil {
		r.dev.Label(b.Name, b.at, b.Bytes())
	}
	return b
}

func (r *Runner) release(b *buffer) {
	if b.first != 0 {
		r.contentKey = ""
	}
	if b.want != 0 {
		r.answerKey = ""
	}
	r.free(&b.allocation, &b.first, &b.want, &b.mask)
	clear(r.tensorMaps)
	if r.transfers.second != nil {
		r.transfers.second.releaseAll() // its buffers had the same shapes, and must make room too
	}
}

func (r *Runner) releaseAll() {
	for _, b := range r.buffers {
		r.release(b)
	}
	r.buffers, r.contentKey, r.answerKey = nil, "", ""
}

// snapshot returns a copy of the buffer as it is now.
func (r *Runner) snapshot(b *buffer) device.Ptr {
	p := r.alloc(b.Bytes())
	r.copy(p, b.at, b.Bytes())
	return p
}

// assignRoles applies the spec's table of default roles.
func (r *Runner) assignRoles() {
	var zeroed []string
	for _, call := range r.job.Launches {
		zeroed = append(zeroed, call.Shape.Zero...)
	}
	for _, b := range r.buffers {
		role := spec.Out
		switch {
		case b.want != 0 && b.first != 0:
			role = spec.InOut
		case b.want != 0:
		case slices.Contains(zeroed, b.Name) || b.first == 0 && r.hasAnswer():
			role = spec.Scratch
		case b.first != 0:
			role = spec.In
		}
		b.role = cmp.Or(b.Role, role)
	}
}

func (r *Runner) hasAnswer() bool {
	return slices.ContainsFunc(r.buffers, func(b *buffer) bool { return b.want != 0 })
}

// reset readies every buffer for the checked launch.
func (r *Runner) reset() {
	for _, b := range r.buffers {
		if b.role != spec.In || !b.untouched || b.stale {
			r.restore(b)
		}
		if b.stale {
			r.writeGuards(b)
		}
		// Until a check shows otherwise.
		b.stale = true
	}
}

// start is a copy of what the buffer holds before the first launch, or 0 if that is a pattern.
func (b *buffer) start() device.Ptr {
	if b.role == spec.Out {
		return 0
	}
	return b.first
}

// startPattern is what a buffer with no start and no right answer holds before the first launch.
func (b *buffer) startPattern() uint64 {
	switch {
	case b.role == spec.Out:
		return b.poison()
	case b.role == spec.State:
		return 0
	case b.Type.Size == 1:
		return bytePoison
	}
	return scratchPoison
}

// restore gives a buffer what it holds before the first launch.
func (r *Runner) restore(b *buffer) {
	switch {
	case b.start() != 0:
		r.copy(b.at, b.first, b.Bytes())
	case b.role == spec.State:
		r.zero(b.at, b.Bytes())
	case b.Type.Class != dtype.Float:
		r.fillPattern(b.at, b.want, b.Bytes(), b.startPattern())
	default:
		r.fillPattern(b.at, 0, b.Bytes(), b.startPattern())
	}
}

// lackOfMemory words a failed allocation. All buffers must have been released.
func (r *Runner) lackOfMemory() string {
	var own, need int64
	for _, b := range r.job.Buffers {
		own += b.Bytes()
		need += b.Bytes()
		if b.hasSpecContent() || slices.Contains(buffersOf(r.job.Setup...), b.Name) {
			need += b.Bytes()
		}
		if b.hasSpecAnswer() || !b.hasSpecContent() && slices.Contains(buffersOf(r.job.Reference...), b.Name) {
			need += b.Bytes()
		}
	}
	free, _ := r.dev.FreeMemory()
	text := "out of memory: the buffers take " + human.Bytes(own)
	if need > own {
		text += ", or " + human.Bytes(need) + " with the copies that checking needs"
	}
	return text + ", and " + r.info.Name + " has " + human.Bytes(free) + " free of " + human.Bytes(r.info.MemoryBytes)
}
