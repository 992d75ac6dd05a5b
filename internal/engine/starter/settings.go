package starter

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"kerf/internal/engine/starter/formula"
)

// class says which table of the spec has a variable.
type class int

const (
	constant  class = iota // [let]
	parameter              // [params]
	size                   // [problem], and scaled to suit the emulator
	count                  // [problem], and always small
)

// setting is what is known of a variable that has no definition.
type setting struct {
	class
	isMacro    bool
	isCompiled bool // another value needs another compile
	isBool     bool
	isChoice   bool // a guessed flag or mode
}

// nearest picks the value with the least ratio to a target.
func nearest(values []float64, target float64) float64 {
	distance := func(x float64) float64 { return math.Abs(math.Log((math.Abs(x) + 1) / (target + 1))) }
	return slices.MinFunc(values, func(a, b float64) int { return cmp.Compare(distance(a), distance(b)) })
}

// classify gives each variable its setting.
func (d *draft) classify() {
	d.useEqualities()
	d.tieBlockToTemplate()
	d.mergeHiddenSizes()
	leaves := formula.Leaves(d.formulas()...)
	isConvolution := slices.ContainsFunc(leaves, func(v *formula.Var) bool { return convolutionName().MatchString(v.Name) })
	for _, v := range leaves {
		if d.settings[v] == nil {
			d.settings[v] = d.settingOf(v, isConvolution)
		}
	}
	d.definePitches()
}

func (d *draft) settingOf(v *formula.Var, isConvolution bool) *setting {
	const largestCount, largestExponent = 32, 10
	in := func(list ...*formula.Expr) bool { return slices.Contains(formula.Leaves(list...), v) }
	isPassed := in(d.argumentFormulas()...)
	if v.Given != nil {
		v.Value = v.Given[0]
	}
	switch {
	case v.IsFloat && v.Given == nil:
		v.Value = likelyFloat(v.Name)
	case v.IsFloat, v.Origin == formula.Device, in(d.templateFormulas()...):
	case v.Origin == formula.Global && v.Given != nil && (v.Cxx != "" || d.seesConstant(v.Name) || in(d.block...)):
	case in(d.block...) && (!isPassed || v.Given != nil || blockName().MatchString(v.Name)):
		return &setting{class: parameter}
	case d.isExponent(v) && (v.Given == nil || v.Value > largestExponent):
		v.Value, v.Given = largestExponent, nil
		return &setting{class: count}
	case v.Given == nil && d.isSplitAmongBlocks(v):
		return &setting{class: size}
	case v.Given == nil:
		return guessSetting(v, isPassed, isConvolution)
	case !isPassed && (v.Value <= largestCount && v.Origin != formula.Local || d.divides(v) || !in(d.grid...)), v.Value <= 0:
	case batchName().MatchString(v.Name):
		v.Value = min(v.Value, 2)
		return &setting{class: count}
	case v.Value <= largestCount:
		return &setting{class: count}
	default:
		return &setting{class: size}
	}
	return &setting{class: constant}
}

// divides reports whether the grid divides by v, as by a tile's side that the kernel has its own copy of.
func (d *draft) divides(v *formula.Var) bool {
	return slices.ContainsFunc(divisions(d.grid), func(division *formula.Expr) bool { return slices.Contains(formula.Leaves(division.Args[1]), v) })
}

// isExponent reports whether v is a size's logarithm.
func (d *draft) isExponent(v *formula.Var) (found bool) {
	for _, e := range d.launchFormulas() {
		e.Walk(func(part *formula.Expr) bool {
			found = found || part.Op == "<<" && part.Args[1].Var == v
			return true
		})
	}
	return found || strings.HasPrefix(v.Name, "log2")
}

// definePitches makes a distance between rows that the file does not give as long as the longest row could be.
func (d *draft) definePitches() {
	var longest *formula.Expr
	var pitches []*formula.Var
	for _, v := range d.variables(size) {
		switch {
		case v.Given == nil && pitchName().MatchString(v.Name):
			pitches = append(pitches, v)
		case longest == nil:
			longest = formula.Of(v)
		default:
			longest = formula.Apply("max", longest, formula.Of(v))
		}
	}
	for _, v := range pitches {
		v.Definition = longest
	}
}

// isSplitAmongBlocks reports whether the grid is v divided by something.
func (d *draft) isSplitAmongBlocks(v *formula.Var) bool {
	return slices.ContainsFunc(divisions(d.grid), func(division *formula.Expr) bool { return division.Args[0].Resolved().Var == v })
}

func divisions(list []*formula.Expr) (found []*formula.Expr) {
	for _, e := range list {
		e.Walk(func(part *formula.Expr) bool {
			if part.Op == "//" || part.Op == "ceil_div" || part.Op == "%" {
				found = append(found, part)
			}
			return true
		})
	}
	return found
}

// useEqualities defines a variable that the file asserts to equal a formula of others.
func (d *draft) useEqualities() {
	for _, condition := range d.conditions() {
		for side := 0; side < 2 && condition.Op == "=="; side++ {
			v, other := condition.Args[side].Var, condition.Args[1-side]
			if v != nil && v.Origin == formula.Local && v.Definition == nil && v.Given == nil && d.settings[v] == nil && !slices.Contains(formula.Vars(other), v) {
				v.Definition = other
				break
			}
		}
	}
}

// tieBlockToTemplate lets a template's argument that is named like a block be the block too,
// if the launch gives both the same number or leaves the block open.
func (d *draft) tieBlockToTemplate() {
	for _, t := range d.template {
		for axis, side := range d.block {
			if t.number == nil || !blockName().MatchString(t.name) || slices.Contains(formula.Vars(t.number), side.Var) {
				continue
			}
			v := side.Var
			isLocal := v != nil && v.Origin == formula.Local && v.Definition == nil && d.settings[v] == nil
			isSame := (side.IsNumber() || isLocal && len(v.Given) == 1) && side.Value() == t.number.Value()
			isOpen := isLocal && v.Given == nil && len(d.block) == 1 && t.number.Value() >= 32 && t.number.Value() <= 1024
			if isLocal && (isSame || isOpen) {
				v.Definition = t.number
			} else if isSame {
				d.block[axis] = t.number
			}
		}
	}
}

// mergeHiddenSizes makes an argument such as rows = batch * length a size of its own, if nothing else needs those factors.
func (d *draft) mergeHiddenSizes() {
	for _, a := range numbers(d.args) {
		v := a.number.Var
		if v == nil || v.Definition == nil || v.Definition.Floating() {
			continue
		}
		definition, factors := v.Definition, formula.Leaves(v.Definition)
		v.Definition = nil
		needed := formula.Leaves(d.formulas()...)
		if slices.ContainsFunc(factors, func(f *formula.Var) bool { return slices.Contains(needed, f) || f.Origin == formula.Device }) {
			v.Definition = definition
		} else if !slices.ContainsFunc(factors, func(f *formula.Var) bool { return len(f.Given) != 1 }) {
			v.Given = []float64{definition.Value()}
		}
	}
}

// variables lists those of the spec that have one of these classes.
func (d *draft) variables(classes ...class) []*formula.Var {
	return slices.DeleteFunc(formula.Leaves(d.formulas()...), func(v *formula.Var) bool {
		return d.settings[v] == nil || !slices.Contains(classes, d.settings[v].class)
	})
}
