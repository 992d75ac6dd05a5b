package outline

import (
	"slices"
	"strings"
)

// Qualified returns the name by which code outside every namespace finds the type or constant that code in scope calls name.
func (p *Program) Qualified(name, scope string) string {
	parts := strings.SplitAfter(scope, "::")
	for depth := len(parts) - 1; depth > 0; depth-- {
		enclosing := strings.Join(parts[:depth], "")
		if p.namespaces[enclosing].declares(name) {
			return enclosing + name
		}
	}
	return name
}

func (c Code) declares(name string) bool {
	for i := range c {
		isType := c.At(i-1) == "struct" || c.At(i-1) == "class" || c.At(i-1) == "enum"
		isAlias := IsName(c.At(i-1)) && c.At(i-1) != "namespace" && slices.Contains([]string{"=", ";"}, c.At(i+1))
		if c.At(i) == name && (isType || isAlias) {
			return true
		}
	}
	return false
}
