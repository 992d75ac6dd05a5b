package starter

import (
	"slices"
	"strings"

	"kerf/internal/engine/starter/formula"
	"kerf/internal/spec/expr"
)

// chooseNames makes every name one that a spec can take, once. A macro must keep its own, and a buffer has the next pick.
// A variable that is used once, and is no argument, gives way to its definition.
func (w *writer) chooseNames() {
	taken := map[string]bool{"i": true, "device": true, "blocks_per_sm": true}
	claim := func(name *string) {
		if *name == "" || strings.ContainsFunc(*name, func(r rune) bool { return r > '~' }) {
			*name = "arg"
		}
		for !expr.IsName(*name) || taken[*name] {
			*name += "_"
		}
		taken[*name] = true
	}
	for _, v := range w.macros {
		taken[v.Name] = true
	}
	for _, b := range w.buffers {
		claim(&b.name)
	}
	list := slices.Concat(w.formulas(), w.requirements())
	uses := countUses(list)
	w.inlined = map[*formula.Var]bool{}
	var passed []*formula.Var
	for _, e := range w.argumentFormulas() {
		passed = append(passed, e.Var)
	}
	vars := formula.Vars(list...)
	slices.SortStableFunc(vars, func(a, b *formula.Var) int {
		return min(slices.Index(passed, b), 0) - min(slices.Index(passed, a), 0)
	})
	for _, v := range vars {
		w.inlined[v] = v.Definition != nil && (uses[v] == 1 && !slices.Contains(passed, v) || v.Definition.Op == "" && !slices.Contains(passed, v))
		if !w.inlined[v] && v.Origin != formula.Device && !slices.Contains(w.macros, v) {
			claim(&v.Name)
		}
	}
}

// countUses counts the uses in each definition once.
func countUses(list []*formula.Expr) map[*formula.Var]int {
	uses := map[*formula.Var]int{}
	for _, e := range list {
		e.Walk(func(part *formula.Expr) bool {
			uses[part.Var]++
			return part.Var == nil || uses[part.Var] == 1
		})
	}
	return uses
}
