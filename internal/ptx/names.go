package ptx

import (
	"strings"

	"kerf/internal/base/lazy"

	"github.com/ianlancetaylor/demangle"
)

var compilerConstant = lazy.Regexp(`^(\$str|__unnamed_|__cudart_|_Z9kerf_mark|kerf_name_|_ZN\d+_INTERNAL_\w*(4cuda3std|6thrust))`)

// IsCompilerConstant reports whether a variable is one that the user's code cannot write:
// a string, one of libdevice's tables, an empty object of libcu++, or a marker that kerf added.
func IsCompilerConstant(name string) bool { return compilerConstant().MatchString(name) }

// SourceName is a variable's name as its declaration spells it, without the enclosing namespaces or function.
func SourceName(symbol string) string {
	name := demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)
	return name[strings.LastIndex(name, ":")+1:]
}

var toolkitHeader = lazy.Regexp(`(nvidia|cuda|targets).*/include/|^/usr/include/|/include/(cccl|cub|cuda|crt|cooperative_groups)|__nv_nvrtc_builtin_header|(^|/)kerf/\w+\.h$`)

// IsLibraryFile reports whether a path in a .file directive is NVIDIA's, Triton's or kerf's, and so not the user's.
func IsLibraryFile(path string) bool {
	return toolkitHeader().MatchString(path) || IsTritonLibrary(path)
}
