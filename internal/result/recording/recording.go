// Package recording reads and writes the results of tunings in other tools' formats.
package recording

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/result"
)

// The largest public recordings take some hundreds of megabytes, for some hundred thousand results.
const (
	maxBytes   = 1 << 30
	maxResults = 5_000_000
)

// Kind is the device's kind in another tool's recording, which gives only the device's name.
const Kind = "recorded"

// Read loads a result file of kerf's, a T4 file, a cache of Kernel Tuner's or KTT's JSON output, gzipped or not.
func Read(w workspace.Workspace, path string) (*result.File, error) {
	return readUpTo(w, path, maxBytes)
}

func readUpTo(w workspace.Workspace, path string, limit int64) (*result.File, error) {
	stream, err := textfile.OpenUnpacked(w, path, limit)
	if err != nil {
		return nil, blame.Input.Errorf("%w", err)
	}
	defer stream.Close()
	const ownStart = `{"format":`
	if start, _ := stream.Peek(len(ownStart)); string(start) == ownStart {
		return result.ReadFrom(path, stream)
	}
	data, err := io.ReadAll(stream)
	if err != nil {
		return nil, blame.Input.Errorf("%w", err)
	}
	return parse(path, data)
}

func parse(path string, data []byte) (*result.File, error) {
	r := newReader(strings.TrimRight(textfile.Normalize(data), "\x00"))
	err := r.document()
	if errors.Is(err, errOwn) {
		return result.Parse(path, data)
	}
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, r.explain(path, err)
	}
	unfinished := err != nil
	f, err := r.file()
	if err != nil {
		return nil, blame.Input.Errorf("%s: %v", path, err)
	}
	if unfinished {
		f.Loss = path + " is cut short, so results may be missing"
	}
	f.SpecDigest = fmt.Sprintf("%x", sha256.Sum256(data)) // the recording is all the spec there is
	return f, nil
}

// file turns what was read into results.
func (r *reader) file() (*result.File, error) {
	if !r.begun {
		return nil, errors.New("this is no recording: it has neither T4's results nor Kernel Tuner's cache")
	}
	f := &result.File{Header: result.Header{Format: result.Format, Device: device.Info{Kind: Kind, Name: r.deviceName}}}
	for i, e := range r.entries {
		found, err := e.result(r)
		if err != nil {
			return nil, fmt.Errorf("result %d: %w", i+1, err)
		}
		// Searches meet a configuration more than once, and some then note only that they did.
		if earlier := f.Find(found.Key()); earlier == nil || earlier.Time == nil {
			f.Put(found)
		}
	}
	return f, nil
}

// timed is the result of a configuration that has this value in the place of its time.
func timed(value any, unit string, samples int) (*result.Result, error) {
	const failedTime = 1e20 // in older releases of Kernel Tuner
	amount, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	if word, isText := value.(string); isText && err != nil {
		return failure(word), nil
	} else if err != nil || !(amount < failedTime) || amount == 0 { // no kernel takes no time
		return failure("having no time"), nil
	}
	scale, known := microseconds(unit)
	amount *= scale
	if !known {
		return nil, fmt.Errorf("%q is no unit of time", unit)
	} else if amount < 0 {
		return nil, fmt.Errorf("its time is %v µs", amount)
	}
	return &result.Result{Status: result.OK, Time: &result.Time{Median: amount, Low: amount, High: amount, Samples: max(samples, 1), Repeats: 1}}, nil
}

func failed(status result.Status, cause string) *result.Result {
	return &result.Result{Status: status, Message: "recorded as " + cause}
}
