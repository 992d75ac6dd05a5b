package compile

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/source"
	"kerf/internal/compile/toolkit"
)

// NVRTC has no C or C++ library, so kerf stands in for the headers that device code uses.
var (
	// ownHeaders are served from include/, since libcu++ takes half a second to give INT_MAX.
	ownHeaders = map[string][]string{
		"stdint.h":    {"stdint.h", "cstdint", "inttypes.h", "cinttypes", "sys/types.h"},
		"limits.h":    {"limits.h", "climits"},
		"float.h":     {"float.h", "cfloat"},
		"math.h":      {"math.h", "cmath"},
		"algorithm.h": {"algorithm"},
		"builtin.h": {"stddef.h", "cstddef", "stdio.h", "cstdio", "stdlib.h", "cstdlib", "string.h", "cstring",
			"assert.h", "cassert", "stdbool.h", "time.h", "ctime", "new", "initializer_list",
			"cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h", "device_functions.h"},
	}
	// deviceCodeHeaders replace the libraries that go with a source's host code.
	deviceCodeHeaders = []string{"math_promotion.h", "math_renamed.h", "numeric_limits.h", "torch_macros.h", "torch_basics.h", "torch_half.h", "torch_atomic.h", "torch_loop.h",
		"torch_warp.h", "torch_tensor_info.h"}
	// libraryHeaders are libcu++'s, with its names brought into std.
	libraryHeaders = []string{"array", "atomic", "bit", "bitset", "complex", "concepts", "functional", "iterator", "limits", "numbers",
		"numeric", "optional", "ratio", "span", "tuple", "type_traits", "utility", "variant"}

	macroName = lazy.Regexp(`(?m)^#define (\w+)`)
	aliasName = lazy.Regexp(`(?m)^typedef .* (\w+);`)
)

var constantHeaders = sync.OnceValue(func() map[string]string {
	headers := map[string]string{}
	for file, names := range ownHeaders {
		headers["kerf/"+file] = embeddedText(file)
		for _, name := range names {
			headers[name] = "#include <kerf/" + file + ">\n"
		}
	}
	for _, file := range deviceCodeHeaders {
		headers["kerf/"+file] = embeddedText(file)
	}
	for _, name := range libraryHeaders {
		headers[name] = "#include <cuda/std/" + name + ">\nnamespace std { using namespace ::cuda::std; }\n"
	}
	return headers
})

// constantHeadersDigest stands for their text in a cache key, since hashing them for every configuration is slow.
var constantHeadersDigest = sync.OnceValue(func() string { return hash(constantHeaders()) })

func withoutConstantHeaders(headers map[string]string) map[string]string {
	others := map[string]string{}
	for name, text := range headers {
		constant, isConstant := constantHeaders()[name]
		if !isConstant || text != constant {
			others[name] = text
		}
	}
	return others
}

// standardHeaders returns the stand-ins for a source with these includes.
func standardHeaders(kit *toolkit.Toolkit, includes []source.Include) map[string]string {
	headers := maps.Clone(constantHeaders())
	const umbrella = "cub/cub.cuh"
	if real := kit.Header(umbrella); real != "" && slices.ContainsFunc(includes, func(i source.Include) bool { return i.Name == umbrella }) {
		// The real one also brings CUB's host-side algorithms.
		for _, level := range []string{"block", "warp"} {
			paths, _ := filepath.Glob(filepath.Join(filepath.Dir(real), level, level+"_*.cuh"))
			for _, path := range paths {
				headers[umbrella] += "#include <cub/" + level + "/" + filepath.Base(path) + ">\n"
			}
		}
	}
	return headers
}

// standInMacros returns the text of kerf's own header of this name, for its #define lines.
func standInMacros(name string) string {
	for file, names := range ownHeaders {
		if slices.Contains(names, name) && file != "builtin.h" {
			return embeddedText(file)
		}
	}
	if strings.HasPrefix(name, "kerf/") {
		return constantHeaders()[name]
	}
	return ""
}

// implicit lists what each header offers, of those that nvcc brings in unasked.
var implicit = sync.OnceValue(func() map[string][]string {
	offers := map[string][]string{}
	for _, file := range []string{"stdint.h", "limits.h", "float.h", "math.h", "builtin.h"} {
		for _, pattern := range []*regexp.Regexp{macroName(), aliasName()} {
			for _, match := range pattern.FindAllStringSubmatch(embeddedText(file), -1) {
				offers[file] = append(offers[file], match[1])
			}
		}
	}
	return offers
})

// implicitIncludes makes INFINITY or uint work without an #include, as under
// nvcc, unless the source has its own version of something in the same header.
func implicitIncludes(tree *source.Tree) string {
	var includes strings.Builder
	for _, file := range slices.Sorted(maps.Keys(implicit())) {
		if names := implicit()[file]; slices.ContainsFunc(names, tree.Mentions) && !slices.ContainsFunc(names, tree.Declares) {
			includes.WriteString("#include <kerf/" + file + ">\n")
		}
	}
	return includes.String()
}
