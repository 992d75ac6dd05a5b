package expr

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"kerf/internal/base/lazy"
)

type tokenKind int

const (
	end     tokenKind = iota
	symbol            // an operator or a keyword
	name              // with its dots
	literal           // a number, a string, True, False or None
)

type token struct {
	kind  tokenKind
	text  string
	value Value
}

var (
	namePattern   = lazy.Regexp(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*`)
	numberPattern = lazy.Regexp(`^(0[xXoObB]\w*|(\d[\d_]*\.?[\d_]*|\.\d[\d_]*)([eE][-+]?\d[\d_]*)?\w*)`)
	stringPattern = lazy.Regexp(`^('([^'\\]|\\.)*'|"([^"\\]|\\.)*")`)
	symbolPattern = lazy.Regexp(`^(\*\*|//|<<|>>|<=|>=|==|!=|&&|\|\||[-+*/%&|^~<>()\[\],!?=])`)

	keywords = map[string]bool{"and": true, "or": true, "not": true, "if": true, "else": true, "for": true, "in": true}
	// TOML's spellings of the truth values work too.
	constants = map[string]Value{"True": true, "False": false, "None": nil, "true": true, "false": false}

	fromC = map[string]string{"&&": "`and`", "||": "`or`", "!": "`not`", "?": "`a if condition else b`", "=": "`==`"}

	unescape = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\t`, "\t")
)

// IsName reports whether s can name a value in an expression.
func IsName(s string) bool {
	_, constant := constants[s]
	return s != "" && namePattern().FindString(s) == s && !strings.Contains(s, ".") && !keywords[s] && !constant
}

func lex(source string) ([]token, error) {
	var tokens []token
	for {
		source = strings.TrimLeftFunc(source, unicode.IsSpace)
		if source == "" {
			return append(tokens, token{}), nil
		}
		t, err := firstToken(source)
		if err != nil {
			return nil, err
		}
		tokens, source = append(tokens, t), source[len(t.text):]
	}
}

func firstToken(source string) (token, error) {
	if text := namePattern().FindString(source); text != "" {
		if value, ok := constants[text]; ok {
			return token{literal, text, value}, nil
		}
		if keywords[text] {
			return token{kind: symbol, text: text}, nil
		}
		return token{kind: name, text: text}, nil
	}
	if text := numberPattern().FindString(source); text != "" {
		value, err := parseNumber(text)
		return token{literal, text, value}, err
	}
	if text := stringPattern().FindString(source); text != "" {
		return token{literal, text, unescape.Replace(text[1 : len(text)-1])}, nil
	}
	if text := symbolPattern().FindString(source); text != "" {
		if python, ok := fromC[text]; ok {
			return token{}, fmt.Errorf("expressions are Python's: write %s, not `%s`", python, text)
		}
		return token{kind: symbol, text: text}, nil
	}
	r, _ := utf8.DecodeRuneInString(source)
	if r == '\'' || r == '"' {
		return token{}, errors.New("a string is not closed")
	}
	return token{}, fmt.Errorf("unexpected %q", r)
}

func parseNumber(text string) (Value, error) {
	if len(text) > maxIntBits+2 {
		return nil, errHugeInt
	}
	digits := strings.ReplaceAll(text, "_", "")
	if len(digits) > 1 && digits[0] == '0' && strings.Trim(digits, "0123456789") == "" && strings.Trim(digits, "0") != "" {
		return nil, fmt.Errorf("%s starts with a zero: drop it, or write 0o for octal", text)
	}
	if n, ok := new(big.Int).SetString(text, 0); ok {
		return FromBig(n)
	}
	x, err := strconv.ParseFloat(text, 64)
	if err == nil && !strings.ContainsAny(text, "xX") || errors.Is(err, strconv.ErrRange) {
		return x, nil
	}
	if bare := strings.TrimRight(text, "fFuUlL"); bare != text {
		return nil, fmt.Errorf("%s is not a number here: write %s", text, bare)
	}
	return nil, fmt.Errorf("%s is not a number", text)
}
