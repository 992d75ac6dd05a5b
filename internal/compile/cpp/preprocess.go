// Package cpp preprocesses the user's own files as nvcc would for the device, without opening any library's headers.
// So it cannot be sure of every #if. It then takes the likely branch, and records a doubt on all that depends on the choice.
package cpp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// File is one of the user's files.
type File struct {
	Path string // absolute, as the compiler would spell it
	ID   string // equal for all paths to the file
	Text string
}

// Include is the operand of an #include.
type Include struct {
	Name   string
	Quoted bool
	From   string // the path of the file that has it
}

// Environment is everything outside the files.
type Environment interface {
	// Open returns one of the user's headers. For any other it returns nil, and the #define lines that it is known to have.
	Open(Include) (file *File, macros string, err error)
	// Has answers __has_include.
	Has(Include) (found, sure bool)
	// Guess says why a macro that no file has defined may be defined all the same, with its likely value, or returns "".
	Guess(macro string) (likely int64, why string)
}

// Kind is the kind of a Piece.
type Kind int

const (
	Code       Kind = iota // one token, before macros are expanded
	Directive              // a whole #define, #undef or #pragma
	Header                 // the name of an included header that is not the user's
	Assumption             // the name of a macro that an #if took to be undefined
)

// Piece is a part of the text that the conditions chose.
type Piece struct {
	Kind         Kind
	Text         string
	Path         string
	Line, Column int
	// BranchDoubt says why nvcc may skip the piece, and MacroDoubt why it may expand it otherwise.
	BranchDoubt, MacroDoubt string
}

// Alternative is a branch that was skipped, and that nvcc may take.
type Alternative struct {
	At     int // the index of the next Piece
	Tokens []Token
	Doubt  string
}

// Output is a preprocessed program, both as it was written and with its macros expanded.
type Output struct {
	Pieces       []Piece
	Tokens       []Token
	Alternatives []Alternative

	macros map[string]*macro
}

// MacroBody returns the definition that a macro has at the end of the program.
func (o *Output) MacroBody(name string) []Token {
	if m := o.macros[name]; m != nil && m.defined {
		return m.body
	}
	return nil
}

// MacroDoubt returns a doubt about a macro whose name matches, as it is at the end of the program, or "".
func (o *Output) MacroDoubt(matches func(name string) bool) string {
	for _, name := range slices.Sorted(maps.Keys(o.macros)) {
		if doubt := o.macros[name].doubt; doubt != "" && matches(name) {
			return doubt
		}
	}
	return ""
}

// maxWork bounds the number of tokens, far above that of any real program.
const maxWork = 4 << 20

type preprocessor struct {
	Output
	environment Environment
	once        map[string]bool // the IDs of files with #pragma once
	frames      []*frame
	work        *int
	nesting     int
	err         error
}

// frame is a file or a branch that is being read.
type frame struct {
	file   *File
	lines  []line
	tokens []Token // what is left of the current line
	line   line
	doubt  string
}

// Preprocess reads a file, after the #define and #undef lines in predefined. The error says why it gave up.
func Preprocess(environment Environment, predefined string, file *File) (*Output, error) {
	p := &preprocessor{Output: Output{macros: map[string]*macro{}}, environment: environment, once: map[string]bool{}, work: new(int)}
	p.predefine(predefined, "")
	p.run(&frame{file: file, lines: lex(file.Path, file.Text)})
	return &p.Output, p.err
}

func (p *preprocessor) predefine(text, doubt string) {
	for _, l := range lex("", text) {
		if verb := l.directive(); verb == "define" || verb == "undef" {
			p.define(l, doubt)
		}
	}
}

func (p *preprocessor) run(f *frame) {
	p.frames = []*frame{f}
	e := &expander{preprocessor: p, read: p.read, doubted: func(t Token, doubt string) { p.Pieces[t.First].MacroDoubt = doubt }}
	for t, ok := e.next(); ok; t, ok = e.next() {
		p.Tokens = append(p.Tokens, t)
	}
}

