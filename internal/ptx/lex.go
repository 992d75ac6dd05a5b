package ptx

import (
	"fmt"
	"strings"
)

type tokenKind int

const (
	endOfText tokenKind = iota
	word                // a name or an opcode, with any dotted suffixes
	directive           // ".reg"
	number
	quoted
	punctuation
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) String() string {
	if t.kind == endOfText {
		return "the end of the file"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// lexer holds one token of lookahead. It reports a mistake by panicking with
// an *Error, which Parse recovers.
type lexer struct {
	text           string
	position, line int
	token          token
	ended          int // the offset after the token before
}

func (l *lexer) failf(format string, args ...any) {
	panic(&Error{l.token.line, fmt.Sprintf(format, args...)})
}

// next returns the current token and reads the one after it.
func (l *lexer) next() token {
	current := l.token
	l.ended = l.position
	l.skipSpace()
	start := l.position
	l.token = token{line: l.line}
	if start == len(l.text) {
		return current
	}
	l.position++
	switch c := l.text[start]; {
	case isDigit(c) || c == '.' && isDigit(l.peek(0)):
		l.token.kind = number
		l.scanNumber(start)
	case c == '.' && isNamePart(l.peek(0)):
		l.token.kind = directive
		l.scanName(false)
	case isNamePart(c) || c == '%' && isNamePart(l.peek(0)):
		l.token.kind = word
		l.scanName(true)
	case c == '"':
		l.token.kind = quoted
		l.scanString()
	case c > ' ' && c <= '~':
		l.token.kind = punctuation
	default:
		l.failf("unexpected byte %#02x", c)
	}
	l.token.text = l.text[start:l.position]
	return current
}

func (l *lexer) peek(ahead int) byte {
	if l.position+ahead < len(l.text) {
		return l.text[l.position+ahead]
	}
	return 0
}

func (l *lexer) skipSpace() {
	for {
		switch c := l.peek(0); {
		case c == '\n':
			l.line++
			l.position++
		case c == ' ' || c == '\t' || c == '\r':
			l.position++
		case c == '/' && l.peek(1) == '/':
			comment, _, _ := strings.Cut(l.text[l.position:], "\n")
			l.position += len(comment)
		case c == '/' && l.peek(1) == '*':
			comment, _, closed := strings.Cut(l.text[l.position+2:], "*/")
			if !closed {
				panic(&Error{l.line, "the comment never ends"})
			}
			l.line += strings.Count(comment, "\n")
			l.position += len(comment) + 4
		default:
			return
		}
	}
}

func (l *lexer) scanName(dotted bool) {
	for {
		switch c := l.peek(0); {
		case isNamePart(c), dotted && c == '.' && isNamePart(l.peek(1)):
			l.position++
		case c == ':' && l.peek(1) == ':':
			l.position += 2
		default:
			return
		}
	}
}

func (l *lexer) scanNumber(start int) {
	for {
		c, last := l.peek(0), l.text[l.position-1]
		exponentSign := (c == '-' || c == '+') && last|0x20 == 'e' && !hasBasePrefix(l.text[start:])
		if !isNamePart(c) && c != '.' && !exponentSign {
			return
		}
		l.position++
	}
}

func (l *lexer) scanString() {
	for l.peek(0) != '"' {
		if l.peek(0) == '\\' && l.peek(1) != '\n' {
			l.position++
		}
		if c := l.peek(0); c == 0 || c == '\n' {
			l.failf("the string never ends")
		}
		l.position++
	}
	l.position++
}

// start is the offset of the current token.
func (l *lexer) start() int { return l.position - len(l.token.text) }

// accept consumes the current token if it is text.
func (l *lexer) accept(text string) bool {
	if l.token.text != text {
		return false
	}
	l.next()
	return true
}

func (l *lexer) expect(text string) {
	if !l.accept(text) {
		l.failf("expected %q, found %v", text, l.token)
	}
}

func (l *lexer) take(kind tokenKind, what string) string {
	if l.token.kind != kind {
		l.failf("expected %s, found %v", what, l.token)
	}
	return l.next().text
}

// skipThrough drops tokens up to and including text.
func (l *lexer) skipThrough(text string) {
	for l.token.kind != endOfText && l.token.text != text {
		l.next()
	}
	l.expect(text)
}

// list calls item for each element of a comma-separated list that ends with closer.
func (l *lexer) list(closer string, item func()) {
	if l.accept(closer) {
		return
	}
	for item(); l.accept(","); {
		item()
	}
	l.expect(closer)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNamePart(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$'
}

func hasBasePrefix(text string) bool {
	return len(text) > 1 && text[0] == '0' && strings.IndexByte("xfdb", text[1]|0x20) >= 0
}
