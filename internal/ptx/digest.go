package ptx

import (
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"kerf/internal/base/lazy"
)

// Definitions is the tokens of a module's functions and variables, by name.
// It needs no grammar beyond brackets, so it takes PTX that Parse refuses.
type Definitions struct {
	target    string
	tokens    map[string][]string
	functions map[string]bool // those that have a body
}

// ReadDefinitions reads a module's Definitions. It returns nil for text that is not PTX.
func ReadDefinitions(text []byte) (d *Definitions) {
	defer func() {
		if failure := recover(); failure != nil {
			_ = failure.(*Error)
			d = nil
		}
	}()
	d = &Definitions{tokens: map[string][]string{}, functions: map[string]bool{}}
	l := &lexer{text: strings.TrimRight(string(text), "\x00"), line: 1}
	l.next()
	for l.token.kind != endOfText {
		switch l.token.text {
		case ".version", ".target", ".address_size":
			d.target += l.restOfLine()
		case ".file":
			l.restOfLine()
		case ".section":
			l.skipThrough("}")
		default:
			d.read(l)
		}
	}
	return d
}

func (l *lexer) restOfLine() (text string) {
	for line := l.token.line; l.token.kind != endOfText && l.token.line == line; {
		text += l.next().text + " "
	}
	return text
}

// read takes one declaration or definition, without its line information.
func (d *Definitions) read(l *lexer) {
	var tokens []string
	name, depth, isFunction := "", 0, false
	for l.token.kind != endOfText {
		if l.token.text == ".loc" {
			l.restOfLine()
			continue
		}
		t := l.next()
		tokens = append(tokens, t.text)
		switch {
		case t.text == "(" || t.text == "{":
			depth++
		case t.text == ")" || t.text == "}":
			depth--
		case depth > 0:
		case t.text == ".entry" || t.text == ".func":
			isFunction = true
		case t.kind == word && name == "":
			name = t.text
		}
		if depth == 0 && isFunction && t.text == "}" {
			d.functions[name] = true
			break
		} else if depth == 0 && t.text == ";" {
			break
		}
	}
	d.tokens[name] = append(d.tokens[name], tokens...)
}

// numbered matches the names that the compiler numbers across the whole module.
var numbered = lazy.Regexp(`^(\$L__|\$str|__local_depot|__unnamed_|prototype_)`)

// Digest hashes a kernel, with every function and variable that it can reach, and nothing else in the module.
// It is "" if there is no such kernel.
func (d *Definitions) Digest(kernel string) string {
	if d == nil || !d.functions[kernel] {
		return ""
	}
	hash := sha256.New()
	io.WriteString(hash, d.target)
	// A name that depends on the rest of the module is replaced by the order in which it first appears.
	aliases := map[string]string{kernel: "#0"}
	reached := []string{kernel}
	for i := 0; i < len(reached); i++ {
		for _, text := range d.tokens[reached[i]] {
			if _, known := aliases[text]; !known {
				aliases[text] = text
				if d.functions[text] || strings.HasPrefix(text, reached[i]+"_param_") || numbered().MatchString(text) {
					aliases[text] = fmt.Sprint("#", len(aliases))
				}
				if d.tokens[text] != nil {
					reached = append(reached, text)
				}
			}
			io.WriteString(hash, aliases[text]+" ")
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
