package devicecode

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/compile/cpp"
	"kerf/internal/compile/source"
)

// Code is a program without its host code.
type Code struct {
	// Text holds the user's headers too, and has no #if left. Each token is on its own line of its own file.
	Text     string
	Includes []source.Include
	// Filled lists the device variables that Text has, and that the host code would have written.
	Filled []Variable

	selection *selection
}

// MayHaveLost reports whether a name may be declared by what was set aside: by the user's host code, or in a library's namespace that the kernels see into.
func (c *Code) MayHaveLost(name string) bool {
	s := c.selection
	for i, t := range s.Tokens {
		if !s.keep[i] && t.Text == name || s.keep[i] && t.Text == "namespace" && torchNamespaces[text(s.Tokens, i+1)] {
			return true
		}
	}
	return false
}

var torchNamespaces = set("at c10 torch")

// Variable is a __constant__ or __device__ variable.
type Variable struct{ Name, WrittenAt string }

// Extract returns what some C++ expressions, such as kernels' names, need. The error says why kerf is not sure of that.
func (p *Program) Extract(expressions []string) (*Code, error) {
	roots := cpp.Split(strings.Join(expressions, ";"))
	for _, piece := range p.Pieces {
		if _, count, is := strings.Cut(piece.Text, "pragma unroll"); is && piece.Kind == cpp.Directive {
			roots = append(roots, cpp.Split(";"+count)...)
		}
	}
	s := p.selectFor(p.expandNames(roots))
	if s.mentioned["__COUNTER__"] {
		return nil, errors.New("its kernels use __COUNTER__, which the host code may advance")
	}
	if name := s.unsuppliedName(); name != "" {
		return nil, fmt.Errorf("its kernels use %s, which NVRTC does not have as nvcc does", name)
	}
	if s.doubt != "" {
		return nil, errors.New(s.doubt)
	}
	w := &writer{selection: s, code: Code{Filled: s.filledVariables(), selection: s}}
	for _, name := range renamedFunctions {
		if s.mentioned[name] {
			fmt.Fprintf(&w.out, "#define %s kerf_%[1]s\n", name)
		}
	}
	err := w.writeAll()
	w.code.Text = w.out.String()
	return &w.code, err
}

// renamedFunctions are those of kerf/math_renamed.h.
var renamedFunctions = []string{"pow", "isnan", "isinf", "isfinite", "signbit"}

// expandNames adds the words of each macro that tokens name, since the compiler expands those in a spec's names too.
func (p *Program) expandNames(tokens []cpp.Token) []cpp.Token {
	seen := map[string]bool{}
	for i := 0; i < len(tokens); i++ {
		if name := tokens[i].Text; !seen[name] {
			seen[name] = true
			tokens = append(tokens, p.MacroBody(name)...)
		}
	}
	return tokens
}

// filledVariables finds the kept variables that host code passes to a function such as cudaMemcpyToSymbol.
func (s *selection) filledVariables() (list []Variable) {
	variables := map[string]bool{}
	for d := range s.kept {
		if !d.isFunction() && d.role == named && has(d.head(), deviceVariable) && !hasWord(d.head(), "__shared__") {
			for _, name := range d.names {
				variables[name] = true
			}
		}
	}
	for i, t := range s.Tokens {
		if s.keep[i] || !strings.Contains(t.Text, "ToSymbol") && t.Text != "cudaGetSymbolAddress" || text(s.Tokens, i+1) != "(" {
			continue
		}
		for _, argument := range s.Tokens[i:operandEnd(s.Tokens, i)] {
			if variables[argument.Text] {
				delete(variables, argument.Text)
				list = append(list, Variable{argument.Text, s.place(t)})
			}
		}
	}
	return list
}

// writer writes a selection out.
type writer struct {
	*selection
	code         Code
	out          strings.Builder
	path         string
	line, column int

	configured bool // a macro has been defined that libraries' headers look at
	noAsserts  bool // NDEBUG is defined
	supplied   bool // the headers that stand for the dropped ones have been included
}

