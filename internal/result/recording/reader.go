package recording

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/result"
)

// errOwn ends the reading of what turns out to be one of kerf's own files.
var errOwn = errors.New("a file of kerf's")

// reader takes a document an entry at a time, so that one that was never finished still gives what it has.
type reader struct {
	text    string
	decoder *json.Decoder

	begun      bool // a list of results has
	deviceName string
	timeUnit   string
	paramNames []string // of a cache
	entries    []entry
}

// entry is one configuration in some format. What it means may depend on keys that follow it.
type entry interface {
	result(*reader) (*result.Result, error)
}

func newReader(text string) *reader {
	text = withoutNonNumbers(text)
	return &reader{text: text, decoder: json.NewDecoder(strings.NewReader(text))}
}

// withoutNonNumbers puts null for the NaN and Infinity that Python writes into JSON.
func withoutNonNumbers(text string) string {
	var out strings.Builder
	quoted, copied := false, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
				if strings.HasPrefix(word, text[i:]) { // the file ends in it
					return out.String() + text[copied:i]
				} else if strings.HasPrefix(text[i:], word) {
					out.WriteString(text[copied:i] + "null")
					copied, i = i+len(word), i+len(word)-1
					break
				}
			}
		}
	}
	return out.String() + text[copied:]
}

// explain gives an error its line, and words that are not the decoder's.
func (r *reader) explain(path string, err error) error {
	offset := r.decoder.InputOffset()
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.TrimPrefix(wrong.Field, "."), "this"), wrong.Value)
	} else if errors.As(err, new(*json.SyntaxError)) {
		// A decoder knows only where the entry began.
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(r.text), new(struct{}))); ok {
			offset, err = max(syntax.Offset-1, 0), fmt.Errorf("this is not JSON: %w", syntax)
		}
	}
	return blame.Input.Errorf("%s:%d: %v", path, 1+strings.Count(r.text[:offset], "\n"), err)
}

func (r *reader) document() error {
	if open, err := r.decoder.Token(); open != json.Delim('{') {
		return err
	}
	for r.decoder.More() {
		key, err := r.decoder.Token()
		if err == nil {
			err = r.member(key)
		}
		if err != nil {
			return err
		}
	}
	if _, err := r.decoder.Token(); err != nil {
		return err
	}
	if _, err := r.decoder.Token(); r.begun && err != io.EOF {
		return errors.New("there is more after the end of the recording")
	}
	return nil
}

func (r *reader) member(key json.Token) error {
	switch key {
	case "format":
		return errOwn
	case "cache":
		return r.list('{', func() entry { return new(cacheEntry) })
	case "results":
		return r.list('[', func() entry { return new(t4Result) })
	case "Results":
		return r.list('[', func() entry { return new(kttResult) })
	case "device_name":
		return r.decoder.Decode(&r.deviceName)
	case "tune_params_keys":
		return r.decoder.Decode(&r.paramNames)
	case "metadata", "Metadata":
		var metadata struct{ TimeUnit, Device any }
		err := r.decoder.Decode(&metadata)
		r.timeUnit, _ = metadata.TimeUnit.(string)
		r.deviceName, _ = metadata.Device.(string)
		return err
	}
	return r.decoder.Decode(new(json.RawMessage))
}

// list reads the items of a list, or the values of an object.
func (r *reader) list(bracket json.Delim, blank func() entry) error {
	if open, err := r.decoder.Token(); err != nil {
		return err
	} else if open != bracket {
		return fmt.Errorf("the results should start with %v", bracket)
	}
	for r.begun = true; r.decoder.More(); {
		if bracket == '{' {
			if _, err := r.decoder.Token(); err != nil {
				return err
			}
		}
		e := blank()
		if err := r.decoder.Decode(e); err != nil {
			return err
		}
		r.entries = append(r.entries, e)
		if len(r.entries) > maxResults {
			return fmt.Errorf("there are over %s results", human.Count(maxResults))
		}
	}
	_, err := r.decoder.Token()
	return err
}

// microseconds says how many a unit has. Kernel Tuner has long spelled its own with one l.
func microseconds(unit string) (float64, bool) {
	switch strings.ToLower(unit) {
	case "nanoseconds", "ns":
		return 1e-3, true
	case "microseconds", "us", "µs":
		return 1, true
	case "milliseconds", "miliseconds", "ms":
		return 1e3, true
	case "seconds", "s":
		return 1e6, true
	}
	return 0, false
}
