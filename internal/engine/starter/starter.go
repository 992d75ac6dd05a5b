// Package starter writes a first spec for a kernel, from its signature and by trying its guesses out.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/suggest"
	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/run"
	"kerf/internal/result"
	"kerf/internal/spec/tomlspec"
	"kerf/internal/trial/job"
)

// Request names a kernel, and where its spec is to lie.
type Request struct {
	Workspace    workspace.Workspace
	Source, Spec string
	Kernel       string // "" for the first
}

// Spec is a spec's text, with the result of running it on the emulator.
type Spec struct {
	Text   string
	Result *result.Result
	Kernel string
	Others []string // the source's other kernels
}

// searchLimit bounds the search for guesses that run.
const searchLimit = 20 * time.Second

// Write tries guesses on a device until the kernel runs and writes all its outputs. Failing that, it gives the best of them.
// code is the backend's.
func Write(ctx context.Context, backend experiment.Backend, code *job.Sources, r Request) (*Spec, error) {
	k, err := readKernel(r)
	if err == nil {
		err = k.describe(ctx, code.Compiler)
	}
	if err != nil {
		return nil, err
	}
	var best *Spec
	started := time.Now()
	for _, g := range k.guesses() {
		next := &Spec{Text: k.text(g), Kernel: k.name, Others: k.others}
		if next.Result, err = try(ctx, backend, r, next.Text); err != nil {
			return nil, err
		}
		if best == nil || merit(next.Result) > merit(best.Result) {
			best = next
		}
		if merit(best.Result) == whole || best.Result.Status == result.Unsupported || time.Since(started) > searchLimit {
			break
		}
	}
	return best, nil
}

const (
	failed = iota
	partial
	whole
)

func merit(r *result.Result) int {
	switch {
	case !r.Status.Passed():
		return failed
	case slices.ContainsFunc(r.Notes, func(note string) bool { return strings.HasSuffix(note, "never written") }):
		return partial
	}
	return whole
}

func try(ctx context.Context, backend experiment.Backend, r Request, text string) (*result.Result, error) {
	parsed, err := tomlspec.Parse(r.Workspace, r.Spec, text)
	if err != nil {
		return nil, err
	}
	found, err := run.Spec(ctx, experiment.New(backend, experiment.Request{Spec: parsed, Timeout: searchLimit / 2}, event.Ignore))
	if err != nil && ctx.Err() == nil && blame.Of(err) == blame.Input {
		return &result.Result{Status: result.LaunchError, Message: err.Error()}, nil
	} else if err != nil {
		return nil, err
	}
	return found.Results[0], nil
}

// kernel is what is known of one.
type kernel struct {
	*source.Outline
	tree   *source.Tree
	path   string // from the spec
	name   string
	others []string

	settings  []setting
	arguments []string // of the template, as the spec spells them
	params    []param
}

// setting is a parameter of the spec.
type setting struct {
	name, value, why string
	isMacro          bool
}

func readKernel(r Request) (*kernel, error) {
	tree, err := source.Load(r.Workspace, r.Source, source.Search{})
	switch {
	case err != nil:
		return nil, blame.Input.Errorf("%w", err)
	case tree.Kind != source.CUDA:
		return nil, blame.Input.Errorf("%s has no types or names to go by: kerf init takes CUDA C++", r.Source)
	case len(tree.Kernels) == 0:
		return nil, blame.Input.Errorf("%s has no __global__ function", r.Source)
	}
	k := &kernel{tree: tree, name: cmp.Or(r.Kernel, tree.Kernels[0]), path: r.Source}
	if !slices.Contains(tree.Kernels, k.name) {
		return nil, blame.Input.Errorf("%s has no kernel %s%s; it has %s", r.Source, k.name, suggest.Hint(k.name, tree.Kernels), strings.Join(tree.Kernels, ", "))
	}
	k.others = slices.DeleteFunc(slices.Clone(tree.Kernels), func(name string) bool { return name == k.name })
	k.Outline = cmp.Or(tree.Outline(k.name), &source.Outline{})
	if relative, err := filepath.Rel(r.Workspace.Abs(filepath.Dir(r.Spec)), r.Workspace.Abs(r.Source)); err == nil {
		k.path = relative
	}
	for _, d := range tree.NumericDefaults() {
		k.settings = append(k.settings, setting{d[0], d[1], "the source's default", true})
	}
	for _, d := range k.Template {
		k.instantiate(d)
	}
	return k, nil
}

