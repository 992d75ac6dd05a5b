package source

import (
	"slices"

	"kerf/internal/base/lazy"
)

var macroDefault = lazy.Regexp(`(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(0|[1-9]\d{0,17})[ \t]*$`)

// NumericDefaults lists the macros that the source gives a decimal number unless they are defined, each with that number.
func (t *Tree) NumericDefaults() (list [][2]string) {
	_, bare := blank(t.Text)
	for _, m := range macroDefault().FindAllStringSubmatch(bare, -1) {
		if t.defaults[m[1]] && !t.OnlyAsksIfDefined(m[1]) && !slices.ContainsFunc(list, func(d [2]string) bool { return d[0] == m[1] }) {
			list = append(list, [2]string{m[1], m[2]})
		}
	}
	return list
}
