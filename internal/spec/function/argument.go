package function

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// Argument is a number or an array, under the name that expressions know it by.
type Argument struct {
	Name string `json:"name"`
	// Value is a number, true or false, or "inf", "-inf" or "nan".
	Value json.RawMessage `json:"value,omitempty"`
	Array *Array          `json:"array,omitempty"`

	// The rest are for an Array, and mean what a buffer's keys do.
	Expect *Data     `json:"expect,omitempty"`
	Role   spec.Role `json:"role,omitempty"`
	RTol   *float64  `json:"rtol,omitempty"`
	ATol   *float64  `json:"atol,omitempty"`
}

// Array is one of the caller's. Its Data is left out where the content does not matter.
type Array struct {
	Type  string  `json:"type"`
	Shape []int64 `json:"shape"`
	Data  *Data   `json:"data,omitempty"`
}

// Data is elements with no gaps between them: all of a file, or memory on the card.
type Data struct {
	File string          `json:"file,omitempty"`
	Card device.Exported `json:"card,omitzero"`
}

// Len is the number of elements.
func (a *Array) Len() int64 {
	count := int64(1)
	for _, size := range a.Shape {
		count *= size
	}
	return count
}

func (a Argument) number() (expr.Value, error) {
	value, err := space.ValueOf(a.Value)
	if text, isText := value.(string); isText {
		value, err = strconv.ParseFloat(text, 64)
	}
	if _, isNumber := expr.Float(value); err != nil || !isNumber {
		return nil, fmt.Errorf("%s is neither an array nor a number", a.Name)
	}
	return value, nil
}

// file returns no File for no Data.
func (d *Data) file(w workspace.Workspace, count int64) (f datafile.File, err error) {
	switch {
	case d == nil:
		return f, nil
	case d.File != "":
		f, err = datafile.Raw(w, d.File)
	default:
		f = datafile.File{Path: "the caller's array", Card: d.Card}
	}
	// The caller's memory may hold other values at each request.
	f.Count, f.Lent, f.Seen = count, true, time.Now().UnixNano()
	return f, err
}

// giveArrays gives the spec's buffers the content and the right answers of the arrays of their names.
func giveArrays(s *spec.Spec, arguments []Argument, called spec.Pos) (err error) {
	for i, b := range s.Buffers {
		a := find(arguments, b.Name)
		switch {
		case a == nil || a.Array == nil:
			continue
		case a.Expect != nil && a.Role != spec.Out && a.Role != spec.InOut:
			return called.Errorf("%s has an expect, so its role must be out or inout, and not %q", a.Name, a.Role)
		}
		if s.Buffers[i].Content, err = a.Array.Data.file(s.Workspace, a.Array.Len()); err != nil {
			return called.Errorf("%w", err)
		}
		if s.Buffers[i].Answer, err = a.Expect.file(s.Workspace, a.Array.Len()); err != nil {
			return called.Errorf("%w", err)
		}
	}
	return nil
}

func find(arguments []Argument, name string) *Argument {
	if at := slices.IndexFunc(arguments, func(a Argument) bool { return a.Name == name }); at >= 0 {
		return &arguments[at]
	}
	return nil
}
