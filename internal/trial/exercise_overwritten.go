package trial

import (
	"bytes"
	"os"

	"kerf/internal/device"
	"kerf/internal/spec/dtype"
)

// Overwritten finds out whether the launches write some of a buffer without reading it. It poisons those bytes first,
// and the trial passes if the outputs are right all the same. The buffer needs both content and a right answer.
type Overwritten struct {
	Buffer     string
	Start, End int64 // bytes
	// To is a file that gets the buffer's content, with poison in the elements that were written.
	To string
}

func (o Overwritten) run(r *Runner) {
	b := r.buffer(o.Buffer)
	poison := make([]byte, o.End-o.Start)
	part := func(base device.Ptr) device.Ptr { return base + device.Ptr(o.Start) }
	b.poisonLike(poison, r.read(part(b.want), len(poison)))
	r.write(part(b.at), poison)
	r.runOneByOne(r.launches)
	content, after := r.read(b.first, int(b.Bytes())), r.read(part(b.at), len(poison))
	for at, size := 0, b.Type.Size; at < len(poison); at += size {
		first := content[int(o.Start)+at:][:size]
		if bytes.Equal(after[at:][:size], poison[at:][:size]) {
			copy(after[at:], first)
		} else {
			copy(first, poison[at:])
			r.outcome.Overwritten++
		}
	}
	r.write(part(b.at), after)
	r.check()
	r.do(func() error { return os.WriteFile(o.To, content, 0o600) })
}

// poisonLike fills poison as restore would an output with this right answer.
func (b *buffer) poisonLike(poison, want []byte) {
	pattern := b.poison()
	for i := range poison {
		poison[i] = byte(pattern >> (i % 8 * 8))
		if b.Type.Class != dtype.Float {
			poison[i] ^= want[i]
		}
	}
}
