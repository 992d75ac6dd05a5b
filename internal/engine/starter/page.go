package starter

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"kerf/internal/base/lazy"
)

// page is a spec's text as it is being written. The comments of each table line up.
type page struct {
	strings.Builder
	table [][2]string
}

func (p *page) line(comment, format string, args ...any) {
	p.table = append(p.table, [2]string{fmt.Sprintf(format, args...), comment})
}

func (p *page) end() {
	width := 0
	for _, line := range p.table {
		if line[1] != "" {
			width = max(width, utf8.RuneCountInString(line[0]))
		}
	}
	for _, line := range p.table {
		if line[1] != "" {
			line[0] = fmt.Sprintf("%-*s  # %s", width, line[0], line[1])
		}
		p.WriteString(line[0] + "\n")
	}
	p.WriteString("\n")
	p.table = nil
}

var plainValue = lazy.Regexp(`^(-?(0|[1-9]\d{0,17})(\.\d+)?(e[-+]?\d+)?|true|false)$`)

// value spells an expression for TOML, and several as a list.
func value(expressions ...string) string {
	items := make([]string, len(expressions))
	for i, e := range expressions {
		items[i] = e
		if !plainValue().MatchString(e) {
			items[i] = quote(e)
		}
	}
	if len(items) == 1 {
		return items[0]
	}
	return list(items)
}

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// quote makes a TOML string, which lacks some of Go's escapes.
func quote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

// literal keeps a brace from opening an expression.
func literal(text string) string { return strings.ReplaceAll(text, "{", "{'{'}") }

// oneLine keeps text inside a comment.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f {
			return ' '
		}
		return r
	}, text)
}
