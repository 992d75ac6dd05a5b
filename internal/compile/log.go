package compile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/suggest"
	"kerf/internal/compile/source"
)

const (
	maxLogBytes     = 32 << 10
	maxExcerptLines = 12
	// nameMap is the file that NVRTC blames for a name that was asked for.
	nameMap = "__nv_name_map"
)

var (
	lineInBrackets = lazy.Regexp(`(?m)^(\S.*?)\((\d+)\): `)
	assemblerLine  = lazy.Regexp(`(?m)^ptxas [^,\n]*, line (\d+); (\w+)\s*: `)
	errorLine      = lazy.Regexp(`(?m)^(\S.*)?\b(error|fatal)( #[\w-]+)?\s*: .*`)
	warningLine    = lazy.Regexp(`(?m)^\S.*:\d+: warning.*`)
	redefined      = lazy.Regexp(`(?m)^(.*:\d+):(?:\d+:)? warning.*(?:redefinition of macro "(\w+)"|"(\w+)" redefined)`)
	plainName      = lazy.Regexp(`(\w+)\s*(<.*)?$`)
)

// shortenPaths names the user's files as the spec does.
func shortenPaths(text string, tree *source.Tree) string {
	if absolute := tree.Workspace.Abs(filepath.Dir(tree.Path)); filepath.IsAbs(absolute) && absolute != "/" {
		return strings.ReplaceAll(text, absolute+"/", strings.TrimPrefix(filepath.Dir(tree.Path)+"/", "./"))
	}
	return text
}

// tidy writes places as file:line, with short paths.
func tidy(log string, tree *source.Tree) string {
	log = shortenPaths(log, tree)
	log = lineInBrackets().ReplaceAllString(log, "$1:$2: ")
	if tree.Kind == source.PTX {
		log = assemblerLine().ReplaceAllString(log, strings.ReplaceAll(tree.Path, "$", "$$")+":$1: $2: ")
	}
	return strings.TrimSpace(log)
}

// explain picks the first error out of a failed compile's log, with the lines that belong to it.
func explain(log string, unit Unit) *Error {
	e := &Error{Log: log[:min(len(log), maxLogBytes)]}
	found := errorLine().FindAllStringIndex(log, -1)
	if found == nil {
		found = [][]int{{0}}
	}
	excerpt, _, _ := strings.Cut(log[found[0][0]:], "\n\n")
	lines := strings.Split(excerpt, "\n")
	if strings.HasPrefix(excerpt, nameMap) {
		return explainName(e, unit)
	}
	if len(lines) > maxExcerptLines {
		// The last step of an instantiation is the one in the user's file.
		lines = append(lines[:maxExcerptLines-2], "  …", lines[len(lines)-1])
	}
	e.Message = strings.Join(lines, "\n")
	if more := len(found) - len(errorLine().FindAllString(excerpt, -1)); more > 0 && errorLine().MatchString(excerpt) {
		e.Message += fmt.Sprintf("\n(and %d more)", more)
	}
	return e
}

// explainName describes an error in a name that comes from the spec, not from the source.
func explainName(e *Error, unit Unit) *Error {
	// A kernel that is not there also spoils the questions about its fields, so all errors are read.
	squeeze := strings.NewReplacer(" ", "").Replace
	complaint, lines := "", strings.Split(e.Log, "\n")
	for i, line := range lines[:len(lines)-1] {
		_, said, isError := strings.Cut(line, "error: ")
		if !isError || !strings.HasPrefix(line, nameMap) {
			continue
		}
		var culprit question
		for _, q := range unit.questions() {
			if strings.Contains(squeeze(lines[i+1]), squeeze(q.expression)) && len(q.expression) > len(culprit.expression) {
				culprit = q
			}
		}
		if complaint == "" || slices.Contains(unit.Kernels, culprit.about) && !slices.Contains(unit.Kernels, e.Name) {
			e.Name, complaint = culprit.about, said
		}
	}
	e.Message = cmp.Or(complaint, lines[0])
	if !slices.Contains(unit.Kernels, e.Name) {
		return e
	}
	tree := unit.Source
	bare, _, _ := strings.Cut(strings.TrimPrefix(e.Name, "::"), "<")
	bare = strings.TrimSpace(bare)
	if !slices.Contains(tree.Kernels, bare) {
		unknown := unknownKernel(e.Name, tree.Path, tree.Kernels)
		unknown.Log = e.Log
		return unknown
	}
	if strings.Contains(complaint, "cannot determine which instance") {
		complaint = "give a template all its arguments, of the right kinds, and an overloaded kernel a name of its own"
	}
	e.Message = fmt.Sprintf("%s does not name one kernel of %s: %s", e.Name, tree.Path, complaint)
	return e
}

func unknownKernel(name, path string, kernels []string) *Error {
	e := &Error{Name: name, Unknown: true, Message: fmt.Sprintf("%s has no kernel %s; it has %s", path, name, strings.Join(kernels, ", "))}
	if len(kernels) == 0 {
		e.Message = fmt.Sprintf("%s has no kernel %s, nor any other __global__ function", path, name)
	}
	if match := plainName().FindStringSubmatch(name); match != nil && len(kernels) > 1 {
		if closest := suggest.Closest(match[1], kernels); closest != "" {
			e.Message += ": did you mean " + closest + "?"
		}
	}
	return e
}

// redefinition finds a parameter's macro being overridden, which the compiler only warns of.
func redefinition(log string, unit Unit) *Error {
	for _, m := range redefined().FindAllStringSubmatch(log, -1) {
		name := m[2] + m[3]
		if slices.ContainsFunc(unit.Defines, func(d Define) bool { return d.Name == name }) {
			return &Error{Message: Redefines(m[1], name), Log: log[:min(len(log), maxLogBytes)]}
		}
	}
	return nil
}

// Redefines is the message for a source that sets a parameter's macro at this file:line.
func Redefines(at, name string) string {
	return fmt.Sprintf("%s: the source redefines the parameter %s, so its values would have no effect: put the #define under #ifndef %[2]s", at, name)
}

// warnings returns the first few warnings about the user's own files.
func warnings(log string, toolkitDirs []string) []string {
	const most = 3
	lines := slices.DeleteFunc(warningLine().FindAllString(log, -1), func(line string) bool {
		return strings.HasPrefix(line, "kerf/") || strings.HasPrefix(line, "cuda/std/") || slices.ContainsFunc(toolkitDirs, func(dir string) bool { return strings.HasPrefix(line, dir) })
	})
	lines = slices.Compact(lines)
	return lines[:min(len(lines), most)]
}
