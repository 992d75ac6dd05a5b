package space

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unique"

	"kerf/internal/spec/expr"

	"github.com/go-json-experiment/json/jsontext"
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
func (p Point) Key() string { return string(p.AppendKey(nil)) }

// AppendKey appends the Key, which is the bindings' texts in sorted order.
func (p Point) AppendKey(to []byte) []byte {
	sorted := append(make(Point, 0, 16), p...)
	slices.SortFunc(sorted, func(a, b Binding) int { return compareWithSign(a.Name, b.Name) })
	for i, b := range sorted {
		if i > 0 {
			to = append(to, ' ')
		}
		to = appendValue(append(append(to, b.Name...), '='), b.Value, expr.Repr)
	}
	return to
}

// compareWithSign orders names as if each had its "=". Stored digests hold keys in that order.
func compareWithSign(a, b string) int {
	shared := min(len(a), len(b))
	if order := strings.Compare(a[:shared], b[:shared]); order != 0 {
		return order
	}
	return strings.Compare(a[shared:]+"=", b[shared:]+"=")
}

// appendValue spares the usual integer a string of its own.
func appendValue(to []byte, value expr.Value, spell func(expr.Value) string) []byte {
	if n, is := value.(int64); is {
		return strconv.AppendInt(to, n, 10)
	}
	return append(to, spell(value)...)
}

func (p Point) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 2+16*len(p)), '{')
	for i, b := range p {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, b.Name)
		out = append(out, ':')
		if text, is := b.Value.(string); is {
			quoted, _ := json.Marshal(text)
			out = append(out, quoted...)
		} else {
			out = appendValue(out, b.Value, expr.Text) // which keeps the ".0" that tells a float from an integer
		}
	}
	return append(out, '}'), nil
}

var errShape = errors.New("expected an object of numbers, truth values and strings")

func (p *Point) UnmarshalJSON(data []byte) error {
	return p.UnmarshalJSONFrom(jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
}

// UnmarshalJSONFrom gives all points one copy of each name, since a file may hold millions.
func (p *Point) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return errShape
	}
	read, name := make(Point, 0, 16), make([]byte, 0, 64)
	for decoder.PeekKind() == '"' {
		raw, err := decoder.ReadValue()
		name, _ = jsontext.AppendUnquote(name[:0], raw)
		if err == nil {
			raw, err = decoder.ReadValue()
		}
		if err != nil {
			return err
		}
		value, err := ValueOf(json.RawMessage(raw))
		if err != nil {
			return err
		}
		read = append(read, Binding{sharedName(name), value})
	}
	*p = append(Point(nil), read...)
	_, err := decoder.ReadToken()
	return err
}

func sharedName(name []byte) string { return unique.Make(string(name)).Value() }

// ValueOf reads a number, a truth value or a string from JSON. It tells 1 from 1.0.
func ValueOf(raw json.RawMessage) (expr.Value, error) {
	if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		return n, nil
	} else if n, ok := new(big.Int).SetString(string(raw), 10); ok {
		return expr.FromBig(n)
	}
	var value expr.Value
	switch err := json.Unmarshal(raw, &value); value.(type) {
	case float64, string, bool:
		return value, nil
	default:
		return nil, cmp.Or(err, errShape)
	}
}
