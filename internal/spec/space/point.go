package space

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strings"

	"kerf/internal/spec/expr"
)

// Binding is a name with a number, a truth value or a string.
type Binding struct {
	Name  string
	Value expr.Value
}

// Point is a problem or a configuration. In JSON it is an object that keeps its order.
type Point []Binding

// Get returns the value of a name.
func (p Point) Get(name string) (expr.Value, bool) {
	for _, b := range p {
		if b.Name == name {
			return b.Value, true
		}
	}
	return nil, false
}

// String is the point as --set would spell it: "BLOCK=256 VEC=4".
func (p Point) String() string {
	parts := make([]string, len(p))
	for i, b := range p {
		parts[i] = b.Name + "=" + expr.Text(b.Value)
	}
	return strings.Join(parts, " ")
}

// Key is equal for equal points, whatever their order.
func (p Point) Key() string {
	parts := make([]string, len(p))
	for i, b := range p {
		parts[i] = b.Name + "=" + expr.Repr(b.Value)
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

func (p Point) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, b := range p {
		if i > 0 {
			out = append(out, ',')
		}
		name, _ := json.Marshal(b.Name)
		// Text keeps the ".0" that tells a float from an integer.
		value := []byte(expr.Text(b.Value))
		if text, ok := b.Value.(string); ok {
			value, _ = json.Marshal(text)
		}
		out = append(append(append(out, name...), ':'), value...)
	}
	return append(out, '}'), nil
}

var errShape = errors.New("expected an object of numbers, truth values and strings")

func (p *Point) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return errShape
	}
	for *p = nil; decoder.More(); {
		name, _ := decoder.Token()
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return err
		}
		value, err := ValueOf(raw)
		if err != nil {
			return err
		}
		*p = append(*p, Binding{name.(string), value})
	}
	return nil
}

// ValueOf reads a number, a truth value or a string from JSON. It tells 1 from 1.0.
func ValueOf(raw json.RawMessage) (value expr.Value, err error) {
	if n, ok := new(big.Int).SetString(string(raw), 10); ok {
		return expr.FromBig(n)
	}
	switch err := json.Unmarshal(raw, &value); value.(type) {
	case float64, string, bool:
		return value, nil
	default:
		return nil, cmp.Or(err, errShape)
	}
}
