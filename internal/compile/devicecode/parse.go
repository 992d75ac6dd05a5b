package devicecode

import (
	"errors"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/cpp"
)

// parser splits preprocessed tokens into declarations. It reads no expression, and no function's body.
type parser struct {
	tokens []cpp.Token
	at     int
	depth  int
	failed bool
}

var errUnparsed = errors.New("a declaration that kerf cannot read")

// parse returns the declarations of a whole program. On an error, stop is the index of a token in the one at fault.
func parse(tokens []cpp.Token) (list []*declaration, stop int, err error) {
	p := &parser{tokens: tokens}
	var scopes [][]string
	var scope []string
	for p.at < len(tokens) {
		d := &declaration{start: p.at, scope: scope}
		if names, opens := p.openScope(); opens {
			scopes, scope = append(scopes, scope), slices.Concat(scope, names)
		} else if len(scopes) > 0 && p.accept("}") {
			scopes, scope = scopes[:len(scopes)-1], scopes[len(scopes)-1]
		} else {
			p.declaration(d)
		}
		if p.failed {
			return nil, d.start, errUnparsed
		}
		d.tokens, list = tokens[d.start:p.at], append(list, d)
	}
	if len(scopes) > 0 {
		return nil, len(tokens) - 1, errUnparsed
	}
	return list, 0, nil
}

func (p *parser) peek(offset int) string { return text(p.tokens, p.at+offset) }

func (p *parser) isName(offset int) bool {
	return p.peek(offset) != "" && p.tokens[p.at+offset].IsName()
}

func (p *parser) accept(word string) bool {
	if p.peek(0) != word {
		return false
	}
	p.at++
	return true
}

