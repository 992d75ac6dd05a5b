package trial

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"kerf/internal/base/human"
	"kerf/internal/device"
)

// guardBytes lie on each side of a buffer: a row of 4,096 floats.
const guardBytes = 16 << 10

// guardPattern is a NaN, so that a stray read spoils the result. It differs
// between buffers, so that a stray copy from one guard to another shows.
func guardPattern(index int) uint64 { return uint64(0x7FF1+index%14) * everyHalfword }

func (b *buffer) guardContent() []byte {
	return bytes.Repeat(binary.LittleEndian.AppendUint64(nil, b.guard), guardBytes/8)
}

// guardStarts gives the index of each guard's first element.
func (b *buffer) guardStarts() [2]int64 { return [2]int64{-guardBytes / int64(b.Type.Size), b.Len} }

func (b *buffer) address(index int64) device.Ptr {
	return device.Ptr(int64(b.at) + index*int64(b.Type.Size))
}

func (r *Runner) writeGuards(b *buffer) {
	content := b.guardContent()
	for _, start := range b.guardStarts() {
		r.write(b.address(start), content)
	}
}

func (r *Runner) requireGuards() {
	r.failOnComplaints(func(b *buffer) []queuedCheck { return []queuedCheck{r.checkGuards(b)} })
}

func (r *Runner) checkGuards(b *buffer) queuedCheck {
	starts := b.guardStarts()
	before, after := r.queueRead(b.address(starts[0]), guardBytes), r.queueRead(b.address(starts[1]), guardBytes)
	return func() string { return r.describeStrayWrites(b, [2][]byte{before(), after()}) }
}

func (r *Runner) describeStrayWrites(b *buffer, guards [2][]byte) string {
	want, size := b.guardContent(), b.Type.Size
	for side, start := range b.guardStarts() {
		got := guards[side]
		if r.err != nil || bytes.Equal(got, want) {
			continue
		}
		var written []int
		for at := 0; at < guardBytes; at += size {
			if !bytes.Equal(got[at:at+size], want[at:at+size]) {
				written = append(written, at)
			}
		}
		where := [2]string{"before the start", "past the end"}[side]
		return fmt.Sprintf("%s[%d] was written, %s of %[1]s (%[4]s): got %s, expected no write",
			b.Name, start+int64(written[0]/size), where, human.Of(len(written), "element"), b.Type.Format(bitsOf(got[written[0]:][:size])))
	}
	return ""
}

func bitsOf(element []byte) uint64 {
	var wide [8]byte
	copy(wide[:], element)
	return binary.LittleEndian.Uint64(wide[:])
}
