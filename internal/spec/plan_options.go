package spec

import (
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"

	"github.com/kballard/go-shellquote"
)

// pathFlags are nvcc's options, besides -I, that take a list of paths.
var pathFlags = []string{"-isystem", "--system-include", "-optf", "--options-file"}

// absolutePaths takes a comma-separated list, or one path that has a comma in it.
func (s *scope) absolutePaths(list string) string {
	paths := strings.Split(list, ",")
	if len(paths) > 1 && s.spec.Workspace.Exists(s.spec.Resolve(list)) {
		paths = []string{list}
	}
	for i, path := range paths {
		paths[i] = s.spec.Workspace.Abs(s.spec.Resolve(path))
	}
	return strings.Join(paths, ",")
}

// commandLine matches a text with several options, or one that starts with the compiler's name.
var commandLine = lazy.Regexp(`^(\S*/)?nvcc\s|^-.*\s--?[A-Za-z]`)

// splitOption returns the words of one entry of options, which may be a whole command line.
// A single -I or -D needs no quotes around its spaces.
func splitOption(text string) []string {
	if words, err := shellquote.Split(text); err == nil && commandLine().MatchString(text) {
		return words
	}
	// "-I dir" and "-gencode arch=…" are two words on a command line.
	if flag, value, two := strings.Cut(text, " "); two && !strings.ContainsAny(flag, "=") && (flag == "-I" || !strings.HasPrefix(flag, "-I")) {
		return []string{flag, strings.TrimSpace(value)}
	} else if text == "" {
		return nil
	}
	return []string{text}
}

// CompilerWords takes options as a spec in the Workspace's own folder would have them.
func CompilerWords(w workspace.Workspace, options []string) []string {
	s := &Spec{Workspace: w}
	for _, option := range options {
		s.Options = append(s.Options, Template{Text: []string{option}})
	}
	return (&scope{spec: s}).options()
}

// options joins each -I to its folder, makes paths absolute, and lifts an old -std.
func (s *scope) options() (options []string) {
	var words []string
	for _, t := range s.spec.Options {
		words = append(words, splitOption(strings.TrimSpace(s.text(t)))...)
	}
	for i := 0; i < len(words); i++ {
		word := words[i]
		if (word == "-I" || word == "--include-path") && i+1 < len(words) {
			i++
			word = "-I" + words[i]
		}
		for _, prefix := range []string{"--include-path=", "-I=", "-I"} {
			if dir, ok := strings.CutPrefix(word, prefix); ok {
				word = "-I" + s.absolutePaths(dir)
				break
			}
		}
		// nvcc runs in a folder of its own.
		if flag, paths, joined := strings.Cut(word, "="); joined && slices.Contains(pathFlags, flag) {
			word = flag + "=" + s.absolutePaths(paths)
		} else if i > 0 && slices.Contains(pathFlags, words[i-1]) {
			word = s.absolutePaths(word)
		}
		// What kerf puts ahead of a source needs C++14, which takes the code of older standards too.
		if standard := strings.TrimPrefix(strings.TrimLeft(word, "-"), "std="); standard == "c++11" || standard == "c++03" {
			word = strings.TrimSuffix(word, standard) + "c++14"
		}
		options = append(options, word)
	}
	return options
}
