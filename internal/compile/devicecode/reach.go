package devicecode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/cpp"
)

// selection is the part of a program that some kernels need.
type selection struct {
	*Program
	kept map[*declaration]bool
	// mentioned has every name in the kept code, and reached those that can refer to a declaration in a namespace.
	mentioned, reached map[string]bool
	// inspected has the names in operands that are never run, such as decltype's, where host code can matter.
	inspected map[string]bool
	fromStd   map[string]bool // the names that follow std::
	applied   map[string]bool // the names that a < or a ( follows

	keep     []bool         // by token
	replaced map[int]string // by token
	doubt    string
}

func (p *Program) selectFor(roots []cpp.Token) *selection {
	s := &selection{
		Program: p, kept: map[*declaration]bool{}, keep: make([]bool, len(p.Tokens)), replaced: map[int]string{},
		mentioned: map[string]bool{}, reached: map[string]bool{}, inspected: map[string]bool{}, fromStd: map[string]bool{}, applied: map[string]bool{},
	}
	s.mention(roots)
	clear(s.inspected) // kerf asks for a kernel's type, and not for that of a host function of the same name
	for grown := true; grown; {
		before := len(s.kept)
		for _, d := range p.declarations {
			if !s.kept[d] && s.needs(d) {
				s.add(d)
			}
			if s.kept[d] {
				s.addInspectedMembers(d)
			}
		}
		grown = len(s.kept) > before
	}
	return s
}

func anyIn(names []string, in map[string]bool) bool {
	return slices.ContainsFunc(names, func(name string) bool { return in[name] })
}

func (s *selection) needs(d *declaration) bool {
	switch d.role {
	case named:
		return s.isNamed(d)
	case callable:
		someReached, _ := s.classesIn(d.head())
		return s.isNamed(d) || someReached ||
			anyIn(templateLibraries, s.reached) && slices.ContainsFunc(d.head(), func(t cpp.Token) bool { return vectorType().MatchString(t.Text) })
	case implicit:
		someReached, someNot := s.classesIn(d.head())
		return someReached || !someNot || d.isFunction() && anyIn(d.names, s.reached)
	case assertion:
		_, someNot := s.classesIn(d.tokens)
		return !someNot && !s.usesHostLibrary(d.tokens)
	case host:
		return anyIn(d.names, s.inspected)
	}
	return d.role == always
}

// isNamed allows for a class's member, which is also used after a dot.
func (s *selection) isNamed(d *declaration) bool {
	return anyIn(d.names, s.reached) || d.qualified && anyIn(d.names, s.mentioned)
}

// classesIn tells whether tokens name classes of the user's that are reached, and that are not.
func (s *selection) classesIn(tokens []cpp.Token) (someReached, someNot bool) {
	for _, t := range tokens {
		if s.classes[t.Text] {
			someReached, someNot = someReached || s.reached[t.Text], someNot || !s.reached[t.Text]
		}
	}
	return someReached, someNot
}

func (s *selection) add(d *declaration) {
	s.kept[d], s.doubt = true, cmp.Or(s.doubt, d.doubt)
	if d.alternative {
		return
	}
	if d.class != "" {
		s.reached[d.class] = true
	}
	s.keepTokens(d.start, d.start+len(d.tokens), d.hostMembers())
}

// hostMembers lists a class's host functions and those of its nested classes, in order.
func (d *declaration) hostMembers() (list []member) {
	for _, m := range d.members {
		if m.isFunction() && m.role == host {
			list = append(list, member{m, d.class})
		}
		list = append(list, m.hostMembers()...)
	}
	return list
}

type member struct {
	*declaration
	owner string
}

// keepTokens keeps a range of tokens, less all that can go of some member functions.
func (s *selection) keepTokens(from, to int, without []member) {
	for _, m := range without {
		s.keepTokens(from, m.start, nil)
		if m.isSpecialMember(m.owner) {
			s.keepSignature(m)
		}
		from = m.start + len(m.tokens)
	}
	for i := from; i < to; i++ {
		s.keep[i] = true
	}
	s.mention(s.Tokens[from:to])
}

