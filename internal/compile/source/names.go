package source

import (
	"strings"

	"kerf/internal/base/lazy"
)

var (
	anyHeaderName = lazy.Regexp(`"([^"\s]+)"|<([^>\s]+)>`)
	asksByMacro   = lazy.Regexp(`__has_include(_next)?\s*\(\s*\w`)
	asksByName    = lazy.Regexp(`__has_include(?:_next)?\s*\(\s*(?:"([^"]+)"|<([^>]+)>)`)
)

// Names lists the headers that one file includes or asks about, under any condition.
type Names struct {
	Quoted, Angled []string
	// InMacros lists what looks like a header's name in a #define.
	InMacros []string
	// MacroIncludes is set if an #include takes a macro, and MacroAsks if a __has_include does.
	MacroIncludes, MacroAsks bool
}

// HeaderNames reads a file's directives.
func HeaderNames(text string) (n Names) {
	withStrings, _ := blank(text)
	for line := range strings.Lines(withStrings) {
		if !strings.Contains(line, "#") {
			continue
		}
		match := directive().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		found := asksByName().FindAllStringSubmatch(line, -1)
		n.MacroAsks = n.MacroAsks || asksByMacro().MatchString(line)
		switch match[1] {
		case "define":
			n.InMacros = append(n.InMacros, HeaderNamesIn(match[2])...)
		case "include", "include_next", "import":
			found = headerName().FindAllStringSubmatch(match[2], 1)
			n.MacroIncludes = n.MacroIncludes || found == nil
		}
		for _, m := range found {
			if m[1] != "" {
				n.Quoted = append(n.Quoted, m[1])
			} else {
				n.Angled = append(n.Angled, m[2])
			}
		}
	}
	return n
}

// HeaderNamesIn lists what looks like a header's name in a macro's definition.
func HeaderNamesIn(definition string) (names []string) {
	for _, m := range anyHeaderName().FindAllStringSubmatch(definition, -1) {
		names = append(names, m[1]+m[2])
	}
	return names
}
