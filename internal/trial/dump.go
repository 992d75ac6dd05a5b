package trial

import (
	"encoding/binary"
	"math"
	"strconv"

	"kerf/internal/base/human"
	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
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
		chunk := make([]byte, min(b.Bytes(), transferBytes))
		var text []byte
		for done := int64(0); done < b.Bytes(); done += transferBytes {
			out := chunk[:min(b.Bytes()-done, transferBytes)]
			if err := r.dev.Read(out, b.at+device.Ptr(done)); err != nil {
				return err
			}
			if format != quickrun.DumpRaw {
				text = appendFields(text[:0], out, format)
				out = text
				if done == 0 {
					out = text[1:]
				}
			}
			if _, err := file.Write(out); err != nil {
				return err
			}
		}
		return file.Commit()
	})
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