// openScope takes the start of a namespace, or of an extern "C" block.
func (p *parser) openScope() (names []string, opens bool) {
	start := p.at
	p.accept("inline")
	if p.accept("namespace") {
		for ; p.isName(0) || p.peek(0) == "::"; p.at++ {
			if p.isName(0) {
				names = append(names, p.peek(0))
			}
		}
	} else if p.accept("extern") && strings.HasPrefix(p.peek(0), `"`) {
		p.at++
	}
	if p.at > start && p.accept("{") {
		return names, true
	}
	p.at = start
	return nil, false
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

// skip passes one token, or all up to the bracket that closes it.
func (p *parser) skip() {
	var open []string
	for !p.failed {
		word := p.peek(0)
		switch {
		case closers[word] != "":
			open = append(open, closers[word])
		case len(open) > 0 && word == open[len(open)-1]:
			open = open[:len(open)-1]
		case word == "" || word == ")" || word == "]" || word == "}":
			p.failed = true
			return
		}
		p.at++
		if len(open) == 0 {
			return
		}
	}
}

var valueTypes = set("int unsigned long short bool auto size_t int32_t uint32_t int64_t uint64_t uint")

// skipAngles passes a template's parameters or arguments. values holds the names after which a < compares.
func (p *parser) skipAngles(values map[string]bool) {
	for depth := 0; !p.failed; {
		switch word := p.peek(0); {
		case word == "<" && (depth == 0 || p.isName(-1) && !values[p.peek(-1)]):
			depth++
		case word == ">" || word == ">>":
			depth -= len(word)
		case word == ";":
			p.failed = true
		case valueTypes[word] && p.isName(1) && !valueTypes[p.peek(1)]:
			values[p.peek(1)] = true
		}
		p.skip()
		if depth <= 0 {
			return
		}
	}
}

// registration matches the macros by which libraries declare host code.
var registration = lazy.Regexp(`^(PYBIND11_|NB_|(STABLE_)?TORCH_LIBRARY|C10_(CLANG_)?DIAGNOSTIC_|REGISTER_|TEST(_F|_P)?$)`)

// macroCall takes a library's macro that stands for whole declarations.
func (p *parser) macroCall(d *declaration) bool {
	word := p.peek(0)
	isRegistration := registration().MatchString(word)
	if p.peek(1) != "(" || word != "_Pragma" && !isRegistration {
		return false
	}
	p.skip()
	p.skip()
	if isRegistration {
		d.role = never
		if p.peek(0) == "{" {
			p.skip()
		}
	}
	return true
}

// declaration reads one declaration, in a namespace or a class.
func (p *parser) declaration(d *declaration) {
	if p.accept(";") || p.macroCall(d) {
		return
	}
	var outer []cpp.Token // the tokens outside all brackets and initializers
	values := map[string]bool{}
	isAlias, inClassHead := false, false
	for !p.failed && !p.accept(";") {
		word := p.peek(0)
		switch {
		case word == "<" && p.isName(-1):
			name := p.peek(-1)
			d.special = d.special || name == "template" && p.peek(1) == ">" || inClassHead && name == d.class
			p.skipAngles(values)
			if declaratorEnds[p.peek(0)] && !inClassHead && !d.isFunction() { // it specializes a variable
				d.names, d.special = append(d.names, name), true
			}
			continue
		case word == "operator" && !d.isFunction() && !isAlias:
			p.operatorName(d)
			continue
		case word == "=":
			p.initializer(d)
			continue
		case word == "(" && !d.isFunction():
			p.bracket(d, outer, isAlias)
			inClassHead = inClassHead && !d.isFunction()
		case d.isFunction() && (word == "{" || word == ":" || word == "try"):
			p.functionBody(d)
			p.classify(d, outer)
			return
		case word == "{" && inClassHead:
			p.classBody(d, hasWord(outer, "enum"))
			inClassHead = false
			continue
		case classKeys[word] && !d.isFunction():
			inClassHead = true
		case word == "typedef" || word == "using" || word == "namespace":
			isAlias = true
		case word == "{" && len(outer) == 0:
			p.failed = true
		case !p.isName(0) || d.isFunction() || inClassHead && (word == "final" || hasWord(outer, ":")):
		case inClassHead && p.peek(1) != "(":
			d.class, d.names = word, append(d.names, word)
		case nameEnds[p.peek(1)] && !isAttribute(word) || isAttribute(p.peek(1)) && p.peek(2) == "(" && !isAttribute(word):
			d.names, d.qualified = append(d.names, word), d.qualified || p.peek(-1) == "::" && !isAlias
		}
		if p.at < len(p.tokens) {
			outer = append(outer, p.tokens[p.at])
		}
		p.skip()
	}
	p.classify(d, outer)
}

// nameEnds can follow the name that a declaration introduces.
var nameEnds = set("; , = [ { ( :")

var declaratorEnds = set("; = [ {")

// initializer passes over a value. It may hold commas, so any later declarator's name is guessed.
func (p *parser) initializer(d *declaration) {
	for !p.failed && p.peek(0) != ";" {
		if (p.peek(-1) == "," || p.peek(-2) == "," && p.peek(-1) == "*") && p.isName(0) && !d.isFunction() && declaratorEnds[p.peek(1)] {
			d.names = append(d.names, p.peek(0))
		}
		p.skip()
	}
}

func (p *parser) operatorName(d *declaration) {
	name := "operator " + p.peek(1)
	d.qualified = p.peek(-1) == "::"
	p.at++
	p.skip()
	for !p.failed && p.peek(0) != "(" && p.peek(0) != ";" {
		p.skip()
	}
	d.names, d.params = []string{name}, p.at-d.start
}

// bracket decides what a ( starts, in a declaration that has shown no parameters so far.
func (p *parser) bracket(d *declaration, outer []cpp.Token, isAlias bool) {
	name := text(outer, len(outer)-1)
	switch next := p.peek(1); {
	case next == "*" || next == "&": // as in `float (*f)(float)`
		for i := 2; p.isName(i) || p.peek(i) == "*"; i++ {
			d.names = append(d.names, p.peek(i))
		}
	case isAlias || name == "" || !outer[len(outer)-1].IsName() || isAttribute(name):
	case len(outer) > 1 && looksLikeMacro(outer[len(outer)-1]) && p.isFollowedByName(): // as in `void LAUNCH_BOUNDS(256) k()`
	case classKeys[text(outer, len(outer)-2)]: // as in `struct ALIGNED(16) A`
	case next != "" && p.tokens[p.at+1].IsLiteral(): // as in `const int n(4)`
	default:
		d.names, d.params, d.class = []string{name}, p.at-d.start, ""
		d.qualified = text(outer, len(outer)-2) == "::" || text(outer, len(outer)-2) == "~" && text(outer, len(outer)-3) == "::"
		d.special = d.special || p.peek(-1) != name
	}
}

// isFollowedByName looks past the brackets that start here.
func (p *parser) isFollowedByName() bool {
	ahead := *p
	ahead.skip()
	return ahead.isName(0) && !afterParameters[ahead.peek(0)]
}

var afterParameters = set("const volatile noexcept override final requires throw try __attribute__")

func (p *parser) functionBody(d *declaration) {
	d.body = p.at - d.start
	// In a constructor's initializers, a { after a name gives a member its value.
	for !p.failed && (p.peek(0) != "{" || p.at > d.start+d.body && p.peek(-1) != "try" && (p.isName(-1) || p.peek(-1) == ">" || p.peek(-1) == ">>")) {
		p.skip()
	}
	p.skip()
	for !p.failed && p.accept("catch") {
		p.skip()
		p.skip()
	}
}

const maxClassNesting = 100

var accessWords = set("public private protected")

func (p *parser) classBody(d *declaration, isEnum bool) {
	p.at++
	p.depth++
	p.failed = p.failed || p.depth > maxClassNesting
	for !p.failed && !p.accept("}") {
		switch {
		case isEnum:
			if p.peek(-1) == "{" || p.peek(-1) == "," {
				d.names = append(d.names, p.peek(0))
			}
			p.skip()
		case accessWords[p.peek(0)] && p.peek(1) == ":":
			p.at += 2
		default:
			member := &declaration{start: p.at}
			p.declaration(member)
			d.members = append(d.members, member)
		}
	}
	p.depth--
}

var (
	aliasWords    = set("typedef using namespace concept")
	constantWords = set("const constexpr constinit")
)

// classify gives a declaration its role.
func (p *parser) classify(d *declaration, outer []cpp.Token) {
	if p.failed {
		return
	}
	d.tokens = p.tokens[d.start:p.at]
	first, second := text(d.tokens, 0), text(d.tokens, 1)
	switch {
	case first == "static_assert":
		d.role = assertion
	case first == "template" && second != "<" || first == "extern" && second == "template":
		d.role = never
	case first == "using" && second == "namespace" || len(d.names) == 0:
		d.role = always
	case looksLikeMacro(d.tokens[0]) && second == "(":
		d.role = always
	case d.isFunction():
		classifyFunction(d, outer)
	case len(outer) == 0:
	case has(outer, aliasWords) || has(outer, classKeys) || has(outer, deviceVariable) || has(outer, constantWords) || slices.ContainsFunc(outer[:len(outer)-1], looksLikeMacro):
		d.role = named
	default:
		d.role = host
	}
}

// implicitNames are called by range-based loops and structured bindings.
var implicitNames = set("begin end get")

func classifyFunction(d *declaration, outer []cpp.Token) {
	name := d.names[0]
	d.unclear = slices.ContainsFunc(outer, func(t cpp.Token) bool {
		return t.Text != name && looksLikeMacro(t) || t.Text == "__attribute__" && has(d.head(), attributeSpaces)
	})
	isGuide := text(outer, 0) == name || text(outer, 0) == "template" && text(outer, 1) == name
	switch {
	case hasWord(outer, "__global__"):
		d.role = named
	case !has(outer, deviceFunction) && !d.unclear && !(isGuide && hasWord(outer, "->")):
		d.role = host
	case strings.HasPrefix(name, "operator ") || implicitNames[name]:
		d.role = implicit
	default:
		d.role = callable
	}
}

var attributeSpaces = set("device global")
