package report

import (
	"unicode"

	"kerf/internal/base/lazy"

	unicodewidth "golang.org/x/text/width"
)

// colour is a terminal's code for one.
type colour string

const (
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

func (t Text) paint(c colour, text string) string {
	if !t.Colour || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[m"
}

var colourCode = lazy.Regexp("\x1b\\[\\d*m")

// width is how many columns text takes. An accent takes none, and a Chinese, Japanese or Korean letter two.
func width(text string) (columns int) {
	for _, r := range colourCode().ReplaceAllString(text, "") {
		switch kind := unicodewidth.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == unicodewidth.EastAsianWide || kind == unicodewidth.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
