package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kerf/internal/result"
	"kerf/internal/space"
)

// failures holds the words that Kernel Tuner puts in __error__, or in place of the time or another objective.
var failures = map[string]result.Status{
	"CompilationFailedConfig": result.CompileError, "RuntimeFailedConfig": result.LaunchError,
	"InvalidConfig": result.LaunchError, "ErrorConfig": result.LaunchError,
}

// failedTime is what its older releases give as the time of a failure.
const failedTime = 1e20

// failure returns the result that a value in place of a time stands for, or nil.
func failure(value any) *result.Result {
	if word, isText := value.(string); isText && failures[word] != "" {
		return failed(failures[word], word)
	} else if x, isNumber := value.(float64); isText || isNumber && x >= failedTime {
		return failed(result.LaunchError, fmt.Sprint(value))
	}
	return nil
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
	if found := failure(value("__error__")); found != nil {
		return found, nil
	}
	if found := failure(value("time")); found != nil {
		return found, nil
	}
	if milliseconds, timed := value("time").(float64); timed {
		samples, _ := value("times").([]any)
		return passed(milliseconds, "ms", len(samples))
	}
	for _, key := range slices.Sorted(maps.Keys(e)) {
		if word, _ := value(key).(string); failures[word] != "" {
			return failure(word), nil
		}
	}
	if e["time"] != nil || e["__error__"] != nil {
		return failed(result.LaunchError, "having no time"), nil
	}
	return nil, errors.New("it has neither a time nor an error")
}

// bind adds a parameter. A value that no spec could give, such as a list, becomes its text.
func bind(p space.Point, name string, raw json.RawMessage) (space.Point, error) {
	if raw == nil {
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
