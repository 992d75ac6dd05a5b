package cpp

import (
	"slices"
	"strings"
)

// macro is what is known of a name.
type macro struct {
	defined    bool
	isFunction bool
	variadic   bool
	params     []string
	body       []Token
	doubt      string // why nvcc may see another definition, or none
}

// parseMacro reads what follows #define.
func parseMacro(tokens []Token) (name string, m *macro) {
	m = &macro{defined: true, body: tokens[1:]}
	if len(m.body) == 0 || m.body[0].Text != "(" || m.body[0].spaced {
		return tokens[0].Text, m
	}
	m.isFunction = true
	end := max(slices.IndexFunc(m.body, func(t Token) bool { return t.Text == ")" }), 0)
	for i, t := range m.body[:end] {
		m.variadic = t.Text == "..."
		if t.IsName() {
			m.params = append(m.params, t.Text)
		} else if m.variadic && !m.body[i-1].IsName() {
			m.params = append(m.params, "__VA_ARGS__")
		}
	}
	m.body = m.body[end+1:]
	return tokens[0].Text, m
}

// macroSet is an immutable set of names. Nil is empty.
type macroSet struct {
	name string
	rest *macroSet
}

func (s *macroSet) has(name string) bool {
	for ; s != nil; s = s.rest {
		if s.name == name {
			return true
		}
	}
	return false
}

func (s *macroSet) union(other *macroSet) *macroSet {
	for ; other != nil && s != other; other = other.rest {
		if s == nil {
			return other
		} else if !s.has(other.name) {
			s = &macroSet{other.name, s}
		}
	}
	return s
}

func (s *macroSet) intersection(other *macroSet) (both *macroSet) {
	for ; s != nil; s = s.rest {
		if other.has(s.name) {
			both = &macroSet{s.name, both}
		}
	}
	return both
}

// expander expands the macros in a stream of tokens.
type expander struct {
	*preprocessor
	pending []Token              // last first
	read    func() (Token, bool) // gives the tokens after those
	// doubted is called for each token that names a macro in doubt.
	doubted func(t Token, doubt string)
}

func (e *expander) push(tokens ...Token) {
	for _, t := range slices.Backward(tokens) {
		e.pending = append(e.pending, t)
	}
}

func (e *expander) nextRaw() (Token, bool) {
	last := len(e.pending) - 1
	if last < 0 {
		return e.read()
	}
	t := e.pending[last]
	e.pending = e.pending[:last]
	return t, true
}

// next returns the next token that does not expand.
func (e *expander) next() (Token, bool) {
	for e.err == nil {
		t, ok := e.nextRaw()
		m := e.macros[t.Text]
		if m != nil && m.doubt != "" {
			e.doubted(t, m.doubt)
		}
		if m == nil || !m.defined || t.hidden.has(t.Text) {
			return t, ok
		}
		end := t
		var args [][]Token
		if m.isFunction {
			if args, end, ok = e.arguments(m); !ok {
				return t, true
			}
		}
		hidden := &macroSet{t.Text, t.hidden.intersection(end.hidden)}
		expansion := e.substitute(m, m.body, args)
		for i := range expansion {
			x := &expansion[i]
			x.First, x.Last, x.hidden = t.First, end.Last, x.hidden.union(hidden)
			x.spaced = x.spaced && i > 0 || t.spaced && i == 0
		}
		e.spend(len(expansion) + 1)
		e.push(expansion...)
	}
	return Token{}, false
}

// arguments reads the brackets after a macro's name, if they follow.
func (e *expander) arguments(m *macro) (args [][]Token, end Token, isCall bool) {
	open, ok := e.nextRaw()
	if open.Text != "(" {
		if ok {
			e.push(open)
		}
		return nil, end, false
	}
	args = [][]Token{nil}
	for depth := 0; ; {
		t, ok := e.nextRaw()
		switch {
		case !ok:
			e.fail("a macro's arguments are never closed")
			return nil, end, false
		case t.Text == ")" && depth == 0:
			return append(args, make([][]Token, max(len(m.params)-len(args), 0))...), t, true
		case t.Text == "," && depth == 0 && !(m.variadic && len(args) == len(m.params)):
			args = append(args, nil)
			continue
		case t.Text == "(":
			depth++
		case t.Text == ")":
			depth--
		}
		args[len(args)-1] = append(args[len(args)-1], t)
	}
}

// maxNesting bounds the depth of macro calls in arguments, and of includes.
const maxNesting = 200

// expandAll expands tokens that nothing follows.
func (e *expander) expandAll(tokens []Token) (expanded []Token) {
	e.nesting++
	defer func() { e.nesting-- }()
	if e.nesting > maxNesting {
		e.fail("its macros are nested too deeply")
	}
	inner := &expander{preprocessor: e.preprocessor, doubted: e.doubted, read: func() (Token, bool) { return Token{}, false }}
	inner.push(tokens...)
	for t, ok := inner.next(); ok; t, ok = inner.next() {
		expanded = append(expanded, t)
	}
	return expanded
}

// substitute puts arguments into a macro's body, and applies # and ##.
func (e *expander) substitute(m *macro, body []Token, args [][]Token) (out []Token) {
	text := func(i int) string {
		if i < 0 || i >= len(body) {
			return ""
		}
		return body[i].Text
	}
	leftIsEmpty := false
	for i := 0; i < len(body); i++ {
		start, part := i, body[i:i+1]
		pasted := text(i-1) == "##"
		switch param := slices.Index(m.params, text(i)); {
		case text(i) == "##":
			continue
		case text(i) == "#" && slices.Contains(m.params, text(i+1)):
			i++
			part = []Token{{Text: `"` + escaper.Replace(spell(args[slices.Index(m.params, text(i))])) + `"`}}
		case text(i) == "__VA_OPT__" && m.variadic && text(i+1) == "(":
			i, part = closingBracket(body, i+1), nil
			if len(e.expandAll(args[len(args)-1])) > 0 {
				part = e.substitute(m, body[start+2:max(i, start+2)], args)
			}
		case pasted && m.variadic && param == len(m.params)-1 && text(i-2) == ",":
			// In GNU's `, ## __VA_ARGS__`, the comma goes if there are no arguments.
			part, pasted = args[param], false
			if len(part) == 0 {
				out = out[:len(out)-1]
			}
		case param >= 0 && (pasted || text(i+1) == "##"):
			part = args[param]
		case param >= 0:
			part = e.expandAll(args[param])
		}
		isEmpty := len(part) == 0 && (!pasted || leftIsEmpty)
		if pasted && !leftIsEmpty && len(part) > 0 && len(out) > 0 {
			left := &out[len(out)-1]
			left.Text, left.hidden, part = left.Text+part[0].Text, nil, part[1:]
			e.spend(len(left.Text))
		} else if len(part) > 0 {
			out, part = append(out, part[0]), part[1:]
			out[len(out)-1].spaced = body[start].spaced
		}
		out, leftIsEmpty = append(out, part...), isEmpty
	}
	return out
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// closingBracket returns the index of the ) for the ( at open, or else of the last token.
func closingBracket(tokens []Token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		if tokens[i].Text == "(" {
			depth++
		} else if tokens[i].Text == ")" {
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return len(tokens) - 1
}