func (p *preprocessor) fail(format string, args ...any) {
	p.err = cmp.Or(p.err, fmt.Errorf(format, args...))
}

var (
	errTooLarge = errors.New("its macros and headers expand to too much text")
	// errDirective rules a branch out, since no valid program takes it.
	errDirective = errors.New("#error")
)

func (p *preprocessor) spend(tokens int) {
	*p.work += tokens
	if *p.work > maxWork {
		p.err = errTooLarge
	}
}

func (p *preprocessor) top() *frame { return p.frames[len(p.frames)-1] }

func (l line) place() string { return fmt.Sprintf("%s:%d", l.path, l.tokens[0].line) }

func (p *preprocessor) addPiece(kind Kind, text string, l line, start Token) {
	p.Pieces = append(p.Pieces, Piece{Kind: kind, Text: text, Path: l.path, Line: start.line, Column: start.column, BranchDoubt: p.top().doubt})
}

// read returns the next token of code, and obeys the directives on the way.
func (p *preprocessor) read() (Token, bool) {
	for p.err == nil && len(p.frames) > 0 {
		f := p.top()
		p.spend(1)
		switch {
		case len(f.tokens) > 0:
			t := f.tokens[0]
			f.tokens, t.First, t.Last = f.tokens[1:], len(p.Pieces), len(p.Pieces)
			p.addPiece(Code, t.Text, f.line, t)
			return t, true
		case len(f.lines) == 0:
			p.frames = p.frames[:len(p.frames)-1]
		case f.lines[0].directive() == "":
			f.line, f.tokens, f.lines = f.lines[0], f.lines[0].tokens, f.lines[1:]
		case strings.HasPrefix(f.lines[0].directive(), "if"):
			p.conditional(f)
		default:
			f.line, f.lines = f.lines[0], f.lines[1:]
			p.obey(f.line, f)
		}
	}
	return Token{}, false
}

func (p *preprocessor) obey(l line, f *frame) {
	operands := spell(l.operands())
	switch verb := l.directive(); {
	case verb == "#" || verb == "warning" || verb == "ident":
	case verb == "include":
		p.include(l, f)
	case verb == "pragma" && operands == "once":
		p.once[f.file.ID] = true
	case verb == "define" || verb == "undef":
		p.define(l, f.doubt)
		p.addPiece(Directive, spell(l.tokens), l, l.tokens[0])
	case verb == "pragma" && strings.HasPrefix(operands, "pack") && f.doubt != "":
		p.fail("%s", f.doubt) // it would change any class below
	case verb == "pragma" && !strings.HasPrefix(operands, "pop_macro"):
		p.addPiece(Directive, spell(l.tokens), l, l.tokens[0])
	case verb == "error":
		p.fail("%s has %w %s", l.place(), errDirective, operands)
	default:
		p.fail("%s has %s", l.place(), spell(l.tokens))
	}
}

func (p *preprocessor) define(l line, doubt string) {
	if len(l.operands()) == 0 {
		p.fail("%s names no macro", l.place())
		return
	}
	name, m := parseMacro(l.operands())
	m.defined, m.doubt = l.directive() == "define", doubt
	p.macros[name] = m
}

func (p *preprocessor) include(l line, f *frame) {
	e := &expander{preprocessor: p, doubted: func(_ Token, doubt string) { p.fail("%s", doubt) }}
	include, ok := e.headerName(l.operands())
	if !ok || len(p.frames) > maxNesting {
		p.fail("%s has an #include that kerf cannot follow", l.place())
		return
	}
	file, macros, err := p.environment.Open(include)
	switch {
	case err != nil:
		p.fail("%s: error: %w", l.place(), err)
	case file == nil:
		p.predefine(macros, f.doubt)
		p.addPiece(Header, include.Name, l, l.tokens[0])
	case !p.once[file.ID]:
		p.frames = append(p.frames, &frame{file: file, lines: lex(file.Path, file.Text), doubt: f.doubt})
	}
}

