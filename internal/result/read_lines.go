package result

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/base/textfile"

	fastjson "github.com/go-json-experiment/json"
)

// block is whole lines of a result file, which one core decodes.
type block struct {
	text *bytes.Buffer
	err  error // that ended the reading

	records []record
	// lostAt is the first line, from 1, with something that never reached the disk.
	lines, lostAt int
}

// record is a result, a header or an error.
type record struct {
	line   int
	result *Result
	key    keyDigest
	header *Header
	err    error
}

var blockBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func blocksOf(from io.Reader) iter.Seq[*block] {
	const size = 1 << 20
	return func(yield func(*block) bool) {
		var begun []byte // the line that the last block ended within
		for ended := false; !ended; {
			b := &block{text: blockBuffers.Get().(*bytes.Buffer)}
			b.text.Reset()
			b.text.Write(begun)
			for end := -1; end < 0 && !ended; {
				start := b.text.Len()
				var read int64
				read, b.err = b.text.ReadFrom(io.LimitReader(from, size))
				ended, end = read < size || b.err != nil, bytes.LastIndexByte(b.text.Bytes()[start:], '\n')
				if end >= 0 && !ended {
					begun = append(begun[:0], b.text.Bytes()[start+end+1:]...)
					b.text.Truncate(start + end + 1)
				}
			}
			if !yield(b) {
				return
			}
		}
	}
}

func decodeBlock(b *block) *block {
	defer blockBuffers.Put(b.text)
	text := textfile.UnixLineEnds(b.text.Bytes())
	b.records = make([]record, 0, bytes.Count(text, []byte("\n"))+1)
	var last *Result
	for line := range bytes.Lines(text) {
		b.lines++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		pieces, lost := wholeRecords(line)
		if lost && b.lostAt == 0 {
			b.lostAt = b.lines
		}
		for _, piece := range pieces {
			r := decodeRecord(piece)
			r.line = b.lines
			if r.result != nil {
				if last != nil && slices.Equal(last.Problem, r.result.Problem) {
					r.result.Problem = last.Problem // to save memory
				}
				r.key, last = r.result.keyDigest(), r.result
			}
			b.records = append(b.records, r)
		}
	}
	return b
}

// decodeRecord tries a strict decoder first, which is three times as fast as the lenient one.
func decodeRecord(line []byte) record {
	if r := new(Result); fastjson.Unmarshal(line, r) == nil && r.Status.Known() {
		return record{result: r}
	}
	var either struct {
		Result
		Format int `json:"format"`
	}
	switch err := json.Unmarshal(line, &either); {
	case err != nil:
		return record{err: blame.Input.Errorf("this line is not a result: %w", err)}
	case either.Status.Known():
		return record{result: &either.Result}
	case either.Format == 0:
		return record{err: blame.Input.Errorf("this line is not a result: there is no status %q", either.Status)}
	}
	var header Header
	if err := json.Unmarshal(line, &header); err != nil || header.Format > Format {
		return record{err: blame.Input.Errorf("this header is not one of format %d", Format)}
	}
	return record{header: &header}
}
