package cpp

import (
	"strconv"
	"strings"
)

// Token is a word, a literal or an operator.
type Token struct {
	Text string
	// First and Last index the Pieces that the token came from. For a macro's expansion they span the whole call.
	First, Last int

	line, column int
	spaced       bool      // white space precedes it
	hidden       *macroSet // the macros that may not expand it again
}

// IsName reports whether the token is an identifier or a keyword.
func (t Token) IsName() bool {
	return t.Text != "" && isWordByte(t.Text[0]) && !isDigit(t.Text[0]) && isWordByte(t.Text[len(t.Text)-1]) && !strings.ContainsAny(t.Text, `"'`)
}

// IsLiteral reports whether the token is a number, a string or a character.
func (t Token) IsLiteral() bool {
	return t.Text != "" && isDigit(t.Text[0]) || len(t.Text) > 1 && t.Text[0] == '.' && isDigit(t.Text[1]) || strings.ContainsAny(t.Text, `"'`)
}

// IsOwnExpansion reports whether the token names a macro that it came from, and so would expand again if it were written out.
func (t Token) IsOwnExpansion() bool { return t.hidden.has(t.Text) }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80
}

// line is a logical line that has tokens.
type line struct {
	path   string // as #line may have renamed it
	tokens []Token
}

// directive returns "if" for an #if, "#" for a lone #, and "" for code.
func (l line) directive() string {
	if l.tokens[0].Text != "#" {
		return ""
	}
	return l.tokens[min(1, len(l.tokens)-1)].Text
}

func (l line) operands() []Token { return l.tokens[min(2, len(l.tokens)):] }

// lex splits a file into lines, without its comments. It applies #line, and leaves that out too.
func lex(path, text string) (lines []line) {
	text, joints := joinLines(text)
	var tokens []Token
	number, lineStart, spaced := 1, 0, false
	for at := 0; at <= len(text); {
		for len(joints) > 0 && joints[0] <= at {
			number, lineStart, joints = number+1, max(lineStart, joints[0]), joints[1:]
		}
		if at == len(text) || text[at] == '\n' {
			at, number, lineStart, spaced = at+1, number+1, at+1, true
			if l := (line{path, tokens}); len(tokens) > 0 && !l.renumbers(&path, &number) {
				lines = append(lines, l)
			}
			tokens = nil
			continue
		}
		length, isToken := measure(text[at:])
		word := text[at : at+length]
		if isToken {
			tokens = append(tokens, Token{Text: word, line: number, column: at - lineStart, spaced: spaced})
		}
		if breaks := strings.Count(word, "\n"); breaks > 0 {
			number, lineStart = number+breaks, at+strings.LastIndexByte(word, '\n')+1
		}
		at, spaced = at+length, !isToken
	}
	return lines
}

// renumbers applies a #line, and reports whether l is one.
func (l line) renumbers(path *string, number *int) bool {
	if l.directive() != "line" || len(l.operands()) == 0 {
		return false
	}
	n, err := strconv.Atoi(l.operands()[0].Text)
	if err != nil {
		return false
	}
	*number = n
	if name, err := strconv.Unquote(l.tokens[len(l.tokens)-1].Text); err == nil {
		*path = name
	}
	return true
}

// joinLines removes each backslash that ends a line, with the line break, and returns where they were.
func joinLines(text string) (joined string, joints []int) {
	var b strings.Builder
	for l := range strings.Lines(text) {
		if head, continues := strings.CutSuffix(strings.TrimRight(l, " \t\n"), `\`); continues {
			b.WriteString(head)
			joints = append(joints, b.Len())
		} else {
			b.WriteString(l)
		}
	}
	return b.String(), joints
}

// operators has the longer ones first.
var operators = strings.Fields("<<< <<= >>= <=> ... ->* ## :: -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= .*")

// measure returns the length of the token, comment or white space that text starts with.
func measure(text string) (length int, isToken bool) {
	switch c := text[0]; {
	case c <= ' ':
		return 1, false
	case strings.HasPrefix(text, "//"):
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment), false
	case strings.HasPrefix(text, "/*"):
		return through(text, 2, "*/"), false
	case c == '"' || c == '\'':
		return quotedEnd(text, 0), true
	case isDigit(c) || c == '.' && len(text) > 1 && isDigit(text[1]):
		return numberEnd(text), true
	case isWordByte(c):
		return wordEnd(text), true
	}
	for _, operator := range operators {
		if operator[0] == text[0] && strings.HasPrefix(text, operator) {
			return len(operator), true
		}
	}
	return 1, true
}

func through(text string, from int, closing string) int {
	if at := strings.Index(text[from:], closing); at >= 0 {
		return from + at + len(closing)
	}
	return len(text)
}

// quotedEnd ends an unclosed literal with its line.
func quotedEnd(text string, open int) int {
	for i := open + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '\n':
			return i
		case text[open]:
			return i + 1
		}
	}
	return len(text)
}

func numberEnd(text string) (i int) {
	for i = 1; i < len(text); i++ {
		c := text[i]
		isSign := (c == '+' || c == '-') && (text[i-1]|0x20 == 'e' || text[i-1]|0x20 == 'p')
		isSeparator := c == '\'' && i+1 < len(text) && isWordByte(text[i+1])
		if !isWordByte(c) && c != '.' && !isSign && !isSeparator {
			break
		}
	}
	return i
}

// wordEnd also takes the literal that a prefix such as L or R starts.
func wordEnd(text string) (i int) {
	for i < len(text) && isWordByte(text[i]) {
		i++
	}
	if i == len(text) || text[i] != '"' && text[i] != '\'' {
		return i
	}
	switch text[:i] {
	case "L", "u", "U", "u8":
		return quotedEnd(text, i)
	case "R", "LR", "uR", "UR", "u8R":
		if delimiter, _, found := strings.Cut(text[i+1:], "("); found && text[i] == '"' {
			return through(text, i, ")"+delimiter+`"`)
		}
	}
	return i
}

// spell writes tokens on one line, with a space wherever they had any.
func spell(tokens []Token) string {
	var b strings.Builder
	for i, t := range tokens {
		if i > 0 && t.spaced {
			b.WriteByte(' ')
		}
		b.WriteString(t.Text)
	}
	return b.String()
}

// Split returns the tokens of a piece of code that has no directives.
func Split(code string) (tokens []Token) {
	for _, l := range lex("", code) {
		tokens = append(tokens, l.tokens...)
	}
	return tokens
}
