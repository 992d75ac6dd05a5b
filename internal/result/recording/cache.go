package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kerf/internal/result"
	"kerf/internal/spec/space"
)

// failures holds the words that Kernel Tuner puts in __error__, or in place of the time or another objective.
var failures = map[string]result.Status{
	"CompilationFailedConfig": result.CompileError, "RuntimeFailedConfig": result.LaunchError,
	"InvalidConfig": result.LaunchError, "ErrorConfig": result.LaunchError,
}

func failure(word string) *result.Result {
	return failed(cmp.Or(failures[word], result.LaunchError), word)
}

// cacheEntry is a configuration in a cache of Kernel Tuner's: its parameters and what was measured, side by side.
type cacheEntry map[string]json.RawMessage

func (e *cacheEntry) result(r *reader) (*result.Result, error) {
	if r.paramNames == nil {
		return nil, errors.New("the cache has no tune_params_keys to name its parameters")
	}
	found, err := e.outcome()
	for _, name := range r.paramNames {
		if err == nil {
			found.Params, err = bind(found.Params, name, (*e)[name])
		}
	}
	return found, err
}

func (e cacheEntry) outcome() (*result.Result, error) {
	value := func(key string) (v any) {
		_ = json.Unmarshal(e[key], &v) // a key that is left out is null
		return v
	}
	if cause := value("__error__"); cause != nil {
		return failure(fmt.Sprint(cause)), nil
	} else if e["time"] != nil {
		samples, _ := value("times").([]any)
		return timed(value("time"), "ms", len(samples))
	}
	for _, key := range slices.Sorted(maps.Keys(e)) {
		if word, _ := value(key).(string); failures[word] != "" {
			return failure(word), nil
		}
	}
	return nil, errors.New("it has neither a time nor an error")
}

// bind adds a parameter. A value that no spec could give, such as a list, becomes its text.
func bind(p space.Point, name string, raw json.RawMessage) (space.Point, error) {
	if name == "" {
		return nil, errors.New("one of its parameters has no name")
	} else if _, twice := p.Get(name); twice {
		return nil, fmt.Errorf("it has %s twice", name)
	} else if raw == nil {
		return nil, fmt.Errorf("it has no value of %s", name)
	}
	value, err := space.ValueOf(raw)
	if err != nil {
		var text bytes.Buffer
		err = json.Compact(&text, raw)
		value = text.String()
	}
	return append(p, space.Binding{Name: name, Value: value}), err
}
