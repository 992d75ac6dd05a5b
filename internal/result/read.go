package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/inorder"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
)

// maxBytes holds the most results that a tuning can have.
const maxBytes = 4 << 30

// Read loads a file written by --out, or the saved output of --json, gzipped or not.
func Read(w workspace.Workspace, path string) (*File, error) {
	stream, err := textfile.OpenUnpacked(w, path, maxBytes)
	if err != nil {
		return nil, blame.Input.Errorf("%w", err)
	}
	defer stream.Close()
	return ReadFrom(path, stream)
}

// Parse is Read for data that has been read.
func Parse(path string, data []byte) (*File, error) { return ReadFrom(path, bytes.NewReader(data)) }

// ReadFrom is Read for a file that is open. It holds only a few megabytes of the text at a time.
func ReadFrom(path string, from io.Reader) (*File, error) {
	f, rest, number, err := readFirstObject(path, textfile.Decode(from))
	if err != nil {
		return nil, err
	}
	for block := range inorder.Map(blocksOf(rest), decodeBlock) {
		for _, r := range block.records {
			if err := f.add(r); err != nil {
				return nil, blame.Input.Errorf("%s:%d: %v", path, number+r.line, err)
			}
		}
		if block.err != nil {
			return nil, blame.Input.Errorf("%w", block.err)
		} else if block.lostAt > 0 && f.Loss == "" {
			f.Loss = fmt.Sprintf("%s is cut short at line %d, so results may be missing", path, number+block.lostAt)
		}
		number += block.lines
	}
	if f.Loss != "" && f.Shard != nil {
		f.Shard.Finished = false
	}
	return f, nil
}

// readFirstObject reads a header, or all of what --json prints. It also returns the text after that, and the line ends before.
func readFirstObject(path string, from io.Reader) (f *File, rest io.Reader, lines int, err error) {
	var first struct {
		Header
		Results []*Result `json:"results"`
		Notes   []string  `json:"notes"`
		Error   string    `json:"error"`

		Comparisons []Comparison `json:"comparisons"`
	}
	var seen bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(from, &seen))
	err = decoder.Decode(&first)
	var unreadable error
	if err != nil {
		_, unreadable = seen.ReadFrom(from)
	}
	refuse := blame.Input.Errorf
	switch data := seen.Bytes(); {
	case unreadable != nil:
		err = refuse("%w", unreadable)
	case first.Format > Format:
		err = refuse("%s has format %d, and this kerf reads up to format %d", path, first.Format, Format)
	case err != nil && first.Format > 0:
		err = refuse("%s is damaged: %v", path, err)
	case err != nil && onlyNULs(data):
		err = refuse("%s holds only NUL bytes, as a new file may after a power cut", path)
	case err != nil && startsCutShort(data):
		err = refuse("%s is cut short within its first JSON object", path)
	case first.Format < 1 || first.Device.Kind == "":
		err = refuse("%s is not a result file of kerf's", path)
	}
	if err != nil {
		return nil, nil, 0, err
	}
	f = &File{Header: first.Header, Remarks: first.Notes, untidy: first.Results != nil}
	if first.Error != "" {
		f.Remarks = append(f.Remarks, "the command stopped early: "+first.Error)
	}
	for _, r := range first.Results {
		if r != nil {
			f.Put(r)
		}
	}
	for _, c := range first.Comparisons {
		if c.A != nil && c.B != nil {
			c.KeepInB()
			f.Put(c.B)
		}
	}
	lines = bytes.Count(textfile.UnixLineEnds(seen.Next(int(decoder.InputOffset()))), []byte("\n"))
	return f, io.MultiReader(&seen, from), lines, nil
}

func (f *File) add(r record) error {
	switch {
	case r.err != nil:
		return r.err
	case r.result != nil:
		f.untidy = f.put(r.result, r.key) || f.untidy
		return nil
	}
	// Files joined with cat have a header in between.
	if change := f.describeChange(*r.header); change != "" {
		return blame.Input.Errorf("the results from here on do not belong with those above: %s", change)
	}
	f.addInputs(*r.header)
	f.untidy = true
	return nil
}

// wholeRecords leaves out of a line what never reached the disk. A kill or a full disk ends the file
// in the middle of a record, and a power cut leaves NUL bytes, which JSON never holds.
func wholeRecords(line []byte) (records [][]byte, lost bool) {
	if bytes.IndexByte(line, 0) >= 0 {
		pieces := bytes.FieldsFunc(line, func(r rune) bool { return r == 0 })
		return slices.DeleteFunc(pieces, func(piece []byte) bool { return piece[0] != '{' || !json.Valid(piece) }), true
	}
	if !bytes.HasSuffix(line, []byte("\n")) && endsEarly(line) {
		return nil, true
	}
	return [][]byte{line}, false
}

func endsEarly(data []byte) bool {
	return json.NewDecoder(bytes.NewReader(data)).Decode(new(any)) == io.ErrUnexpectedEOF
}

func onlyNULs(data []byte) bool { return len(data) > 0 && len(bytes.TrimRight(data, "\x00")) == 0 }

// startsCutShort reports whether data is the start of a header, or of what --json prints.
func startsCutShort(data []byte) bool {
	return bytes.HasPrefix(data, fmt.Appendf(nil, `{"format":%d,`, Format)) && endsEarly(bytes.TrimRight(data, "\x00"))
}