func (e *expander) headerName(operands []Token) (include Include, ok bool) {
	if len(operands) > 0 && operands[0].IsName() {
		operands = e.expandAll(operands)
	}
	text := spell(operands)
	include = Include{Quoted: strings.HasPrefix(text, `"`), From: e.top().file.Path}
	if include.Quoted {
		include.Name, _, ok = strings.Cut(text[1:], `"`)
	} else if strings.HasPrefix(text, "<") {
		include.Name, _, ok = strings.Cut(text[1:], ">")
	}
	return include, ok
}

// conditional takes the #if at the start of f's lines, and enters the branch that it chooses.
func (p *preprocessor) conditional(f *frame) {
	branches, rest, closed := cutBranches(f.lines)
	if !closed {
		p.fail("%s has no #endif", f.lines[0].place())
		return
	}
	f.lines = rest
	var chosen *frame
	var others []*frame
	doubt := ""
	for _, lines := range branches {
		v := value{n: 1}
		if len(rest) > 0 || len(branches) > 1 || !p.isGuard(lines) {
			v = p.evaluate(lines[0])
		}
		doubt = cmp.Or(doubt, v.doubt)
		branch := &frame{file: f.file, lines: lines[1:], doubt: cmp.Or(f.doubt, doubt)}
		if v.n != 0 && chosen == nil {
			chosen = branch
		} else if v.n != 0 || v.doubt != "" {
			others = append(others, branch)
		}
		if v.n != 0 && v.doubt == "" {
			break
		}
	}
	p.explore(others)
	if chosen != nil {
		p.frames = append(p.frames, chosen)
	}
}

// isGuard reports whether an #if group that ends a file is the first visit to an include guard, whose name is often a reserved one.
func (p *preprocessor) isGuard(lines []line) bool {
	if len(lines) < 3 || lines[0].directive() != "ifndef" || lines[1].directive() != "define" {
		return false
	}
	name := spell(lines[0].operands())
	return spell(lines[1].operands()) == name && p.macros[name] == nil
}

// cutBranches splits off an #if group. Each branch starts with its directive.
func cutBranches(lines []line) (branches [][]line, rest []line, closed bool) {
	depth, start := 0, 0
	for i, l := range lines {
		switch verb := l.directive(); {
		case strings.HasPrefix(verb, "if"):
			depth++
		case verb == "endif" && depth == 1:
			return append(branches, lines[start:i]), lines[i+1:], true
		case verb == "endif":
			depth--
		case depth == 1 && (verb == "else" || strings.HasPrefix(verb, "elif")):
			branches, start = append(branches, lines[start:i]), i
		}
	}
	return nil, nil, false
}

// explore reads skipped branches, each with a copy of the macros. Their code becomes Alternatives, and their macros doubtful.
func (p *preprocessor) explore(branches []*frame) {
	for _, branch := range branches {
		other := &preprocessor{Output: Output{macros: maps.Clone(p.macros)}, environment: p.environment, once: maps.Clone(p.once), work: p.work, nesting: p.nesting + 1}
		p.spend(len(p.macros) / 16)
		if other.nesting > maxNesting {
			p.err = errTooLarge
			return
		}
		other.run(branch)
		if other.err != nil && !errors.Is(other.err, errDirective) {
			p.fail("%s", branch.doubt)
		}
		for name, m := range other.macros {
			if own := p.macros[name]; own != m {
				doubted := *cmp.Or(own, &macro{})
				doubted.doubt = branch.doubt
				p.macros[name] = &doubted
			}
		}
		for _, a := range append(other.Alternatives, Alternative{Tokens: other.Tokens}) {
			if len(a.Tokens) > 0 {
				p.Alternatives = append(p.Alternatives, Alternative{len(p.Pieces), a.Tokens, branch.doubt})
			}
		}
	}
}
