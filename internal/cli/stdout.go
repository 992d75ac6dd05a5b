package cli

import (
	"cmp"
	"io"

	"kerf/internal/base/outfile"
)

// checkedOutput remembers the first write that failed, so that the code that prints need not check each one.
type checkedOutput struct {
	to  io.Writer
	err error
}

func (o *checkedOutput) Write(data []byte) (int, error) {
	n, err := o.to.Write(data)
	o.err = cmp.Or(o.err, outfile.Failure("to stdout", err))
	if err != nil {
		return n, o.err
	}
	return n, nil
}
