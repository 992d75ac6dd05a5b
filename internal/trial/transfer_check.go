package trial

import (
	"bytes"
	"fmt"
	"slices"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/ffi"
)

// Only the CPU touches a Transfer's host memory between runs. A check kernel would make managed pages migrate.

// poisonOnHost spoils an output on the host, and where the launches write it.
func (t *transferRuns) poisonOnHost(c *hostBuffer, set int) {
	v := c.sets[set]
	t.restore(v.buffer)
	t.do(func() error { return t.dev.Read(c.received, v.at) })
	if t.err == nil {
		ffi.Memcpy(c.host, c.received)
	}
	if v.buffer != c.buffer {
		t.copy(c.at, v.at, c.Bytes())
	}
}

// checkReceived holds what the CPU received to the right answer. Bits that have passed before need no kernel.
func (t *transferRuns) checkReceived(c *hostBuffer, set int) {
	v := &c.sets[set]
	if t.err != nil || v.hasPassed && bytes.Equal(c.received, v.passed) {
		return
	}
	complaint := ""
	t.write(v.at, c.received)
	if v.want != 0 {
		complaint = t.checkOutput(v.buffer, true)()
	} else if c.written && !t.changed(v.buffer) {
		complaint = fmt.Sprintf("nothing that the launches wrote to %s has reached the host", c.Name)
	}
	if complaint == "" {
		v.hasPassed = true
		copy(v.passed, c.received)
		return
	}
	if other := c.sets[t.turn]; other.hasPassed && t.sets > 1 && bytes.Equal(c.received, other.passed) {
		complaint += "; it is still the output of the run before"
	}
	t.fail(wrongError(complaint))
}

// changed reports whether an output differs from what it was before the launches.
func (t *transferRuns) changed(b *buffer) bool {
	return t.differ(b, b.start(), b.startPattern()).count > 0
}

// checkEverything brings shared buffers and their guards into the device's own memory, for the trial's usual check.
func (t *transferRuns) checkEverything() {
	for _, c := range t.moving {
		if c.shared == nil {
			continue
		}
		for side, start := range c.guardStarts() {
			t.writeByCPU(c.address(start), c.guards[side])
		}
		t.writeByCPU(c.at, c.host)
	}
	t.check()
}

// writeByCPU hides from the driver that src may be managed, and attached to the host.
func (t *transferRuns) writeByCPU(dst device.Ptr, src []byte) {
	staged := make([]byte, min(len(src), transferBytes))
	for chunk := range slices.Chunk(src, transferBytes) {
		t.sync()
		if t.err == nil {
			t.write(dst, staged[:copy(staged, chunk)])
		}
		dst += transferBytes
	}
}
