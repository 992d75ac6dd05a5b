package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/cpp"
	"kerf/internal/compile/devicecode"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
	"kerf/internal/compile/toolkit"
)

// analysis is a program split into declarations, so that its host code can be set aside.
type analysis struct {
	*devicecode.Program
	options []option // with those from nvcc's variables and files
	lookups Lookups
	err     error
}

// analyse reads a program as nvcc would, and so depends on all that nvcc does.
func (p *program) analyse() *analysis {
	tree, w := p.unit.Source, p.unit.Source.Workspace
	settings := readNVCCSettings(w, forNVCC(p.options))
	a := &analysis{lookups: Lookups{States: reads.Set{}}}
	a.lookups.States.Merge(settings.states)
	a.options = slices.DeleteFunc(parseOptions(settings.words), func(o option) bool { return o.name == "-optf" })
	for _, name := range nvccVariables {
		value := settings.states[reads.Variable(name)]
		if name == "CPATH" || name == "CPLUS_INCLUDE_PATH" {
			a.options = append(a.options, parseOptions(prefixed("-isystem=", slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return dir == "" })))...)
		} else if value != "" && !strings.HasPrefix(name, "NVCC_") {
			a.err = fmt.Errorf("%s is set, which only nvcc obeys", name)
			return a
		}
	}
	a.lookups.Dirs = []string{filepath.Dir(p.path)}
	text := ""
	for _, word := range forNVRTC(a.options) {
		if dir, is := strings.CutPrefix(word, "-I"); is {
			a.lookups.Dirs = append(a.lookups.Dirs, dir)
		} else if name, is := strings.CutPrefix(word, "-include="); is {
			text += "#include <" + name + ">\n"
		}
	}
	a.options = slices.DeleteFunc(a.options, func(o option) bool { return o.name == "-include" })
	arch, _ := valueOf(a.options, "-arch")
	standard, _ := valueOf(a.options, "-std")
	a.Program, a.err = devicecode.Read(devicecode.Setting{
		Headers: &includeSearch{tree, p.kit, a.lookups.Dirs, &a.lookups}, Major: p.kit.Major, Minor: p.kit.Minor,
		Arch: arch[strings.IndexByte(arch, '_')+1:], Standard: strings.TrimPrefix(standard, "c++"), Macros: macrosOf(a.options) + p.defines,
	}, &cpp.File{Path: p.path, ID: p.path, Text: text + "#line 1\n" + tree.Text})
	return a
}

// deviceCodeRequest is for NVRTC to compile what is left of a program without its host code.
func (p *program) deviceCodeRequest(a *analysis, code *devicecode.Code) request {
	headers := standardHeaders(p.kit, code.Includes)
	if slices.ContainsFunc(code.Includes, func(include source.Include) bool { return !strings.HasPrefix(include.Name, "kerf/") }) {
		useLongForInt64(p.kit, headers)
	}
	front := "#define KERF_INT64_IS_LONG\n"
	for _, name := range []string{"builtin.h", "stdint.h", "limits.h", "float.h", "math_promotion.h", "math_renamed.h", "math.h", "algorithm.h"} {
		front += "#include <kerf/" + name + ">\n"
	}
	// A macro such as N or T would break kerf's headers, so it is defined after them.
	isLetter := func(o option) bool {
		name, _, _ := strings.Cut(o.value, "=")
		return (o.name == "-D" || o.name == "-U") && len(name) == 1
	}
	letters := slices.DeleteFunc(slices.Clone(a.options), func(o option) bool { return !isLetter(o) })
	// What only the host code uses is no longer used, which is not worth a warning.
	options := append(forNVRTC(slices.DeleteFunc(slices.Clone(a.options), isLetter)), "-device-int128", "-diag-suppress=177,550")
	r, _ := p.nvrtcRequest(nvrtcLayout{front: front, headers: headers, includes: code.Includes, text: macrosOf(letters) + code.Text, options: options})
	return r
}

// int64Headers define int64_t for NVRTC alone, as long long.
var (
	int64Headers = []string{"cuda/std/cstdint", "cuda/std/detail/libcxx/include/cstdint", "cuda_pipeline_helpers.h", "cuda_awbarrier_helpers.h"}
	int64Alias   = lazy.Regexp(`(typedef +(?:un)?signed +long) long( +u?int64_t;)|(using +u?int64_t += +(?:un)?signed +long) long(;)`)
)

// useLongForInt64 serves those headers from memory, with the type that nvcc has.
func useLongForInt64(kit *toolkit.Toolkit, headers map[string]string) {
	for _, name := range int64Headers {
		if text, err := os.ReadFile(kit.Header(name)); err == nil && int64Alias().Match(text) {
			headers[name] = int64Alias().ReplaceAllString(string(text), "$1$2$3$4")
		}
	}
}

// unfilledNotes names the variables that a unit's spec leaves as they are, although the host code would write them.
func unfilledNotes(unit Unit, variables []devicecode.Variable) (notes []string) {
	for _, v := range variables {
		if !slices.ContainsFunc(unit.Symbols, func(symbol string) bool { return strings.HasSuffix("::"+symbol, "::"+v.Name) }) {
			notes = append(notes, fmt.Sprintf("%s: the host code writes %s, and kerf does not run host code: fill it from a buffer with symbol = %[2]q",
				shortenPaths(v.WrittenAt, unit.Source), v.Name))
		}
	}
	return notes
}
