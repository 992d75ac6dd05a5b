package outline

import (
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/compile/source"
)

// predefined is what a compiler for the emulator defines, as far as kernels ask.
var predefined = []string{"__CUDACC__=1", "__NVCC__=1", "__CUDA_ARCH__=900", "__cplusplus=201703", "__linux__=1", "__CUDACC_VER_MAJOR__=12", "CUDART_VERSION=12000", "CUDA_VERSION=12000"}

// Limits that end a runaway macro or include.
const (
	mostDepth  = 64
	mostTokens = 4 << 20
)

type macro struct {
	takesArguments bool
	params         []string
	body           Code
}

// preprocessor follows the user's own headers, and skips all others.
type preprocessor struct {
	paths  []string
	texts  map[string]string
	once   map[string]bool
	macros map[string]macro
	code   Code
	work   int // tokens read and expanded so far
}

// preprocess takes macros as -D does.
func preprocess(tree *source.Tree, defines []string) Code {
	p := &preprocessor{texts: map[string]string{}, once: map[string]bool{}, macros: map[string]macro{}}
	for path, text := range tree.Texts {
		p.paths, p.texts[path] = append(p.paths, path), text
	}
	for _, definition := range slices.Concat(predefined, defines) {
		name, value, given := strings.Cut(definition, "=")
		if !given {
			value = "1"
		}
		p.define(name+" "+value, "", 0)
	}
	p.file(tree.Path, 0)
	return p.code
}

// branch is an #if that is still open.
type branch struct{ active, done bool }

func (p *preprocessor) file(path string, depth int) {
	if p.once[path] || depth > mostDepth {
		return
	}
	var pending Code
	open := []branch{{active: true}}
	for i, line := range strings.Split(source.Bare(p.texts[path]), "\n") {
		p.work++
		text, isDirective := strings.CutPrefix(strings.TrimSpace(line), "#")
		innermost := &open[len(open)-1]
		if !isDirective && innermost.active {
			pending = append(pending, lex(line, path, i+1)...)
		}
		if !isDirective || p.work > mostTokens {
			continue
		}
		words := lex(text, path, i+1)
		switch verb := words.At(0); {
		case verb == "if" || verb == "ifdef" || verb == "ifndef":
			holds := innermost.active && p.holds(words)
			open = append(open, branch{active: holds, done: holds || !innermost.active})
		case verb == "elif" || verb == "else":
			innermost.active = !innermost.done && (verb == "else" || p.holds(words))
			innermost.done = innermost.done || innermost.active
		case verb == "endif":
			open = open[:max(len(open)-1, 1)]
		case !innermost.active:
		case verb == "pragma":
			p.once[path] = p.once[path] || words.At(1) == "once"
		default:
			p.code, pending = append(p.code, p.expand(pending, nil)...), nil
			p.obey(words, strings.TrimSpace(text), depth)
		}
	}
	p.code = append(p.code, p.expand(pending, nil)...)
}

// obey takes a #define, an #undef or an #include.
func (p *preprocessor) obey(words Code, text string, depth int) {
	if len(words) < 2 {
		return
	}
	switch at := words[0]; at.Text {
	case "define":
		p.define(strings.TrimSpace(strings.TrimPrefix(text, "define")), at.File, at.Line)
	case "undef":
		delete(p.macros, words.At(1))
	case "include":
		lines := strings.SplitN(p.texts[at.File], "\n", at.Line+1)
		if names := source.HeaderNamesIn(lines[min(at.Line, len(lines))-1]); names != nil {
			p.include(at.File, names[0], depth)
		}
	}
}

func (p *preprocessor) include(from, name string, depth int) {
	at := slices.IndexFunc(p.paths, func(path string) bool { return filepath.Clean(path) == filepath.Join(filepath.Dir(from), name) })
	if at < 0 {
		at = slices.IndexFunc(p.paths, func(path string) bool { return strings.HasSuffix("/"+path, "/"+strings.TrimLeft(name, "./")) })
	}
	if at >= 0 {
		p.file(p.paths[at], depth+1)
	}
}

func (p *preprocessor) define(text, file string, line int) {
	words := lex(text, file, line)
	if len(words) == 0 {
		return
	}
	m := macro{body: words[1:], takesArguments: strings.HasPrefix(text, words.At(0)+"(")}
	if m.takesArguments {
		for _, param := range words.Inside(1).Split() {
			m.params = append(m.params, strings.Replace(param.At(0), "...", "__VA_ARGS__", 1))
		}
		m.body = words[min(words.Closer(1)+1, len(words)):]
	}
	p.macros[words.At(0)] = m
}

// holds decides an #if, #elif, #ifdef or #ifndef.
func (p *preprocessor) holds(words Code) bool {
	if verb := words.At(0); verb == "ifdef" || verb == "ifndef" {
		_, defined := p.macros[words.At(1)]
		return defined == (verb == "ifdef")
	}
	var condition Code
	for i := 1; i < len(words); i++ {
		token := words[i]
		if token.Text == "defined" {
			i++
			name := words.At(i)
			if name == "(" {
				name, i = words.At(i+1), i+2
			}
			_, defined := p.macros[name]
			token.Text = map[bool]string{false: "0", true: "1"}[defined]
		}
		condition = append(condition, token)
	}
	return conditionValue(Parse(p.expand(condition, nil))) != 0
}