// keepSignature leaves a special member declared, so that its class is laid out and passed as before.
func (s *selection) keepSignature(m member) {
	end := m.start + len(m.tokens)
	_, takesOtherClass := s.classesIn(m.head())
	switch isConstructor := m.names[0] == m.owner && !hasWord(m.head(), "~"); {
	case isConstructor && (s.usesHostLibrary(m.head()) || takesOtherClass):
		s.replaced[m.start] = fmt.Sprintf("%s(char (*)[%d], struct kerf_host_only*);", m.owner, m.start)
	case m.body == 0 || len(m.tokens) == m.body+len("{}"):
		s.keepTokens(m.start, end, nil)
	default:
		s.keepTokens(m.start, m.start+m.body, nil)
		s.replaced[m.start+m.body] = ";"
	}
}

func (s *selection) addInspectedMembers(d *declaration) {
	for _, m := range d.hostMembers() {
		if !s.kept[m.declaration] && !d.alternative && !m.isSpecialMember(m.owner) && s.inspected[m.names[0]] {
			s.add(m.declaration)
		}
	}
}

var unevaluated = set("decltype sizeof noexcept alignof typeof __typeof__ requires concept")

func (s *selection) mention(tokens []cpp.Token) {
	inspectedUntil := 0
	for i, t := range tokens {
		if !t.IsName() {
			continue
		}
		before := text(tokens, i-1)
		s.mentioned[t.Text] = true
		if before != "." && before != "->" || before == "->" && text(tokens, i-2) == ")" || text(tokens, i+1) == "::" || text(tokens, i+1) == "<" {
			s.reached[t.Text] = true
		}
		if before == "::" && text(tokens, i-2) == "std" && text(tokens, i-4) != "cuda" {
			s.fromStd[t.Text] = true
		}
		if after := text(tokens, i+1); before != "::" && (after == "<" || after == "(") {
			s.applied[t.Text] = true
		}
		// The second case is for &T::member and using Base::member.
		if i < inspectedUntil || before == "::" && (text(tokens, i-3) == "&" || text(tokens, i-3) == "using") {
			s.inspected[t.Text] = true
		}
		if quotingWords[t.Text] {
			s.mentionQuoted(tokens[i:])
		}
		if unevaluated[t.Text] {
			inspectedUntil = max(inspectedUntil, operandEnd(tokens, i))
		}
	}
}

// quotingWords take code in strings, which can name a constant or a variable.
var quotingWords = set("_Pragma asm __asm __asm__")

func (s *selection) mentionQuoted(statement []cpp.Token) {
	for _, t := range statement {
		if t.Text == ")" || t.Text == ";" {
			return
		}
		if code, isString := strings.CutPrefix(t.Text, `"`); isString {
			for _, word := range s.expandNames(cpp.Split(code)) {
				s.reached[word.Text] = true
			}
		}
	}
}

// operandEnd returns the index past what the keyword at i applies to, or a later one.
func operandEnd(tokens []cpp.Token, i int) int {
	p := &parser{tokens: tokens, at: i + 1}
	if word := tokens[i].Text; p.peek(0) == "(" && word != "requires" {
		p.skip()
		return p.at
	} else if word == "noexcept" {
		return i
	}
	for !p.failed && p.peek(0) != ";" && p.peek(-1) != "}" {
		p.skip()
	}
	return p.at
}

// templateLibraries may call a user's function that takes one of the toolkit's vectorTypes.
var templateLibraries = []string{"cub", "thrust", "cute", "cutlass"}

var vectorType = lazy.Regexp(`^((u?(char|short|int|long|longlong)|float|double)[1-4]|(__)?(half|nv_bfloat16)2?|__nv_fp.*)$`)
