package trial

import (
	"kerf/internal/device"
	"kerf/internal/spec/datafile"
)

// transferBytes bounds the host memory that reading a buffer of any size takes.
const transferBytes = 16 << 20

func (r *Runner) upload(dst device.Ptr, from datafile.File, size int64) {
	r.do(func() error {
		return from.Read(size, func(chunk []byte) error {
			r.write(dst, chunk)
			dst += device.Ptr(len(chunk))
			return r.err
		})
	})
}
