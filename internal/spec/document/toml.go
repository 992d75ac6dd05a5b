package document

import (
	"bytes"
	"errors"
	"sort"
	"strconv"
	"strings"

	"kerf/internal/spec"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlBuilder turns the parser's events into nodes.
type tomlBuilder struct {
	file     string
	text     []byte
	newlines []int
	err      error
}

// ParseTOML reads the text of a file.
func ParseTOML(file string, text []byte) (*Node, error) {
	// The decoder validates, but forgets lines and order; the parser keeps them.
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		return nil, syntaxError(file, text, err)
	}
	b := &tomlBuilder{file: file, text: text}
	for i, c := range text {
		if c == '\n' {
			b.newlines = append(b.newlines, i)
		}
	}
	root := &Node{Pos: spec.Pos{File: file, Line: 1}, Kind: Table}
	current := root
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		switch e := parser.Expression(); e.Kind {
		case unstable.KeyValue:
			b.assign(current, e)
		case unstable.Table:
			current, _ = b.descend(root, e.Key())
		case unstable.ArrayTable:
			list, pos := b.descend(root, e.Key())
			current = &Node{Key: list.Key, Pos: pos, Kind: Table}
			list.Kind, list.Items = List, append(list.Items, current)
		}
	}
	return root, b.err
}

func syntaxError(file string, text []byte, err error) error {
	pos := spec.Pos{File: file, Line: 1}
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		pos.Line, _ = at.Position()
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	lines := strings.Split(string(text), "\n")
	line := lines[min(pos.Line, len(lines))-1]
	key, value, _ := strings.Cut(line, "=")
	switch {
	case strings.Contains(message, "already") && strings.TrimSpace(line) == "[launch]":
		message += ": write [[launch]]"
	case strings.Contains(message, "already"):
	case strings.ContainsAny(line, "“”‘’"):
		message += ": use straight quotes"
	case strings.Contains(line, "\u00A0"):
		message += ": the line holds a no-break space"
	case strings.HasPrefix(strings.TrimSpace(line), "//"):
		message += ": a comment starts with #"
	case strings.Contains(key, ",") && value != "" && !strings.Contains(key, `"`):
		message += `: put names that go together in quotes, as "A, B"`
	case strings.Contains(value, `\`):
		message += ": write paths with /"
	case value != "" && !strings.ContainsAny(value, `"'`):
		message += ": put expressions and text in quotes"
	}
	return pos.Errorf("%s", message)
}

func (b *tomlBuilder) at(raw unstable.Range) spec.Pos {
	return spec.Pos{File: b.file, Line: 1 + sort.SearchInts(b.newlines, int(raw.Offset))}
}

// descend follows a dotted key, making tables on the way.
func (b *tomlBuilder) descend(n *Node, key unstable.Iterator) (_ *Node, pos spec.Pos) {
	for key.Next() {
		if n.Kind == List {
			n = n.Items[len(n.Items)-1]
		}
		name := string(key.Node().Data)
		pos = b.at(key.Node().Raw)
		if n.Get(name) == nil {
			n.Items = append(n.Items, &Node{Key: name, Pos: pos, Kind: Table})
		}
		n = n.Get(name)
	}
	return n, pos
}

func (b *tomlBuilder) assign(table *Node, pair *unstable.Node) {
	entry, _ := b.descend(table, pair.Key())
	b.fill(entry, pair.Value())
}

func (b *tomlBuilder) fill(n *Node, value *unstable.Node) {
	if value.Raw.Length > 0 {
		n.Pos = b.at(value.Raw)
	}
	n.Kind = Scalar
	switch text := string(value.Data); value.Kind {
	case unstable.String:
		n.Scalar = text
		// TOML drops the line break that follows three quotes.
		if raw := b.text[value.Raw.Offset:]; bytes.HasPrefix(raw, []byte("\"\"\"\n")) || bytes.HasPrefix(raw, []byte("'''\n")) {
			n.Pos.Line++
		}
	case unstable.Bool:
		n.Scalar = text == "true"
	case unstable.Integer:
		n.Scalar, _ = strconv.ParseInt(text, 0, 64)
	case unstable.Float:
		if strings.HasSuffix(text, "nan") {
			text = "nan"
		}
		n.Scalar, _ = strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	case unstable.Array:
		n.Kind = List
		for items := value.Children(); items.Next(); {
			item := &Node{Key: n.Key, Pos: n.Pos}
			b.fill(item, items.Node())
			n.Items = append(n.Items, item)
		}
	case unstable.InlineTable:
		n.Kind = Table
		for pairs := value.Children(); pairs.Next(); {
			b.assign(n, pairs.Node())
		}
	default:
		b.err = n.Pos.Errorf("%s: a spec has no use for a date or a time", n.Key)
	}
}
