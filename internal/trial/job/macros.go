package job

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/spec/expr"
)

// allowUnrollByZero silences the warning with which both compilers ignore "#pragma unroll 0".
const allowUnrollByZero = "--diag-suppress=20168"

// defineMacros takes the spec's defines or, without them, the parameters that
// the source mentions and that are no template arguments.
func (d *Pending) defineMacros(p *part) error {
	s, tree := d.Plan.Spec, p.Source
	if p.path != d.Plan.Launches[0].Source {
		s = s.Shared() // a variant's own names must not change the reference
	}
	names := s.Defines
	if names == nil && p.calls == nil { // a call gets the names as run-time values
		// Variants can share a file, in which a macro would break another's template of that name.
		templated := append(s.TemplateArguments(), slices.DeleteFunc(s.TemplateArgumentsOfAll(), func(name string) bool { return !tree.Binds(name) })...)
		names = slices.DeleteFunc(s.ParamNames(), func(name string) bool { return slices.Contains(templated, name) || !tree.Mentions(name) })
	}
	p.macros = names
	for _, name := range s.Implied {
		if tree.Mentions(name) && tree.Overrides(name) == "" {
			names = append(slices.Clip(names), name)
		}
	}
	for _, name := range names {
		value, has := d.Plan.Names.Get(name)
		if !has {
			continue // it is another variant's
		}
		text := expr.Text(value)
		if at := tree.Overrides(name); at != "" && !tree.DefinesAs(name, text) {
			return blame.Input.Errorf("%s", compile.Redefines(at, name))
		}
		switch {
		case value == true:
			text = "1"
		case value == false && tree.AsksIfDefined(name):
			continue
		case value == false:
			text = "0"
		case value == int64(0) && tree.OnlyAsksIfDefined(name):
			d.Notes = append(d.Notes, fmt.Sprintf("%s=0 still defines %[1]s, and %s only asks whether it is defined: use true and false", name, p.path))
		case value == int64(0) && slices.Contains(s.UnrollFactors, name) && !slices.Contains(p.Options, allowUnrollByZero):
			p.Options = append(slices.Clip(p.Options), allowUnrollByZero)
		}
		p.Defines = append(p.Defines, compile.Define{Name: name, Value: text})
	}
	return nil
}

// noteIdleParameters finds those that reach neither a source nor a launch, as after a misspelling.
func (d *Pending) noteIdleParameters() {
	s := d.Plan.Spec
	if d.Plan.Launches[0].Python != nil {
		return // only Python knows what its function takes
	}
	used := s.UsedInTrial()
	for _, b := range s.Buffers {
		used = append(used, source.Words(b.Each.Text+" "+b.Expect.Text+" "+b.Where.Text)...)
	}
	for _, l := range d.launches() {
		used = append(used, source.Words(l.Call+" "+d.Plan.Prepare.Text)...)
	}
	params := s.ParamNames()
	if s.Variant != nil {
		params = s.Variant.ParamNames() // a shared one may be meant for the other variants
	}
	for _, name := range params {
		isMacro := s.Defines == nil || slices.Contains(s.Defines, name)
		mentioned := slices.ContainsFunc(d.parts, func(p *part) bool {
			return (p.calls == nil || s.Defines != nil) && (p.Source.Mentions(name) || p.Source.Untracked)
		})
		if !slices.Contains(used, name) && !s.Derives(name) && !(isMacro && mentioned) && len(s.Launches) == len(d.Plan.Launches) {
			note := fmt.Sprintf("the parameter %s has no effect: it reaches neither %s nor a launch", name, d.parts[0].path)
			if d.parts[0].calls != nil && d.parts[0].Source.Mentions(name) {
				note += fmt.Sprintf("; with a call it is a macro only if the spec says defines = [%q]", name)
			}
			d.Notes = append(d.Notes, note)
		}
	}
}

// macroHint suggests defines where the guess at the macros may have caused a compile error.
func (d *Pending) macroHint(p *part, message string) string {
	if d.Plan.Spec.Defines != nil {
		return ""
	}
	macros := slices.Clone(p.macros)
	list := func(names []string) string {
		return "defines = " + strings.ReplaceAll(fmt.Sprintf("%q", names), " ", ", ")
	}
	for _, b := range d.Plan.Names {
		if strings.Contains(message, `identifier "`+b.Name+`" is undefined`) && !slices.Contains(macros, b.Name) {
			return fmt.Sprintf("\n%s is no macro unless the spec says so: %s", b.Name, list(append(macros, b.Name)))
		}
	}
	for i, name := range macros {
		if p.Source.Binds(name) {
			return fmt.Sprintf("\nkerf made the parameter %s a macro because the source mentions it; if it is not one, say %s", name, list(slices.Delete(macros, i, i+1)))
		}
	}
	return ""
}
