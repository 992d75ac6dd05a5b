package starter

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/engine/starter/formula"
)

func (w *writer) launchTable() {
	from, l := "", w.launch
	if l != nil {
		from = oneLine(fmt.Sprintf("from %s:%d", filepath.Base(l.File), l.Line))
	}
	w.line(from, "[[launch]]")
	isGuessed := slices.ContainsFunc(w.template, func(t templateArgument) bool { return t.isGuessedType })
	w.line(guessUnless(!isGuessed), "kernel = %s", quote(w.instance(func(e *formula.Expr) string { return "{" + w.spell(e) + "}" })))
	w.line(guessUnless(l != nil && l.Grid != nil), "grid   = %s", w.values(w.grid...))
	w.line(guessUnless(l != nil && l.Block != nil), "block  = %s", w.values(w.block...))
	switch {
	case w.measuresShared && w.purpose != final:
		w.line("", "shared = %d", probeSharedBytes)
	case w.measuresShared && !w.measured:
		w.line(guessMark+", in bytes", "shared = %s", w.values(formula.Product(append([]*formula.Expr{formula.Int(16)}, w.block...)...)))
	case w.shared != nil && !w.shared.Is(0):
		w.line("bytes", "shared = %s", w.values(w.shared))
	}
	if w.isCooperative() {
		w.line("", "cooperative = true")
	}
	var args []string
	for _, a := range w.args {
		args = append(args, w.argument(a))
	}
	if line := list(args); len(line) > 120 && strings.Contains(line, "{") {
		w.line("", "args   = [\n  %s,\n]", strings.Join(args, ",\n  "))
	} else {
		w.line("", "args   = %s", line)
	}
	w.end()
}

func (w *writer) argument(a *argument) string {
	switch {
	case a.isNull:
		return `"None"`
	case a.buffer != nil:
		return quote(a.buffer.name)
	case a.isBool && a.number.IsNumber():
		return fmt.Sprint(a.number.Number != 0)
	case a.isBool && a.number.Value() != 0 && a.number.Value() != 1:
		return w.values(formula.Apply("!=", a.number, formula.Int(0)))
	case a.number != nil:
		return w.values(a.number)
	}
	var members []string
	for _, member := range a.members {
		if text := w.argument(member); a.isList {
			members = append(members, text)
		} else if text != "{}" {
			members = append(members, member.name+" = "+text)
		}
	}
	switch {
	case a.isList:
		return list(members)
	case members == nil:
		return "{}"
	}
	return "{ " + strings.Join(members, ", ") + " }"
}
