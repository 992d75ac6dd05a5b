package source

import (
	"slices"
	"strings"
)

// beforeValue lists the words after which a name is used rather than declared.
var beforeValue = []string{"return", "case", "else", "const", "volatile", "constexpr", "static", "sizeof", "new", "__shared__", "__device__", "inline"}

// readDeclarations finds kernels, type aliases and signs of host code in a file's tokens.
func (t *Tree) readDeclarations(code []string) {
	var scopes []string // for each open brace, its namespace's prefix or ""
	for i, token := range code {
		rest := code[i+1:]
		statement := func() []string {
			depth := 0 // braces inside brackets, as in __launch_bounds__(T{}.size), open no body
			end := slices.IndexFunc(rest, func(token string) bool {
				depth += map[string]int{"(": 1, ")": -1}[token]
				return token == ";" || token == "{" && depth <= 0
			})
			return rest[:max(end, 0)]
		}
		if len(rest) > 0 && isWordByte(token[0]) && !slices.Contains(beforeValue, token) {
			t.bound[rest[0]] = true
		}
		switch token {
		case "{":
			scopes = append(scopes, namespaceOpened(code[:i]))
		case "}":
			scopes = scopes[:max(len(scopes)-1, 0)]
		case "__global__", tileKernel:
			if name := functionName(statement()); name != "" {
				name = strings.Join(scopes, "") + name
				if !slices.Contains(t.Kernels, name) {
					t.Kernels = append(t.Kernels, name)
				}
				if token == tileKernel {
					t.tileKernels = append(t.tileKernels, name)
				}
			}
		case "typedef":
			if words := statement(); len(words) > 0 {
				t.declared[words[len(words)-1]] = true
			}
		case "using":
			if len(rest) > 1 && rest[1] == "=" {
				t.declared[rest[0]] = true
			}
		case "main":
			t.Main = t.Main || i > 0 && (code[i-1] == "int" || code[i-1] == "auto" && len(rest) > 0 && rest[0] == "(")
			t.HostCode = t.HostCode || t.Main
		case "<":
			t.HostCode = t.HostCode || len(rest) > 1 && rest[0] == "<" && rest[1] == "<"
		}
	}
}

// namespaceOpened returns "a::b::" if before ends with `namespace a::b`, and otherwise "".
func namespaceOpened(before []string) string {
	for i, token := range slices.Backward(before) {
		if token == "namespace" && i+1 < len(before) {
			return strings.Join(before[i+1:], "") + "::"
		}
		if token != ":" && !isWordByte(token[0]) {
			break
		}
	}
	return ""
}

// functionName returns the word before a declaration's last bracket, which is
// past attributes such as __launch_bounds__(256).
func functionName(declaration []string) (name string) {
	depth := 0
	for i, token := range declaration {
		switch token {
		case "(":
			depth++
			if depth == 1 && i > 0 && isWordByte(declaration[i-1][0]) && !strings.HasSuffix(declaration[i-1], "__") {
				name = declaration[i-1]
			}
		case ")":
			depth--
		}
	}
	return name
}
