package result

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"path/filepath"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/spec/space"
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
	index map[keyDigest]int32
	// untidy is set if the text had more than a header and one line for each result.
	untidy bool
}

// keyDigest stands for a Key in a quarter of the memory.
type keyDigest [2]uint64

var keySeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(key []byte) keyDigest {
	return keyDigest{maphash.Bytes(keySeeds[0], key), maphash.Bytes(keySeeds[1], key)}
}

func (r *Result) keyDigest() keyDigest {
	return digestOf(append(append(appendKey(make([]byte, 0, 256), r.Problem, r.Params), r.Transfer.key()...), r.Side...))
}

// Find returns the result with this Key, or nil.
func (f *File) Find(key string) *Result { return f.find(digestOf([]byte(key))) }

// FindConfiguration is Find for the Key of a configuration.
func (f *File) FindConfiguration(problem, params space.Point) *Result {
	return f.find(digestOf(appendKey(make([]byte, 0, 256), problem, params)))
}

func (f *File) find(key keyDigest) *Result {
	if at, ok := f.index[key]; ok {
		return f.Results[at]
	}
	return nil
}

// ForgetKeys frees memory, for a caller that needs neither Find nor Put.
func (f *File) ForgetKeys() { f.index = nil }

// Put adds a result, and reports whether it took another's place.
func (f *File) Put(r *Result) (replaced bool) { return f.put(r, r.keyDigest()) }

func (f *File) put(r *Result, key keyDigest) (replaced bool) {
	if at, ok := f.index[key]; ok {
		f.Results[at] = r
		return true
	}
	if f.index == nil {
		f.index = map[keyDigest]int32{}
	}
	f.index[key], f.Results = int32(len(f.Results)), append(f.Results, r)
	return false
}

// Known reports whether this is one of the statuses.
func (s Status) Known() bool { return slices.Contains(statuses, s) }

// NoWinner is the error of a file in which no problem has one.
func NoWinner(path string) error {
	return blame.Input.Errorf("%s names no winner: it holds no result that passed and was timed on a GPU", path)
}