func (w *writer) writeAll() error {
	next := 0 // the first token that has not been dealt with
	written := map[int]bool{}
	for i, piece := range w.Pieces {
		if next < len(w.Tokens) && w.Tokens[next].First == i {
			from := next
			last := i
			for ; next < len(w.Tokens) && w.Tokens[next].First <= last; next++ {
				last = max(last, w.Tokens[next].Last)
			}
			asWritten, err := w.writeExpansion(piece, from, next)
			if err != nil {
				return err
			}
			clear(written)
			for k := i; asWritten && k <= last; k++ {
				written[k] = true
			}
		}
		switch {
		case piece.Kind == cpp.Code && written[i]:
			w.write(piece, piece.Text)
		case piece.Kind == cpp.Header:
			w.writeHeader(piece)
		case piece.Kind == cpp.Assumption:
			w.writeLines(piece, fmt.Sprintf("#ifdef %[1]s\n#error kerf took %[1]s to be undefined\n#endif", piece.Text))
		case piece.Kind == cpp.Directive:
			w.writeDirective(piece, next < len(w.keep) && w.keep[next] || written[i])
		}
	}
	return nil
}

// writeExpansion deals with the tokens of one piece of code, or of one macro call. If all of them are kept, it leaves
// them to be written as the source has them.
func (w *writer) writeExpansion(at cpp.Piece, from, to int) (asWritten bool, err error) {
	if !slices.Contains(w.keep[from:to], false) {
		return true, nil
	}
	var words []string
	for i := from; i < to; i++ {
		if t := w.Tokens[i]; w.keep[i] && t.IsOwnExpansion() && len(w.MacroBody(t.Text)) > 1 {
			return false, fmt.Errorf("%s expands to both host and device code, and to the name of the macro %s", w.place(t), t.Text)
		} else if w.keep[i] {
			words = append(words, t.Text)
		} else if w.replaced[i] != "" {
			words = append(words, w.replaced[i])
		}
	}
	if words != nil {
		w.write(at, " "+strings.Join(words, " ")+" ")
	}
	return false, nil
}

func (w *writer) writeDirective(piece cpp.Piece, beforeKeptCode bool) {
	words := cpp.Split(piece.Text)
	verb, name := text(words, 1), text(words, 2)
	if verb == "pragma" && !beforeKeptCode && name != "pack" && !strings.Contains(name, "diag") {
		return
	}
	if verb != "pragma" {
		w.configured = w.configured || source.ConfiguresLibraries(name)
		w.noAsserts = name == "NDEBUG" && verb == "define" || name != "NDEBUG" && w.noAsserts
	}
	w.writeLines(piece, piece.Text)
}

// write puts text at a piece's line and, if there is room, at its column.
func (w *writer) write(at cpp.Piece, text string) {
	w.moveTo(at)
	if w.column > at.Column {
		text = " " + text
	}
	text = strings.Repeat(" ", max(at.Column-w.column, 0)) + text
	w.out.WriteString(text)
	w.line, w.column = w.line+strings.Count(text, "\n"), w.column+len(text)
}

// writeLines puts directives at a piece's line.
func (w *writer) writeLines(at cpp.Piece, text string) {
	if w.column > 0 {
		w.out.WriteByte('\n')
		w.line, w.column = w.line+1, 0
	}
	w.moveTo(at)
	w.out.WriteString(text + "\n")
	w.line += strings.Count(text, "\n") + 1
}

func (w *writer) moveTo(at cpp.Piece) {
	if at.Path != w.path || at.Line < w.line {
		fmt.Fprintf(&w.out, "\n#line %d %s\n", at.Line, strconv.Quote(at.Path))
		w.path, w.line, w.column = at.Path, at.Line, 0
	} else if at.Line > w.line {
		w.out.WriteString(strings.Repeat("\n", at.Line-w.line))
		w.line, w.column = at.Line, 0
	}
}
