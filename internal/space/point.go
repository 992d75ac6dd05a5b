package space

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strings"

	"kerf/internal/expr"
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

func (p *Point) UnmarshalJSON(data []byte) error {
	errShape := errors.New("expected an object of numbers, truth values and strings")
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return errShape
	}
	for *p = nil; decoder.More(); {
		name, _ := decoder.Token()
		value, err := decoder.Token()
		switch v := value.(type) {
		case json.Number:
			if n, ok := new(big.Int).SetString(v.String(), 10); ok {
				value, err = expr.FromBig(n)
			} else {
				value, err = v.Float64()
			}
		case string, bool:
		default:
			err = errShape
		}
		if err != nil {
			return err
		}
		*p = append(*p, Binding{name.(string), value})
	}
	return nil
}
