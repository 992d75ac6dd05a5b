package trial

import (
	"os"

	"kerf/internal/spec"
)

// Applied runs the launches once, for what they compute. Each state buffer then goes back into the file that it came from.
type Applied struct{}

func (Applied) run(r *Runner) {
	r.runOneByOne(r.launches)
	r.checkSurroundings()
	if r.err == nil {
		r.outcome.Output = r.dev.Printed()
	}
	for _, b := range r.buffers {
		if b.role != spec.State || !b.File.Lent || r.err != nil {
			continue
		}
		file, err := os.OpenFile(b.File.Path, os.O_WRONLY, 0)
		r.fail(err)
		r.download(b, file)
		file.Close()
	}
}
