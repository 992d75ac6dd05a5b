package source

import (
	"regexp"
	"slices"
	"strings"
)

// Outline is a kernel's definition, in tokens.
type Outline struct {
	Template, Params []Declarator
	Head, Body       []string
}

// Declarator is a parameter of a function or a template.
type Declarator struct {
	Name string // "" if it has none
	// Type has the tokens before the name, and Default those after a =.
	Type, Default []string
}

var directiveLine = regexp.MustCompile(`(?m)^[ \t]*#.*`)

// Outline finds the definition of one of Kernels. It is nil if a macro hides that.
func (t *Tree) Outline(kernel string) *Outline {
	name := kernel[strings.LastIndex(kernel, ":")+1:]
	texts := []string{t.Text}
	for _, h := range t.headers {
		texts = append(texts, h.text)
	}
	for _, text := range texts {
		_, bare := blank(text)
		code := tokens(directiveLine.ReplaceAllString(bare, ""))
		for i, token := range code {
			if token != "__global__" && token != tileKernel {
				continue
			}
			start := i
			for start > 0 && !slices.Contains([]string{";", "{", "}"}, code[start-1]) {
				start--
			}
			brace := i + slices.IndexFunc(code[i:], func(token string) bool { return token == ";" || token == "{" })
			if brace > i && code[brace] == "{" && functionName(code[i:brace]) == name {
				return outline(code[start:brace], name, enclosed(code[brace:]))
			}
		}
	}
	return nil
}

func outline(head []string, name string, body []string) *Outline {
	// As one token, a shift opens no brackets.
	head = strings.Fields(strings.ReplaceAll(strings.Join(head, " "), " < < ", " << "))
	o := &Outline{Head: head, Body: body}
	for i := range head[:len(head)-1] {
		if head[i] == "template" && o.Template == nil {
			o.Template = declarators(enclosed(head[i+1:]))
		} else if head[i] == name && head[i+1] == "(" {
			o.Params = declarators(enclosed(head[i+1:]))
		}
	}
	return o
}

// nesting follows brackets. Inside any others, < and > are comparisons.
type nesting []string

func (n *nesting) step(token string) {
	innermost := ""
	if len(*n) > 0 {
		innermost = (*n)[len(*n)-1]
	}
	switch closer := map[string]string{"(": ")", "[": "]", "{": "}", "<": ">"}[token]; {
	case token == innermost:
		*n = (*n)[:len(*n)-1]
	case closer != "" && (closer != ">" || innermost == "" || innermost == ">"):
		*n = append(*n, closer)
	}
}

// enclosed returns what lies between the first token and the one that closes it.
func enclosed(code []string) []string {
	var open nesting
	for i, token := range code {
		open.step(token)
		if len(open) == 0 {
			return code[min(1, i):i]
		}
	}
	return code[min(1, len(code)):]
}

func declarators(code []string) (list []Declarator) {
	var open nesting
	start := 0
	for i, token := range append(slices.Clone(code), ",") {
		open.step(token)
		if token == "," && len(open) == 0 && i > start {
			list, start = append(list, declarator(code[start:i])), i+1
		}
	}
	return list
}

// typeWords cannot be a name.
var typeWords = strings.Fields("void bool char short int long float double unsigned signed const volatile typename class __restrict__ __restrict size_t")

func declarator(code []string) (d Declarator) {
	if at := slices.Index(code, "="); at >= 0 {
		code, d.Default = code[:at], code[at+1:]
	}
	if at := slices.Index(code, "["); at >= 0 {
		code = code[:at]
	}
	if last := len(code) - 1; last > 0 && isWordByte(code[last][0]) && !slices.Contains(typeWords, code[last]) {
		code, d.Name = code[:last], code[last]
	}
	d.Type = code
	return d
}

var macroDefault = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(0|[1-9]\d{0,17})[ \t]*$`)

// NumericDefaults lists the macros that the source gives a decimal number unless they are defined, each with that number.
func (t *Tree) NumericDefaults() (list [][2]string) {
	_, bare := blank(t.Text)
	for _, m := range macroDefault.FindAllStringSubmatch(bare, -1) {
		if t.defaults[m[1]] && !t.OnlyAsksIfDefined(m[1]) && !slices.ContainsFunc(list, func(d [2]string) bool { return d[0] == m[1] }) {
			list = append(list, [2]string{m[1], m[2]})
		}
	}
	return list
}
