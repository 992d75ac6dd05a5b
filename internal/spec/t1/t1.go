// Package t1 reads the T1 files of Kernel Tuner, KTT and BAT as specs.
package t1

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
	"kerf/internal/spec"
	"kerf/internal/spec/document"
	"kerf/internal/spec/expr"
)

// reader reads the T1 format of Kernel Tuner, KTT and BAT. Real files depart from its
// schema and add keys of their own, so it looks only at the keys that it needs.
type reader struct {
	document.Reader
	*spec.Spec
	locate    locator
	constants []*document.Node // those that an expression may name, and that are not yet among the Lets
}

// Parse reads a T1 file. What is wrong only with its kernel goes to Unrunnable, so that its space can still be counted.
func Parse(w workspace.Workspace, path, text string) (*spec.Spec, error) {
	return parse(w, path, text, locateOnDisk)
}

// ParseBundled is Parse for a file out of a bundle. packed lists the files that the bundle was made from.
func ParseBundled(w workspace.Workspace, path, text string, packed []string) (*spec.Spec, error) {
	return parse(w, path, text, locateAmong(packed))
}

func parse(w workspace.Workspace, path, text string, locate locator) (*spec.Spec, error) {
	root, err := document.ParseJSON(path, text)
	if err != nil {
		return nil, err
	}
	if root.Get("ConfigurationSpace") == nil {
		return nil, spec.Pos{File: path}.Errorf("a spec in JSON is a T1 file, and this has no ConfigurationSpace; if it holds results, --replay takes it")
	}
	kernel := root.Get("KernelSpecification")
	s := &spec.Spec{Workspace: w, Path: path, Dir: filepath.Dir(path)}
	meaning := sha256.New()
	for _, key := range []string{"ConfigurationSpace", "KernelSpecification", "BenchmarkConfig"} {
		if n := root.Get(key); n != nil {
			fmt.Fprint(meaning, key, n.Canonical())
		}
	}
	s.Digest = fmt.Sprintf("%x", meaning.Sum(nil))
	r := &reader{Spec: s, locate: locate}
	if config := root.Get("BenchmarkConfig"); config != nil && config.Kind == document.Table {
		r.constants = slices.Clone(config.Items)
	}
	if size := kernel.Get("ProblemSize"); size != nil {
		r.constants = append(r.constants, &document.Node{Key: size.Key, Pos: size.Pos, Kind: document.List, Items: r.List(size)})
	}
	r.space(root.Get("ConfigurationSpace"))
	r.budget(root.Get("Budget"))
	if r.Err == nil {
		r.Err = s.ResolveNames()
	}
	if r.Err != nil {
		return nil, r.Err
	}
	spaceOnly := *s
	r.kernel(r.Need(root, "a T1 file", "KernelSpecification"))
	if r.Err != nil {
		spaceOnly.Unrunnable = r.Err
		return &spaceOnly, nil
	}
	return s, nil
}

func (r *reader) space(n *document.Node) {
	for _, param := range r.List(r.Need(n, n.Key, "TuningParameters")) {
		name, values := r.Text(r.Need(param, "a parameter", "Name")), r.Need(param, "a parameter", "Values")
		if r.Err != nil {
			return
		}
		values.Key = name
		r.Params = append(r.Params, spec.Axis{Names: []string{name}, Values: r.Values(values)})
	}
	r.Defines = append([]string{}, r.ParamNames()...)
	r.UnrollFactors = slices.DeleteFunc(r.ParamNames(), func(name string) bool { return !strings.Contains(name, "loop_unroll_factor") })
	for _, axis := range r.Params {
		r.adoptConstants(axis.Values)
	}
	for _, condition := range r.List(n.Get("Conditions")) {
		if condition.Kind == document.Table {
			condition = r.Need(condition, "a condition", "Expression")
		}
		r.Require = append(r.Require, r.formula(condition))
	}
}

var overValues = lazy.Regexp(`\b(max|min|len)\s*\(\s*(\w+)\s*\)`)

// formula reads an expression, in which max, min and len of a parameter are over its values.
func (r *reader) formula(n *document.Node) spec.Expr {
	if n == nil {
		return spec.Expr{}
	}
	return r.compose(n, "%s", r.Source(n))
}

// compose makes an expression whose errors name n's line.
func (r *reader) compose(n *document.Node, format string, args ...any) spec.Expr {
	e := r.Parse(n, overValues().ReplaceAllStringFunc(fmt.Sprintf(format, args...), func(call string) string {
		words := overValues().FindStringSubmatch(call)
		if i := slices.Index(r.ParamNames(), words[2]); i >= 0 {
			if values, err := r.Params[i].Values.Eval(nil); err == nil {
				return words[1] + "(" + expr.Repr(spec.AsList(values)) + ")"
			}
			return fmt.Sprintf("%s((%s))", words[1], r.Params[i].Values)
		}
		return call
	}))
	r.adoptConstants(e)
	return e
}

// adoptConstants defines ProblemSize, or a name in BenchmarkConfig, when it is first used.
func (r *reader) adoptConstants(e spec.Expr) {
	for _, name := range e.Names() {
		at := slices.IndexFunc(r.constants, func(n *document.Node) bool { return n.Key == name })
		if at >= 0 && !slices.Contains(r.ScalarNames(), name) {
			n := r.constants[at]
			r.constants = slices.Delete(r.constants, at, at+1)
			value := r.formula(n)
			r.Lets = append(r.Lets, spec.Let{Name: name, Value: value})
		}
	}
}

func (r *reader) budget(list *document.Node) {
	for _, n := range r.List(list) {
		kind := r.Choice(r.Need(n, "a budget", "Type"), "ConfigurationCount", "TuningDuration", "ConfigurationFraction")
		amount := r.Number(r.Need(n, "a budget", "BudgetValue"), 0)
		switch {
		case amount <= 0 || amount > 1e9 || kind == "ConfigurationFraction" && amount > 1:
			r.Fail(n.Pos, "%v cannot be a %s", amount, kind)
		case kind == "ConfigurationCount":
			r.Budget.Count = max(int(amount), 1)
		case kind == "TuningDuration":
			r.Budget.Time = time.Duration(amount * float64(time.Second))
		default:
			r.Budget.Fraction = amount
		}
	}
}