// instantiate chooses a template argument.
func (k *kernel) instantiate(d source.Declarator) {
	given := spell(d.Default)
	switch isType := slices.Contains(d.Type, "typename") || slices.Contains(d.Type, "class"); {
	case slices.Contains(d.Type, "."): // a pack may stay empty
	case isType:
		k.arguments = append(k.arguments, cmp.Or(given, "float"))
	case given == "" && k.isEnum(d.Type):
		k.arguments = append(k.arguments, spell(d.Type)+"(0)")
	case d.Name == "" || given != "" && !plainValue.MatchString(given):
		k.arguments = append(k.arguments, cmp.Or(given, "1"))
	default:
		s := setting{name: k.freeName(d.Name), value: given, why: "the source's default"}
		if given == "" {
			s.value, s.why = k.likelyValue(d.Name, slices.Contains(d.Type, "bool")), guessMark
		}
		k.settings, k.arguments = append(k.settings, s), append(k.arguments, "{"+s.name+"}")
	}
}

// spell parts only words, since each sign of :: or << is a token of its own.
func spell(tokens []string) (text string) {
	for i, token := range tokens {
		if i > 0 && len(source.Words(tokens[i-1]+" "+token)) == 2 {
			text += " "
		}
		text += token
	}
	return text
}

func (k *kernel) isEnum(typeName []string) bool {
	words := source.Words(k.tree.Text)
	return slices.ContainsFunc(typeName, func(name string) bool {
		return indexOf(words, "enum", name) >= 0 || indexOf(words, "enum", "class", name) >= 0
	})
}

var (
	plainValue = regexp.MustCompile(`^(0|[1-9]\d{0,17}|true|false)$`)
	undefined  = regexp.MustCompile(`identifier "([A-Z][A-Z0-9_]*)" is undefined|'([A-Z][A-Z0-9_]*)' was not declared`)
)

// instance is the kernel's name as a spec has it.
func (k *kernel) instance() string {
	if k.arguments == nil {
		return k.name
	}
	return k.name + "<" + strings.Join(k.arguments, ", ") + ">"
}

// describe asks the compiler for the types. A name in capitals that it misses is taken for a macro to define.
func (k *kernel) describe(ctx context.Context, compiler *compile.Compiler) error {
	guessed := ""
	for {
		unit := compile.Unit{Source: k.tree, Kernels: []string{k.instance()}, Tile: k.tree.IsTile(k.name)}
		for _, s := range k.settings {
			unit.Kernels[0] = strings.ReplaceAll(unit.Kernels[0], "{"+s.name+"}", s.value)
			if s.isMacro {
				unit.Defines = append(unit.Defines, compile.Define{Name: s.name, Value: s.value})
			}
		}
		binary, err := compiler.Submit([]compile.Unit{unit})[0].Wait(ctx)
		failure, _ := errors.AsType[*compile.Error](err)
		if err == nil {
			k.readParams(binary.Kernels[unit.Kernels[0]].Params)
			return nil
		} else if failure == nil {
			return err
		}
		missing := undefined.FindStringSubmatch(failure.Message)
		if missing == nil || k.freeName(missing[1]+missing[2]) != missing[1]+missing[2] {
			return blame.Kernel.Errorf("%s%s", failure.Message, guessed)
		}
		name := missing[1] + missing[2]
		k.settings = append(k.settings, setting{name, k.likelyValue(name, false), guessMark, true})
		guessed += fmt.Sprintf("\n%s is undefined, so kerf init tried it as %s; if it is no number, define it in the source", name, k.likelyValue(name, false))
	}
}
