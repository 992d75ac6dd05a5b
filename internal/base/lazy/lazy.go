// Package lazy defers work that would otherwise delay the start of every command.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression when it is first needed.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
