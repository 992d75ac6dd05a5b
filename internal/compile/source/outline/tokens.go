package outline

import (
	"slices"
	"strings"

	"kerf/internal/base/lazy"
)

// Token is a word, a number or an operator. Every string and character literal is `""`.
type Token struct {
	Text string
	// Macro names the macro that stood for this number, or is "".
	Macro string
	File  string
	Line  int
}

// Code is a run of tokens.
type Code []Token

// >> and >>> are left as single signs, since they may close templates.
var tokenPattern = lazy.Regexp(`\.?\d(?:[eEpP][-+]|[\w.'])*|[\w\x{80}-\x{10ffff}]+|""|<<<|<<=|\.\.\.|::|->|##|<<|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=|\S`)

func lex(line, file string, number int) (code Code) {
	for _, text := range tokenPattern().FindAllString(line, -1) {
		code = append(code, Token{Text: text, File: file, Line: number})
	}
	return code
}

// Lex splits text that has no comments or macros.
func Lex(text string) Code { return lex(text, "", 0) }

// IsName reports whether text is an identifier or a keyword.
func IsName(text string) bool {
	return text != "" && (text[0] == '_' || text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z' || text[0] >= 0x80)
}

func isNumber(text string) bool {
	digits := strings.TrimPrefix(text, ".")
	return digits != "" && digits[0] >= '0' && digits[0] <= '9'
}

// At returns the text of a token, or "" outside the code.
func (c Code) At(i int) string {
	if i < 0 || i >= len(c) {
		return ""
	}
	return c[i].Text
}

// Index finds the first run of tokens with these texts, or is -1.
func (c Code) Index(texts ...string) int {
	for i := range len(c) - len(texts) + 1 {
		if slices.EqualFunc(c[i:i+len(texts)], texts, func(t Token, text string) bool { return t.Text == text }) {
			return i
		}
	}
	return -1
}

// Has reports whether the code holds such a run.
func (c Code) Has(texts ...string) bool { return c.Index(texts...) >= 0 }

// String puts spaces only between words, and after commas.
func (c Code) String() string {
	var text strings.Builder
	isWord := func(text string) bool { return IsName(text) || isNumber(text) }
	for i, t := range c {
		if isWord(c.At(i-1)) && isWord(t.Text) || c.At(i-1) == "," {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

var nesting = map[string]int{"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

// Closer returns the index of the bracket that closes the one at open, or len(c).
func (c Code) Closer(open int) int {
	depth := 0
	for i := open; i < len(c); i++ {
		depth += nesting[c[i].Text]
		if depth <= 0 {
			return i
		}
	}
	return len(c)
}

// Opener returns the index of the bracket that the one at closer closes, or -1.
func (c Code) Opener(closer int) int {
	depth := 0
	for i := closer; i >= 0; i-- {
		depth += nesting[c[i].Text]
		if depth >= 0 {
			return i
		}
	}
	return -1
}

// Inside returns what the bracket at open encloses.
func (c Code) Inside(open int) Code {
	if open >= len(c) || nesting[c[open].Text] <= 0 {
		return nil
	}
	return c[open+1 : c.Closer(open)]
}

// AngleCloser returns the index of the > that ends the template arguments at open, or -1 if that < seems to compare.
func (c Code) AngleCloser(open int) int {
	if c.At(open) != "<" || !IsName(c.At(open-1)) {
		return -1
	}
	depth := 0
	for i := open; i < len(c); i++ {
		switch text := c[i].Text; {
		case text == "<":
			depth++
		case text == ">" && depth == 1:
			return i
		case text == ">":
			depth--
		case nesting[text] > 0:
			i = c.Closer(i)
		case nesting[text] < 0 || text == ";" || text == "?" || text == "&&" || text == "||":
			return -1
		}
	}
	return -1
}

// AngleOpener returns the index of the < that the > at closer closes, or -1.
func (c Code) AngleOpener(closer int) int {
	depth := 0
	for i := closer; i >= 0; i-- {
		switch text := c[i].Text; {
		case text == ">":
			depth++
		case text == "<" && depth == 1:
			return i
		case text == "<":
			depth--
		case text == ")" || text == "]":
			i = c.Opener(i)
		case nesting[text] != 0 || text == ";":
			return -1
		}
	}
	return -1
}

// Until returns the code before the first comma, semicolon or closing bracket at its own level.
func (c Code) Until() Code {
	for i := 0; i < len(c); i++ {
		switch text := c[i].Text; {
		case text == "," || text == ";" || nesting[text] < 0:
			return c[:i]
		case nesting[text] > 0:
			i = c.Closer(i)
		case text == "<":
			i = max(i, c.AngleCloser(i))
		}
	}
	return c
}

// Split parts a list at its commas.
func (c Code) Split() (items []Code) {
	for len(c) > 0 {
		item := c.Until()
		items, c = append(items, item), c[min(len(item)+1, len(c)):]
	}
	return items
}
