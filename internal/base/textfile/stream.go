package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"

	"kerf/internal/base/workspace"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Stream is a file that is read a part at a time. Its errors name the file.
type Stream struct {
	*bufio.Reader
	io.Closer
}

// checked words a reader's errors, and ends it at a limit.
type checked struct {
	io.Reader
	left     int64
	tooLarge error
	describe func(error) error
}

func (c *checked) Read(data []byte) (int, error) {
	n, err := c.Reader.Read(data)
	c.left -= int64(n)
	if c.left < 0 {
		return n, c.tooLarge
	} else if err != nil && err != io.EOF {
		return n, c.describe(err)
	}
	return n, err
}

// OpenUnpacked opens a file that may be gzipped. The limit holds before and after.
func OpenUnpacked(w workspace.Workspace, path string, limit int64) (*Stream, error) {
	text, given := w.Given(path)
	file := io.NopCloser(strings.NewReader(text))
	if !given {
		var err error
		if file, err = os.Open(w.Locate(path)); err != nil {
			return nil, Describe(path, err)
		}
	}
	if info, err := w.Stat(path); !given && err == nil && info.Size() > limit {
		file.Close()
		return nil, tooLarge(path, limit)
	}
	s := &Stream{bufio.NewReader(&checked{file, limit, tooLarge(path, limit), func(err error) error { return Describe(path, err) }}), file}
	if start, _ := s.Peek(2); !bytes.Equal(start, []byte{0x1f, 0x8b}) {
		return s, nil
	}
	damaged := func(err error) error { return fmt.Errorf("%s: the gzip file is damaged: %w", path, err) }
	unpacked, err := gzip.NewReader(s.Reader)
	if err != nil {
		file.Close()
		return nil, damaged(err)
	}
	return &Stream{bufio.NewReader(&checked{unpacked, limit, fmt.Errorf("%s unpacks to more than %d MiB", path, limit>>20), damaged}), file}, nil
}

// Decode is Normalize for a stream, but leaves the line ends as they are.
func Decode(from io.Reader) io.Reader {
	const mark = "\uFEFF"
	text := bufio.NewReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	for start, _ := text.Peek(len(mark)); string(start) == mark; start, _ = text.Peek(len(mark)) {
		_, _ = text.Discard(len(mark))
	}
	return text
}

// UnixLineEnds may return data itself.
func UnixLineEnds(data []byte) []byte {
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	return []byte(lineEnds.Replace(string(data)))
}
