package spec

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
)

// Budget is how much of a space to try. Any of its limits may be 0, for none.
type Budget struct {
	Count    int
	Time     time.Duration
	Fraction float64
}

func isT1(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

// t1Reader reads the T1 format of Kernel Tuner, KTT and BAT. Real files bend its
// schema and add keys of their own, so it looks only at the keys that it needs.
type t1Reader struct {
	reader
	*Spec
	locate    locator
	constants []*node // those that an expression may name, and that are not yet among the Lets
}

// parseT1 reads a T1 file. What is wrong only with its kernel goes to Unrunnable, so that its space can still be counted.
func parseT1(path, text string, locate locator) (*Spec, error) {
	root, err := parseJSON(path, text)
	if err != nil {
		return nil, err
	}
	if root.get("ConfigurationSpace") == nil {
		return nil, Pos{File: path}.Errorf("a spec in JSON is a T1 file, and this has no ConfigurationSpace; if it holds results, --replay takes it")
	}
	kernel := root.get("KernelSpecification")
	s := &Spec{Path: path, files: map[string]datafile.File{}}
	meaning := sha256.New()
	for _, key := range []string{"ConfigurationSpace", "KernelSpecification", "BenchmarkConfig"} {
		if n := root.get(key); n != nil {
			fmt.Fprint(meaning, key, n.canonical())
		}
	}
	s.Digest = fmt.Sprintf("%x", meaning.Sum(nil))
	r := &t1Reader{Spec: s, locate: locate}
	if config := root.get("BenchmarkConfig"); config != nil && config.kind == tableNode {
		r.constants = slices.Clone(config.items)
	}
	if size := kernel.get("ProblemSize"); size != nil {
		r.constants = append(r.constants, &node{key: size.key, pos: size.pos, kind: listNode, items: r.list(size)})
	}
	r.space(root.get("ConfigurationSpace"))
	r.budget(root.get("Budget"))
	if r.err == nil {
		r.resolveNames(s)
	}
	if r.err != nil {
		return nil, r.err
	}
	spaceOnly := *s
	r.kernel(r.need(root, "a T1 file", "KernelSpecification"))
	if r.err != nil {
		spaceOnly.Unrunnable = r.err
		return &spaceOnly, nil
	}
	return s, nil
}

func (r *t1Reader) space(n *node) {
	for _, param := range r.list(r.need(n, n.key, "TuningParameters")) {
		name, values := r.text(r.need(param, "a parameter", "Name")), r.need(param, "a parameter", "Values")
		if r.err != nil {
			return
		}
		values.key = name
		r.Params = append(r.Params, Axis{[]string{name}, r.values(values)})
	}
	r.Defines = append([]string{}, r.ParamNames()...)
	for _, axis := range r.Params {
		r.adoptConstants(axis.Values)
	}
	for _, condition := range r.list(n.get("Conditions")) {
		if condition.kind == tableNode {
			condition = r.need(condition, "a condition", "Expression")
		}
		r.Require = append(r.Require, r.formula(condition))
	}
}

var overValues = regexp.MustCompile(`\b(max|min|len)\s*\(\s*(\w+)\s*\)`)

// formula reads an expression, in which max, min and len of a parameter are over its values.
func (r *t1Reader) formula(n *node) Expr {
	if n == nil {
		return Expr{}
	}
	return r.compose(n, "%s", r.source(n))
}

// compose makes an expression that is blamed on n.
func (r *t1Reader) compose(n *node, format string, args ...any) Expr {
	e := r.parse(n, overValues.ReplaceAllStringFunc(fmt.Sprintf(format, args...), func(call string) string {
		words := overValues.FindStringSubmatch(call)
		if i := slices.Index(r.ParamNames(), words[2]); i >= 0 {
			if values, err := r.Params[i].Values.Eval(nil); err == nil {
				return words[1] + "(" + expr.Repr(asList(values)) + ")"
			}
			return fmt.Sprintf("%s((%s))", words[1], r.Params[i].Values)
		}
		return call
	}))
	r.adoptConstants(e)
	return e
}

// adoptConstants defines ProblemSize, or a name in BenchmarkConfig, when it is first used.
func (r *t1Reader) adoptConstants(e Expr) {
	for _, name := range e.Names() {
		at := slices.IndexFunc(r.constants, func(n *node) bool { return n.key == name })
		if at >= 0 && !slices.Contains(r.scalarNames(), name) {
			n := r.constants[at]
			r.constants = slices.Delete(r.constants, at, at+1)
			value := r.formula(n)
			r.Lets = append(r.Lets, Let{name, value})
		}
	}
}

func (r *t1Reader) budget(list *node) {
	for _, n := range r.list(list) {
		kind := r.choice(r.need(n, "a budget", "Type"), "ConfigurationCount", "TuningDuration", "ConfigurationFraction")
		amount := r.number(r.need(n, "a budget", "BudgetValue"), 0)
		switch {
		case amount <= 0 || amount > 1e9 || kind == "ConfigurationFraction" && amount > 1:
			r.fail(n.pos, "%v cannot be a %s", amount, kind)
		case kind == "ConfigurationCount":
			r.Budget.Count = max(int(amount), 1)
		case kind == "TuningDuration":
			r.Budget.Time = time.Duration(amount * float64(time.Second))
		default:
			r.Budget.Fraction = amount
		}
	}
}

func (r *t1Reader) number(n *node, otherwise float64) float64 {
	if n == nil {
		return otherwise
	}
	x, ok := expr.Float(n.scalar)
	if !ok {
		r.fail(n.pos, "%s must be a number, not %s", n.key, n.describe())
	}
	return x
}
