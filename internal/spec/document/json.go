package document

import (
	"encoding/json"
	"errors"
	"strings"

	"kerf/internal/spec"
	"kerf/internal/spec/space"
)

// jsonBuilder turns JSON into nodes. It leaves out a key whose value is null.
type jsonBuilder struct {
	text    string
	decoder *json.Decoder
	pos     spec.Pos
	counted int // the bytes of text whose lines pos has
}

// ParseJSON reads the text of a file.
func ParseJSON(file, text string) (*Node, error) {
	// Checking first also bounds the nesting.
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		pos := spec.Pos{File: file}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			pos.Line = 1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n")
		}
		return nil, pos.Errorf("this is not JSON: %v", err)
	}
	b := &jsonBuilder{text: text, decoder: json.NewDecoder(strings.NewReader(text)), pos: spec.Pos{File: file, Line: 1}}
	b.decoder.UseNumber()
	return b.value("the file")
}

func (b *jsonBuilder) value(key string) (*Node, error) {
	token, err := b.decoder.Token()
	end := int(b.decoder.InputOffset())
	b.pos.Line, b.counted = b.pos.Line+strings.Count(b.text[b.counted:end], "\n"), end
	n := &Node{Key: key, Pos: b.pos, Scalar: token}
	switch token := token.(type) {
	case json.Number:
		if n.Scalar, err = space.ValueOf([]byte(token)); err != nil {
			return nil, n.Pos.Errorf("%s: the number is too large", key)
		}
	case json.Delim:
		n.Scalar, n.Kind = nil, List
		if token == '{' {
			n.Kind = Table
		}
		return n, b.items(n)
	}
	return n, err
}

func (b *jsonBuilder) items(n *Node) error {
	seen := map[string]bool{}
	for b.decoder.More() {
		key := n.Key
		if n.Kind == Table {
			token, _ := b.decoder.Token()
			key, _ = token.(string)
		}
		item, err := b.value(key)
		switch {
		case err != nil:
			return err
		case n.Kind == List:
		case seen[key]:
			return item.Pos.Errorf("%s is given twice", key)
		case item.Kind == Scalar && item.Scalar == nil:
			continue
		}
		seen[key], n.Items = true, append(n.Items, item)
	}
	_, err := b.decoder.Token()
	return err
}
