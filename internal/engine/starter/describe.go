package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/compile"
	"kerf/internal/engine/starter/formula"
)

var (
	undefinedName = lazy.Regexp(`identifier "(\w+)" is undefined|'(\w+)' was not declared`)
	macroName     = lazy.Regexp(`^_*[A-Z]`)
	arrayBound    = lazy.Regexp(`IA(\d+)_c`)
)

// unit is the source with the present values of its macros.
func (d *draft) unit() compile.Unit {
	unit := compile.Unit{Source: d.tree, Options: d.options, Tile: d.tree.IsTile(d.FullName())}
	for _, v := range d.macros {
		unit.Defines = append(unit.Defines, compile.Define{Name: v.Name, Value: formula.Numeral(v.Value, false)})
	}
	return unit
}

func (d *draft) kernelUnit() compile.Unit {
	unit := d.unit()
	unit.Kernels = []string{d.instance(func(e *formula.Expr) string { return d.spellValue(e.Var, e.Value()) })}
	return unit
}

// describe asks the compiler for the types of the kernel's parameters. A name in capitals that it misses is taken for a macro to define.
func (d *draft) describe(ctx context.Context) ([]compile.Param, error) {
	var first *compile.Error
	tried := ""
	for otherTypes := []string{"int"}; ; {
		d.computeConstants(ctx, d.templateFormulas())
		unit := d.kernelUnit()
		binary, err := d.computeConstants(ctx, d.hostFormulas(), unit)[0].Wait(ctx)
		failure, _ := errors.AsType[*compile.Error](err)
		switch {
		case err == nil:
			return binary.Kernels[unit.Kernels[0]].Params, nil
		case failure == nil:
			return nil, err
		case d.defineMissing(failure):
			continue
		case first == nil:
			first, tried = failure, d.triedInstance(unit.Kernels[0])
		}
		if len(otherTypes) == 0 || !d.replaceGuessedTypes(otherTypes[0]) {
			return nil, blame.Kernel.Errorf("%s%s%s", first.Message, d.triedMacros(), tried)
		}
		otherTypes = otherTypes[1:]
	}
}

func (d *draft) defineMissing(failure *compile.Error) (found bool) {
	for _, match := range undefinedName().FindAllStringSubmatch(failure.Message, -1) {
		name := match[1] + match[2]
		if macroName().MatchString(name) && !slices.Contains(d.undefined, name) {
			d.undefined, found = append(d.undefined, name), true
			d.addMacro(name, d.likelyValue(name))
		}
	}
	return found
}

func (d *draft) triedInstance(name string) string {
	if d.template == nil {
		return ""
	}
	return fmt.Sprintf("\nkerf init tried %s; --kernel '%s<…>' gives other arguments", name, d.FullName())
}

func (d *draft) triedMacros() (text string) {
	for _, name := range d.undefined {
		text += fmt.Sprintf("\n%s is undefined, so kerf init tried it as %v; if it is no number, define it with -D", name, d.likelyValue(name))
	}
	return text
}

func (d *draft) replaceGuessedTypes(with string) (found bool) {
	for i := range d.template {
		if t := &d.template[i]; t.isGuessedType {
			t.text, found = with, true
		}
	}
	return found
}

// hostFormulas lists what may hold a constant, as far as that is known before the parameters' types are.
func (d *draft) hostFormulas() (list []*formula.Expr) {
	for _, s := range d.symbols() {
		list = append(list, s.bytes)
	}
	if d.launch == nil {
		return append(list, d.launchBound())
	}
	list = slices.Concat(list, d.grid, d.block, []*formula.Expr{d.shared})
	for i, param := range d.Params {
		if !param.Type.Has("*") {
			list = append(list, d.launch.Number(i, ""))
		}
	}
	return list
}

// computeConstants has the compiler give constants such as Traits::size their values. One that it cannot is left to be guessed.
// It submits the other units at the same time, so that they can share a program, and returns them.
func (d *draft) computeConstants(ctx context.Context, list []*formula.Expr, others ...compile.Unit) []*compile.Pending {
	constants := slices.DeleteFunc(formula.Leaves(list...), func(v *formula.Var) bool { return v.Cxx == "" || v.Given != nil })
	units := slices.Clone(others)
	for _, v := range constants {
		unit := d.unit()
		unit.Symbols = []string{"kerf_mark<char[(long long)(" + v.Cxx + ") + 1]>"}
		units = append(units, unit)
	}
	pending := d.compiler.Submit(units)
	for i, v := range constants {
		binary, err := pending[len(others)+i].Wait(ctx)
		if err != nil {
			continue
		}
		if match := arrayBound().FindStringSubmatch(binary.Symbols[units[len(others)+i].Symbols[0]]); match != nil {
			bound, _ := strconv.ParseFloat(match[1], 64)
			v.Value, v.Given = bound-1, []float64{bound - 1}
		}
	}
	return pending[:len(others)]
}

// launchBound returns the first argument of __launch_bounds__, or nil.
func (d *draft) launchBound() *formula.Expr {
	at := d.Head.Index("__launch_bounds__", "(")
	if at < 0 {
		return nil
	}
	return d.host.Constant(d.Head.Inside(at+1).Until(), d.templateNumbers())
}
