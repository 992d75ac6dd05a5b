// Package document reads TOML and JSON into one tree that remembers lines, and takes a spec's kinds of value out of it.
// The readers of the input formats share it.
package document

import (
	"slices"
	"strings"

	"kerf/internal/spec"
	"kerf/internal/spec/expr"
)

// Node is a value that remembers its line and the order of its keys.
type Node struct {
	Key    string
	Pos    spec.Pos
	Kind   Kind
	Scalar expr.Value
	Items  []*Node // a list's items, or a table's entries
}

// Kind says what a Node holds.
type Kind int

// The kinds of Node.
const (
	Scalar Kind = iota
	List
	Table
)

// Get returns a table's entry. It returns nil if there is none, or no table.
func (n *Node) Get(key string) *Node {
	if n != nil && n.Kind == Table {
		if i := slices.IndexFunc(n.Items, func(entry *Node) bool { return entry.Key == key }); i >= 0 {
			return n.Items[i]
		}
	}
	return nil
}

// Describe names the value for an error message.
func (n *Node) Describe() string {
	switch n.Kind {
	case List:
		return "a list"
	case Table:
		return "a table"
	}
	return expr.Describe(n.Scalar)
}

// Canonical returns the value as text, without comments or layout.
func (n *Node) Canonical() string {
	if n.Kind == Scalar {
		return expr.Repr(n.Scalar)
	}
	parts := make([]string, len(n.Items))
	for i, item := range n.Items {
		parts[i] = item.Key + "=" + item.Canonical()
	}
	return "{" + strings.Join(parts, ",") + "}"
}
