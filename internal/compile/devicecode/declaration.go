package devicecode

import (
	"slices"
	"strings"

	"kerf/internal/compile/cpp"
)

// role says what makes a declaration part of the device code.
type role int

const (
	// always is for namespaces' braces, using-directives and whatever is not understood.
	always role = iota
	// named is for types, constants, kernels and device variables, which are needed if their name is.
	named
	// callable is a device function. A library's template may also find it by its parameters' types.
	callable
	// implicit is used without being named: an operator, or a specialization of a library's template.
	implicit
	// assertion is a static_assert.
	assertion
	// host is a function or variable that device code can only inspect, as with decltype.
	host
	// never is an explicit instantiation, or a library's macro that registers host code.
	never
)

// declaration is a run of tokens in a namespace or a class.
type declaration struct {
	tokens []cpp.Token
	start  int // the index of the first among the program's
	scope  []string
	role   role
	names  []string // that it declares

	// These index tokens. Each is 0 if there is no such part.
	params int // a function's (
	body   int // a function's {, or the : before its initializers

	class     string // the name of the class or enum that it defines or declares
	qualified bool   // as in A::f
	special   bool   // it specializes a template
	unclear   bool   // a macro that kerf does not know may make it a device function
	members   []*declaration

	doubt       string // why nvcc may see it otherwise
	alternative bool   // it is in a branch that was skipped
}

func set(words string) map[string]bool {
	s := map[string]bool{}
	for _, word := range strings.Fields(words) {
		s[word] = true
	}
	return s
}

var (
	classKeys = set("struct class union enum")
	// notNames can come before a ( that starts no parameter list.
	notNames = set(`alignas decltype noexcept requires sizeof explicit throw asm __asm __declspec __attribute typeof _Pragma __pragma static_assert
		void bool char short int long float double unsigned signed auto const volatile`)
	deviceFunction = set("__device__ __global__ constexpr consteval")
	deviceVariable = set("__device__ __constant__ __shared__ __managed__")
)

// isAttribute reports whether a word before a ( is one such as __launch_bounds__.
func isAttribute(word string) bool {
	return notNames[word] || strings.HasPrefix(word, "__") && strings.HasSuffix(word, "__")
}

// looksLikeMacro is for the words that kerf's preprocessor left alone, such as CUTLASS_DEVICE.
func looksLikeMacro(t cpp.Token) bool {
	return t.IsName() && strings.Contains(t.Text, "_") && t.Text == strings.ToUpper(t.Text)
}

func has(tokens []cpp.Token, words map[string]bool) bool {
	return slices.ContainsFunc(tokens, func(t cpp.Token) bool { return words[t.Text] })
}

func hasWord(tokens []cpp.Token, word string) bool {
	return slices.ContainsFunc(tokens, func(t cpp.Token) bool { return t.Text == word })
}

// text is "" outside the tokens.
func text(tokens []cpp.Token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].Text
}

// head is all before a function's body, or before the first brace of anything else.
func (d *declaration) head() []cpp.Token {
	if d.body > 0 {
		return d.tokens[:d.body]
	}
	if at := slices.IndexFunc(d.tokens, func(t cpp.Token) bool { return t.Text == "{" }); at >= 0 && d.params == 0 {
		return d.tokens[:at]
	}
	return d.tokens
}

func (d *declaration) isFunction() bool { return d.params > 0 }

// isSpecialMember reports whether a class's layout, or how it is passed, can depend on this member function.
func (d *declaration) isSpecialMember(class string) bool {
	return d.isFunction() && (d.names[0] == class || d.names[0] == "operator =" || has(d.head(), virtualWords))
}

var virtualWords = set("virtual override final")
