package starter

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"kerf/internal/engine/starter/formula"
)

// purpose is what a draft's text is for.
type purpose int

const (
	probe    purpose = iota // to observe a launch, on buffers of a fixed size
	trialRun                // to observe one on the real buffers
	final
)

const (
	guessMark = "guess"
	// A probe's accesses wrap around in buffers of this many elements.
	probeElements    = 4096
	probeSharedBytes = 160 << 10
)

// writer writes a draft as a spec.
type writer struct {
	*draft
	page
	purpose
	inlined map[*formula.Var]bool
}

func (d *draft) text(p purpose) string {
	w := &writer{draft: d, purpose: p}
	for _, b := range d.buffers {
		if b.size == nil && p == final {
			extents := d.extents()
			b.size = formula.Product(extents[:min(len(extents), 3)]...)
		}
	}
	w.chooseNames()
	w.head()
	w.problem()
	w.params()
	w.lets()
	for _, b := range d.buffers {
		w.buffer(b)
	}
	w.launchTable()
	w.work()
	return strings.TrimSuffix(w.String(), "\n")
}

func neverInline(*formula.Var) bool { return false }

func (w *writer) spell(e *formula.Expr) string {
	return e.Spell(func(v *formula.Var) bool { return w.inlined[v] })
}

func (w *writer) values(list ...*formula.Expr) string {
	var spelled []string
	for _, e := range list {
		spelled = append(spelled, w.spell(e))
	}
	return value(spelled...)
}

func guessUnless(known bool) string {
	if known {
		return ""
	}
	return guessMark
}

func (w *writer) head() {
	w.line("", "# %s(%s)", w.FullName(), strings.Join(w.signature, ", "))
	w.line("", "# Check each line that is marked as a %s.", guessMark)
	w.line("", "source = %s", quote(literal(w.fromSpec(w.request.Source))))
	var options, macros, required []string
	for _, option := range w.request.Options {
		options = append(options, quote(literal(option)))
	}
	if options != nil {
		w.line("", "options = %s", list(options))
	}
	for _, v := range w.macros {
		macros = append(macros, quote(v.Name))
	}
	if slices.ContainsFunc(w.variables(parameter), w.wouldBeMistaken) {
		w.line("the parameters that are macros", "defines = %s", list(macros))
	}
	for _, condition := range w.requirements() {
		required = append(required, quote(w.spell(condition)))
	}
	if required != nil {
		w.line("as the source asserts", "require = %s", list(required))
	}
	w.end()
}

// wouldBeMistaken reports whether kerf, without defines, would get wrong whether a parameter is a macro.
func (w *writer) wouldBeMistaken(v *formula.Var) bool {
	inName := slices.ContainsFunc(w.templateFormulas(), func(e *formula.Expr) bool { return e != nil && e.Var == v })
	return w.settings[v].isMacro != (!inName && w.tree.Mentions(v.Name))
}

// requirements lists the file's assertions about nothing but parameters and constants.
func (w *writer) requirements() []*formula.Expr {
	return slices.DeleteFunc(w.conditions(), func(condition *formula.Expr) bool {
		var classes []class
		for _, v := range formula.Leaves(condition) {
			classes = append(classes, w.settings[v].class)
		}
		return w.purpose != final || condition.Value() != 1 || len(classes) == 0 || slices.Max(classes) != parameter
	})
}

// spellValue writes a value of v, which may be nil.
func (d *draft) spellValue(v *formula.Var, x float64) string {
	if s := d.settings[v]; s != nil && s.isBool {
		return fmt.Sprint(x != 0)
	}
	return formula.Numeral(x, v != nil && v.IsFloat)
}

func (w *writer) problem() {
	sizes := w.variables(size, count)
	if len(sizes) == 0 {
		return
	}
	w.line("a list gives several problems", "[problem]")
	for _, v := range sizes {
		here, onCard := w.spellValue(v, v.Value), cmp.Or(w.onCard[v], v.Value)
		if onCard != v.Value {
			here += " if device.emulated else " + spellSize(onCard)
		}
		w.line(guessUnless(v.Given != nil && onCard == ceiling(v)), "%s = %s", v.Name, value(here))
	}
	w.end()
}

func spellSize(n float64) string {
	if fraction, exponent := math.Frexp(n); fraction == 0.5 && n >= 1<<16 {
		return fmt.Sprint("2**", exponent-1)
	}
	return formula.Numeral(n, false)
}

func (w *writer) params() {
	params := w.variables(parameter)
	if len(params) == 0 {
		w.line("", "# For kerf tune, list the values of a macro, a template argument or the block:")
		w.line("", "# [params]")
		w.line("", "# BLOCK = [128, 256, 512]")
	} else {
		w.line("add values, and kerf tune tries them all", "[params]")
	}
	for _, v := range params {
		values := []string{w.spellValue(v, v.Value)}
		for _, other := range v.Given {
			if other != v.Value && w.purpose == final {
				values = append(values, w.spellValue(v, other))
			}
		}
		w.line(guessUnless(v.Given != nil), "%s = %s", v.Name, list(values))
	}
	w.end()
}

func (w *writer) lets() {
	lets := slices.DeleteFunc(formula.Vars(slices.Concat(w.formulas(), w.requirements())...), func(v *formula.Var) bool {
		return w.inlined[v] || v.Origin == formula.Device || v.Definition == nil && w.settings[v].class != constant
	})
	if len(lets) == 0 {
		return
	}
	w.line("", "[let]")
	for _, v := range lets {
		if v.Definition != nil {
			w.line(guessUnless(w.settings[v] == nil || v.Given != nil), "%s = %s", v.Name, w.values(v.Definition))
		} else {
			w.line(guessUnless(v.Given != nil), "%s = %s", v.Name, w.spellValue(v, v.Value))
		}
	}
	w.end()
}

var roleComments = map[role]string{
	update:      "the kernel reads it and writes it",
	accumulator: "atomics update it",
	partOutput:  "the kernel writes only part of it",
}

func (w *writer) buffer(b *buffer) {
	defer w.end()
	role := w.roleOf(b)
	key, content := w.content(b, w.purpose)
	w.line("", "[buffers.%s]", b.name)
	w.line("", "type = %s", quote(b.element.Name))
	switch {
	case b.symbol != "":
		w.line("", "size = %s", w.values(b.size))
		w.line("", "symbol = %s", quote(b.symbol))
		w.line(guessMark, "%s = %s", key, content)
		return
	case w.purpose == probe:
		w.line("", "size = %d", probeElements)
	case role == unused:
		w.line(guessMark+": the kernel did not use it", "size = %s", w.values(b.size))
	default:
		w.line(guessUnless(w.measured), "size = %s", w.values(b.size))
	}
	switch {
	case w.purpose != final:
		w.line("", "%s = %s\nrole = \"state\"", key, content)
		return
	case role == output:
	case role == partOutput || role == accumulator:
		w.line("", "fill = 0")
	case b.isIndex:
		w.line(guessMark+": the kernel uses them as indexes", "%s = %s", key, content)
	default:
		w.line(guessMark, "%s = %s", key, content)
	}
	if comment := roleComments[role]; comment != "" && w.measured {
		w.line(comment, `role = "inout"`)
	} else if comment != "" {
		w.line(guessMark, `role = "inout"`)
	}
	if role != input && role != unused {
		w.line("", `# expect = "..."  # element i's right value, in CUDA C++; until it is given, results are "unchecked"`)
	}
}
