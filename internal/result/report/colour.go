package report

import (
	"regexp"
	"unicode/utf8"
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

var colourCode = regexp.MustCompile("\x1b\\[\\d*m")

// width is how many columns text takes.
func width(text string) int { return utf8.RuneCountInString(colourCode.ReplaceAllString(text, "")) }
