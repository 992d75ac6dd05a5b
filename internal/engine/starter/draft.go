package starter

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/compile"
	"kerf/internal/compile/source/outline"
	"kerf/internal/device"
	"kerf/internal/engine/starter/formula"
	"kerf/internal/engine/starter/hostcode"
)

// draft is a spec that is being worked out, from one of the file's launches or from none.
type draft struct {
	*kernel
	host   *hostcode.Reader
	launch *hostcode.Launch // nil if everything is guessed

	template  []templateArgument
	types     []compile.Param
	signature []string
	args      []*argument
	buffers   []*buffer
	shape
	shared *formula.Expr
	// measuresShared is set if the size of dynamic shared memory comes from the emulator, and not from the file.
	measuresShared bool

	macros   []*formula.Var
	settings map[*formula.Var]*setting
	variant  variant
	// measured is set once the buffers' sizes rest on what the kernel did.
	measured bool
	onCard   values // the sizes for a GPU
}

// shape is a launch's grid and block.
type shape struct{ grid, block []*formula.Expr }

func (k *kernel) newDraft(ctx context.Context, use *outline.Use, dev device.Info) (*draft, error) {
	d := &draft{kernel: k, host: hostcode.NewReader(k.program, dev), settings: map[*formula.Var]*setting{}}
	if use != nil {
		d.launch = d.host.Launch(*use)
		d.grid, d.block, d.shared = d.launch.Grid, d.launch.Block, d.launch.Shared
	}
	for _, macro := range k.tree.NumericDefaults() {
		isGiven := slices.ContainsFunc(k.defined, func(d string) bool { return strings.Split(d, "=")[0] == macro[0] })
		if value, _ := strconv.ParseFloat(macro[1], 64); !isGiven {
			d.addMacro(macro[0], value).Given = []float64{value}
		}
	}
	for _, name := range k.undefined {
		d.addMacro(name, k.likelyValue(name))
	}
	d.instantiate()
	types, err := d.describe(ctx)
	if err != nil {
		return nil, err
	}
	d.readArguments(ctx, types)
	d.addSymbols()
	d.dropUnknownParts()
	d.measuresShared = d.shared == nil && k.usesDynamicShared()
	d.classify()
	return d, ctx.Err()
}

// dropUnknownParts leaves to the search a part of the launch that is only a variable without a value.
func (d *draft) dropUnknownParts() {
	known := formula.Leaves(slices.Concat(d.argumentFormulas(), d.templateFormulas())...)
	isUnknown := func(e *formula.Expr) bool {
		v := e.Resolved().Var
		return v != nil && v.Given == nil && v.Origin == formula.Local && !slices.Contains(known, v)
	}
	if d.shared != nil && isUnknown(d.shared) {
		d.shared = nil
	}
	if len(d.block) == 1 && isUnknown(d.block[0]) && d.uses("threadIdx", ".", "y") && !slices.Contains(formula.Leaves(d.grid...), d.block[0].Resolved().Var) {
		d.block, d.launch.Block = nil, nil
	}
	if len(d.grid) == 1 && isUnknown(d.grid[0]) && len(known) > 0 && gridName().MatchString(d.grid[0].Resolved().Var.Name) {
		d.grid, d.launch.Grid = nil, nil
	}
}

func (d *draft) addMacro(name string, value float64) *formula.Var {
	v := d.host.Name(name, formula.Global)
	v.Value, d.macros = value, append(d.macros, v)
	d.settings[v] = &setting{class: parameter, isMacro: true, isCompiled: true}
	return v
}

// numbers lists the arguments that are numbers, and the members of struct arguments that are.
func numbers(args []*argument) (list []*argument) {
	for _, a := range args {
		if a.number != nil {
			list = append(list, a)
		}
		list = append(list, numbers(a.members)...)
	}
	return list
}

func (d *draft) argumentFormulas() (list []*formula.Expr) {
	for _, a := range numbers(d.args) {
		list = append(list, a.number)
	}
	return list
}

func (d *draft) templateFormulas() (list []*formula.Expr) {
	for _, t := range d.template {
		list = append(list, t.number)
	}
	return list
}

// launchFormulas lists all that the [[launch]] has. Some may be nil.
func (d *draft) launchFormulas() []*formula.Expr {
	return slices.Concat(d.argumentFormulas(), d.templateFormulas(), d.block, d.grid, []*formula.Expr{d.shared})
}

// formulas lists all that the spec has. Some may be nil.
func (d *draft) formulas() []*formula.Expr {
	list := d.launchFormulas()
	for _, v := range d.macros {
		list = append(list, formula.Of(v))
	}
	for _, b := range d.buffers {
		list = append(list, b.size, b.limit)
	}
	return list
}

// conditions lists the file's assertions that are about the spec's own variables.
func (d *draft) conditions() (list []*formula.Expr) {
	if d.launch == nil {
		return nil
	}
	known := formula.Leaves(d.formulas()...)
	for _, condition := range d.launch.Conditions {
		if !slices.ContainsFunc(formula.Leaves(condition), func(v *formula.Var) bool { return !slices.Contains(known, v) }) {
			list = append(list, condition)
		}
	}
	return list
}

func (d *draft) isCooperative() bool {
	if d.launch != nil {
		return d.launch.Cooperative
	}
	return d.uses("this_grid") && d.uses("sync")
}
