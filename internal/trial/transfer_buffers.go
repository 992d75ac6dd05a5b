package trial

import (
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/device"
	"kerf/internal/device/hostmem"
	"kerf/internal/device/nvidia/ffi"
	"kerf/internal/spec"
)

// hostBuffer is a buffer that moves between the host and the device.
type hostBuffer struct {
	*buffer                  // in the device's own memory, where it is checked whatever the strategy
	block   device.HostBlock // zero for pageable memory
	host    []byte           // what the CPU writes and reads
	// shared is the buffer that kernels get if they can touch host, which then has guards around it.
	shared *buffer
	guards [2][]byte

	sets     []inputSet
	received []byte // what the CPU read in the latest run
	// needsPoison is set unless the last run's output is sure to be wrong for this one.
	needsPoison bool
	// written is set for an output with no right answer, if the launches change it.
	written bool
}

// inputSet is a hostBuffer under one set of inputs.
type inputSet struct {
	*buffer          // with its first content and its right answer
	content   []byte // the first, on the host
	passed    []byte // an output that the check has accepted, if hasPassed
	hasPassed bool
}

// listMoving picks the inputs and outputs that the launches reach, and puts back what the first launch changed.
func (t *transferRuns) listMoving() {
	given, moved := t.followPointers(), t.outcome.Transfer
	for _, b := range t.buffers {
		if b.role == spec.Scratch || b.role == spec.State || b.Len == 0 || !slices.Contains(given, b.Name) || t.isTable(b) {
			continue
		}
		c := &hostBuffer{buffer: b, sets: []inputSet{{buffer: b}}, needsPoison: true}
		t.moving, moved.Size = append(t.moving, c), max(moved.Size, b.Bytes())
		if b.role != spec.Out {
			t.inbound, moved.In = append(t.inbound, c), moved.In+b.Bytes()
		}
		if b.role != spec.In {
			t.outbound, moved.Out = append(t.outbound, c), moved.Out+b.Bytes()
			c.written = b.want == 0 && t.changed(b)
		}
	}
	restoreAll(onlyPromised(t.leftovers))
	if len(t.moving) == 0 {
		t.note("no data travels, since the launches are given no in, out or inout buffer with elements")
	}
}

// placeOnHost gives the moving buffers their places on the host, and readies the launches for them.
func (t *transferRuns) placeOnHost() {
	t.allocateCopies()
	for _, c := range t.moving {
		t.do(func() error { return t.place(c) })
	}
	for _, c := range t.inbound {
		for _, v := range c.sets {
			t.do(func() error { return t.dev.Read(v.content, v.first) })
		}
	}
	if t.err != nil {
		return
	}
	t.redirectTables(true)
	t.launches = t.ready(t.redirect(t.job.Launches))
	for _, c := range t.moving {
		for _, l := range t.launches {
			if at := slices.Index(l.zero, c.buffer); at >= 0 && c.shared != nil {
				l.zero[at] = c.shared
			}
		}
		if c.role != spec.Out && c.shared == nil {
			t.zero(c.at, c.Bytes()) // or an input that never arrives would go unnoticed
		}
	}
}

// allocateCopies gets the host memory that is not the driver's.
func (t *transferRuns) allocateCopies() {
	var copies, pageable []hostmem.Part
	var need int64
	for _, c := range t.moving {
		add := func(parts *[]hostmem.Part, slice *[]byte) {
			*parts, need = append(*parts, hostmem.Part{Slice: slice, Bytes: c.Bytes()}), need+c.Bytes()
		}
		for i := range c.sets {
			if c.role != spec.Out {
				add(&copies, &c.sets[i].content)
			}
			if c.role != spec.In {
				add(&copies, &c.sets[i].passed)
			}
		}
		if c.role != spec.In {
			add(&copies, &c.received)
		}
		add(&pageable, &c.host)
	}
	// Linux would grant more than it has, and then kill some process.
	if free := hostmem.Available() + t.transfers.copies.Size(); need > free {
		t.fail(device.Errorf(device.Unsupported, "it needs %s of the host's memory, with the copies for checking, and %s are free", human.Bytes(need), human.Bytes(free)))
	}
	// Huge pages keep kerf's own side of the CPU's copies short and steady.
	t.do(func() error { return t.transfers.copies.Allocate(copies, hostmem.HugePages) })
	if t.Memory == device.Pageable {
		t.do(func() error { return t.pageable.Allocate(pageable, hostmem.NormalPages) })
	}
}

// place allocates the strategy's own kind of memory.
func (t *transferRuns) place(c *hostBuffer) (err error) {
	if t.Memory == device.Pageable {
		return nil
	} else if !t.Memory.DeviceAccessible() {
		c.block, err = t.link.AllocHost(t.Memory, c.Bytes())
		c.host = c.block.Bytes
		return err
	}
	if c.block, err = t.link.AllocHost(t.Memory, c.paddedBytes()); err != nil {
		return err
	}
	c.shared = &buffer{Buffer: c.Buffer, at: c.startIn(c.block.At)}
	t.dev.Label(c.Name, c.shared.at, c.Bytes())
	padded := c.block.Bytes[c.shared.at-c.block.At-guardBytes:]
	c.host = padded[guardBytes:][:c.Bytes()]
	c.guards = [2][]byte{padded[:guardBytes], padded[guardBytes+c.Bytes():][:guardBytes]}
	for _, guard := range c.guards {
		ffi.Memcpy(guard, c.guardContent())
	}
	return nil
}

// redirect points calls at the shared buffers.
func (t *transferRuns) redirect(calls []Call) []Call {
	shift := map[string]int64{}
	for _, c := range t.moving {
		if c.shared != nil {
			shift[c.Name] = int64(c.shared.at - c.at)
		}
	}
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].Args = slices.Clone(calls[i].Args)
		for k, arg := range calls[i].Args {
			holes := slices.Clone(arg.Holes)
			for h := range holes {
				holes[h].Offset += shift[holes[h].Buffer]
			}
			calls[i].Args[k].Holes = holes
		}
	}
	return calls
}

// freeOnHost works even after an error, when copies may still be under way.
func (t *transferRuns) freeOnHost() {
	t.fail(t.dev.Sync())
	t.redirectTables(false)
	t.pageable.Free()
	for _, c := range t.moving {
		if c.block.Bytes != nil {
			t.fail(t.link.FreeHost(c.block))
		}
	}
}
