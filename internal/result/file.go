package result

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
)

// Header is the first line of a result file. It names the spec, files, compiler and device that gave the results.
type Header struct {
	Format  int         `json:"format"`
	Command string      `json:"command"`
	Device  device.Info `json:"device"`
	Spec    string      `json:"spec"` // its path, as it was typed

	SpecDigest string `json:"spec_digest"`
	// UnamendedDigest is the spec file's digest before flags or a bundle changed it. It is empty if none did.
	UnamendedDigest string `json:"unamended_spec_digest,omitempty"`
	// Inputs holds a digest of each source, with its includes, and of each data file, by its path from the spec.
	Inputs   map[string]string `json:"inputs"`
	Compiler string            `json:"compiler"`
	Shard    *Shard            `json:"shard,omitempty"`
	// Function is set for a kernel that was called from Python. Spec is then the path of its source.
	Function json.RawMessage `json:"function,omitempty"`
}

// FileDigest is that of the spec file alone, whatever flags changed.
func (h *Header) FileDigest() string { return cmp.Or(h.UnamendedDigest, h.SpecDigest) }

// SpecPlaces lists where the spec may be: as seen from here, and from the folder of the result file at path.
func (h *Header) SpecPlaces(path string) []string {
	return []string{h.Spec, filepath.Join(filepath.Dir(path), h.Spec), filepath.Join(filepath.Dir(path), filepath.Base(h.Spec))}
}

// Shard says which part of a tuning a file holds, and how far that has come.
type Shard struct {
	Index int `json:"index"` // from 0
	Count int `json:"count"`
	// Task is a digest of the flags that decide what is tried.
	Task     string `json:"task"`
	Trials   int    `json:"trials"` // 0 where time is the limit
	Finished bool   `json:"finished"`
	// Files holds the SHA-256 of each file that was read, by its path from the spec, for a machine with no compiler to compare.
	Files map[string]string `json:"files"`
}

// File is the content of a result file.
type File struct {
	Header
	// Results holds the last line about each configuration, in the order of the first.
	Results []*Result
	// Remarks holds the notes of saved --json output, and why it stopped early.
	Remarks []string
	// Loss says that the file was cut short or has a gap, and is otherwise "".
	Loss  string
	index map[string]int
}

// Find returns the result with this Key, or nil.
func (f *File) Find(key string) *Result {
	if at, ok := f.index[key]; ok {
		return f.Results[at]
	}
	return nil
}

// Put adds a result, and reports whether it took another's place.
func (f *File) Put(r *Result) (replaced bool) {
	key := r.Key()
	if at, ok := f.index[key]; ok {
		f.Results[at] = r
		return true
	}
	if f.index == nil {
		f.index = map[string]int{}
	}
	f.index[key], f.Results = len(f.Results), append(f.Results, r)
	return false
}

// maxBytes holds the most results that a tuning can have.
const maxBytes = 4 << 30

// Read loads a file written by --out, or the saved output of --json, gzipped or not.
func Read(w workspace.Workspace, path string) (*File, error) {
	data, err := textfile.ReadUnpacked(w, path, maxBytes)
	if err != nil {
		return nil, blame.Input.Errorf("%w", err)
	}
	return Parse(path, data)
}

// Parse is Read for data that has been read.
func Parse(path string, data []byte) (*File, error) {
	data = []byte(textfile.Normalize(data))
	var first struct {
		Header
		Results []*Result `json:"results"`
		Notes   []string  `json:"notes"`
		Error   string    `json:"error"`

		Comparisons []Comparison `json:"comparisons"`
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&first)
	switch {
	case first.Format > Format:
		return nil, blame.Input.Errorf("%s has format %d, and this kerf reads up to format %d", path, first.Format, Format)
	case err != nil && first.Format > 0:
		return nil, blame.Input.Errorf("%s is damaged: %v", path, err)
	case err != nil && onlyNULs(data):
		return nil, blame.Input.Errorf("%s holds only NUL bytes, as a new file may after a power cut", path)
	case err != nil && startsCutShort(data):
		return nil, blame.Input.Errorf("%s is cut short within its first JSON object", path)
	case first.Format < 1 || first.Device.Kind == "":
		return nil, blame.Input.Errorf("%s is not a result file of kerf's", path)
	}
	f := &File{Header: first.Header, Remarks: first.Notes}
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
	start := int(decoder.InputOffset())
	number := bytes.Count(data[:start], []byte("\n"))
	for line := range bytes.Lines(data[start:]) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		records, lost := wholeRecords(line)
		for _, record := range records {
			if err := f.addLine(record); err != nil {
				return nil, blame.Input.Errorf("%s:%d: %v", path, number, err)
			}
		}
		if lost && f.Loss == "" {
			f.Loss = fmt.Sprintf("%s is cut short at line %d, so results may be missing", path, number)
		}
	}
	if f.Loss != "" && f.Shard != nil {
		f.Shard.Finished = false
	}
	return f, nil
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

// Known reports whether this is one of the statuses.
func (s Status) Known() bool { return slices.Contains(statuses, s) }

func (f *File) addLine(line []byte) error {
	var either struct {
		Result
		Format int `json:"format"`
	}
	switch err := json.Unmarshal(line, &either); {
	case err != nil:
		return blame.Input.Errorf("this line is not a result: %w", err)
	case either.Status.Known():
		f.Put(&either.Result)
		return nil
	case either.Format == 0:
		return blame.Input.Errorf("this line is not a result: there is no status %q", either.Status)
	}
	// Files joined with cat have a header in between.
	var header Header
	if err := json.Unmarshal(line, &header); err != nil || header.Format > Format {
		return blame.Input.Errorf("this header is not one of format %d", Format)
	}
	if change := f.describeChange(header); change != "" {
		return blame.Input.Errorf("the results from here on do not belong with those above: %s", change)
	}
	f.addInputs(header)
	return nil
}

// NoWinner is the error of a file in which no problem has one.
func NoWinner(path string) error {
	return blame.Input.Errorf("%s names no winner: it holds no result that passed and was timed on a GPU", path)
}
