package trial

import (
	"fmt"
	"io"
	"os"

	"kerf/internal/blame"
	"kerf/internal/device"
	"kerf/internal/npy"
	"kerf/internal/stamp"
	"kerf/internal/textfile"
)

// transferBytes bounds the host memory that a file of any size takes.
const transferBytes = 16 << 20

func (r *Runner) upload(dst device.Ptr, from npy.File, size int64) {
	r.do(func() error {
		file, err := os.Open(from.Path)
		if err != nil {
			return blame.Input.Errorf("%v", textfile.Describe(from.Path, err))
		}
		defer file.Close()
		chunk := make([]byte, min(size, transferBytes))
		for done := int64(0); done < size && err == nil && r.err == nil; done += transferBytes {
			chunk = chunk[:min(size-done, transferBytes)]
			if _, err = file.ReadAt(chunk, from.Offset+done); err == nil {
				r.write(dst+device.Ptr(done), chunk)
			}
		}
		if info, statErr := file.Stat(); err == io.EOF || statErr == nil && stamp.From(info) != from.Stamp {
			return blame.Input.Errorf("%s changed while kerf was running: run it again", from.Path)
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", from.Path, err)
		}
		return r.err
	})
}
