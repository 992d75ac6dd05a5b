package trial

import (
	"encoding/binary"
	"io"
	"math"
	"strconv"

	"kerf/internal/base/human"
	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/spec/quickrun"
)

// dump writes a buffer of 32-bit words to a file.
func (r *Runner) dump(b *buffer, w workspace.Workspace, path, format string) {
	r.do(func() error {
		file, err := outfile.Create(w, path)
		if err != nil {
			return err
		}
		defer file.Discard()
		var to io.Writer = file
		if format != quickrun.DumpRaw {
			to = &fieldWriter{to: file, format: format}
		}
		r.download(b, to)
		if r.err != nil {
			return r.err
		}
		return file.Commit()
	})
}

// fieldWriter writes whole words as text, with commas between them.
type fieldWriter struct {
	to     io.Writer
	format string
	text   []byte // nil before the first word
}

func (w *fieldWriter) Write(words []byte) (int, error) {
	skipped := 0
	if w.text == nil {
		skipped = len(",")
	}
	w.text = appendFields(w.text[:0], words, w.format)
	_, err := w.to.Write(w.text[skipped:])
	return len(words), err
}

// appendFields puts a comma before each word, and leaves the field of a zero word empty.
func appendFields(text, words []byte, format string) []byte {
	for ; len(words) > 0; words = words[4:] {
		text = append(text, ',')
		switch word := binary.LittleEndian.Uint32(words); {
		case word == 0:
		case format == quickrun.DumpInts:
			text = strconv.AppendUint(text, uint64(word), 10)
		default:
			text = append(text, human.Fixed(math.Float32frombits(word), 2)...)
		}
	}
	return text
}
