package spec

import (
	"bytes"
	"errors"
	"slices"
	"sort"
	"strconv"
	"strings"

	"kerf/internal/spec/expr"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// node is a TOML value that remembers its line and the order of its keys.
type node struct {
	key    string
	pos    Pos
	kind   nodeKind
	scalar expr.Value
	items  []*node // a list's items, or a table's entries
}

type nodeKind int

const (
	scalarNode nodeKind = iota
	listNode
	tableNode
)

// get returns a table's entry. It returns nil if there is none, or no table.
func (n *node) get(key string) *node {
	if n != nil && n.kind == tableNode {
		if i := slices.IndexFunc(n.items, func(entry *node) bool { return entry.key == key }); i >= 0 {
			return n.items[i]
		}
	}
	return nil
}

func (n *node) describe() string {
	switch n.kind {
	case listNode:
		return "a list"
	case tableNode:
		return "a table"
	}
	return expr.Describe(n.scalar)
}

// canonical spells the value without comments or layout.
func (n *node) canonical() string {
	if n.kind == scalarNode {
		return expr.Repr(n.scalar)
	}
	parts := make([]string, len(n.items))
	for i, item := range n.items {
		parts[i] = item.key + "=" + item.canonical()
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// tomlBuilder turns the parser's events into nodes.
type tomlBuilder struct {
	file     string
	text     []byte
	newlines []int
	err      error
}

func parseTOML(file string, text []byte) (*node, error) {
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
	root := &node{pos: Pos{file, 1}, kind: tableNode}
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
			current = &node{key: list.key, pos: pos, kind: tableNode}
			list.kind, list.items = listNode, append(list.items, current)
		}
	}
	return root, b.err
}

func syntaxError(file string, text []byte, err error) error {
	pos := Pos{file, 1}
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

func (b *tomlBuilder) at(raw unstable.Range) Pos {
	return Pos{b.file, 1 + sort.SearchInts(b.newlines, int(raw.Offset))}
}

// descend follows a dotted key, making tables on the way.
func (b *tomlBuilder) descend(n *node, key unstable.Iterator) (_ *node, pos Pos) {
	for key.Next() {
		if n.kind == listNode {
			n = n.items[len(n.items)-1]
		}
		name := string(key.Node().Data)
		pos = b.at(key.Node().Raw)
		if n.get(name) == nil {
			n.items = append(n.items, &node{key: name, pos: pos, kind: tableNode})
		}
		n = n.get(name)
	}
	return n, pos
}

func (b *tomlBuilder) assign(table *node, pair *unstable.Node) {
	entry, _ := b.descend(table, pair.Key())
	b.fill(entry, pair.Value())
}

func (b *tomlBuilder) fill(n *node, value *unstable.Node) {
	if value.Raw.Length > 0 {
		n.pos = b.at(value.Raw)
	}
	n.kind = scalarNode
	switch text := string(value.Data); value.Kind {
	case unstable.String:
		n.scalar = text
		// TOML drops the line break that follows three quotes.
		if raw := b.text[value.Raw.Offset:]; bytes.HasPrefix(raw, []byte("\"\"\"\n")) || bytes.HasPrefix(raw, []byte("'''\n")) {
			n.pos.Line++
		}
	case unstable.Bool:
		n.scalar = text == "true"
	case unstable.Integer:
		n.scalar, _ = strconv.ParseInt(text, 0, 64)
	case unstable.Float:
		if strings.HasSuffix(text, "nan") {
			text = "nan"
		}
		n.scalar, _ = strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	case unstable.Array:
		n.kind = listNode
		for items := value.Children(); items.Next(); {
			item := &node{key: n.key, pos: n.pos}
			b.fill(item, items.Node())
			n.items = append(n.items, item)
		}
	case unstable.InlineTable:
		n.kind = tableNode
		for pairs := value.Children(); pairs.Next(); {
			b.assign(n, pairs.Node())
		}
	default:
		b.err = n.pos.Errorf("%s: a spec has no use for a date or a time", n.key)
	}
}
