package spec

import (
	"encoding/json"
	"errors"
	"strings"

	"kerf/internal/spec/space"
)

// jsonBuilder turns JSON into nodes. It leaves out a key whose value is null.
type jsonBuilder struct {
	text    string
	decoder *json.Decoder
	pos     Pos
	counted int // the bytes of text whose lines pos has
}

func parseJSON(file, text string) (*node, error) {
	// Checking first also bounds the nesting.
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		pos := Pos{File: file}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			pos.Line = 1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n")
		}
		return nil, pos.Errorf("this is not JSON: %v", err)
	}
	b := &jsonBuilder{text: text, decoder: json.NewDecoder(strings.NewReader(text)), pos: Pos{file, 1}}
	b.decoder.UseNumber()
	return b.value("the file")
}

func (b *jsonBuilder) value(key string) (*node, error) {
	token, err := b.decoder.Token()
	end := int(b.decoder.InputOffset())
	b.pos.Line, b.counted = b.pos.Line+strings.Count(b.text[b.counted:end], "\n"), end
	n := &node{key: key, pos: b.pos, scalar: token}
	switch token := token.(type) {
	case json.Number:
		if n.scalar, err = space.ValueOf([]byte(token)); err != nil {
			return nil, n.pos.Errorf("%s: the number is too large", key)
		}
	case json.Delim:
		n.scalar, n.kind = nil, listNode
		if token == '{' {
			n.kind = tableNode
		}
		return n, b.items(n)
	}
	return n, err
}

func (b *jsonBuilder) items(n *node) error {
	seen := map[string]bool{}
	for b.decoder.More() {
		key := n.key
		if n.kind == tableNode {
			token, _ := b.decoder.Token()
			key, _ = token.(string)
		}
		item, err := b.value(key)
		switch {
		case err != nil:
			return err
		case n.kind == listNode:
		case seen[key]:
			return item.pos.Errorf("%s is given twice", key)
		case item.kind == scalarNode && item.scalar == nil:
			continue
		}
		seen[key], n.items = true, append(n.items, item)
	}
	_, err := b.decoder.Token()
	return err
}
