package compile

import (
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/source"
	"kerf/internal/device/nvidia/nvrtc"
)

// heavyHeader matches the headers that take far longer than a kernel to compile.
var heavyHeader = lazy.Regexp(`^(cub/|cuda/|thrust/|cooperative_groups)`)

// nvrtcLayout is a source for NVRTC.
type nvrtcLayout struct {
	front    string            // goes ahead of everything
	headers  map[string]string // to serve from memory
	includes []source.Include  // those in text that are not the user's
	text     string
	options  []string
}

// nvrtcRequest lays a program out as: the toolkit's includes, the end of what may be
// precompiled, the macros, the source. So a macro never reaches NVIDIA's headers,
// and neither it nor a user's header is ever precompiled. onlyOwn is set if all the includes are kerf's own.
func (p *program) nvrtcRequest(l nvrtcLayout) (r request, onlyOwn bool) {
	onlyOwn = true
	heavy, usesLibcuxx := false, false
	for _, include := range l.includes {
		text, standard := l.headers[include.Name]
		if real := p.kit.Header(include.Name); !standard && real != "" {
			text = "#include " + strconv.Quote(real) + "\n"
		}
		onlyOwn = onlyOwn && strings.HasPrefix(text, "#include <kerf/")
		isHeavy := heavyHeader().MatchString(include.Name) || strings.Contains(text, "<cuda/") || strings.Contains(text, "<cub/")
		usesLibcuxx = usesLibcuxx || isHeavy
		switch {
		case text == "":
		case include.Movable:
			l.front, heavy = l.front+"#include <"+include.Name+">\n", heavy || isHeavy
		default:
			l.headers[include.Name] = withoutParameters(text)
		}
	}
	l.headers["kerf/hide.h"], l.headers["kerf/show.h"] = p.undefines, p.defines
	if usesLibcuxx {
		l.options = p.raiseStandard(l.options)
	}
	r = request{Tool: nvrtcTool, Path: p.kit.NVRTC, Body: p.defines + l.text, Program: nvrtc.Program{
		Name: p.path, Source: l.front + "#pragma nv_hdrstop\n#if __has_include(\"" + endOfPrefix + "\")\n#endif\n" + p.describe, Headers: l.headers,
		Options: slices.Concat(l.options, []string{"-default-device"}, prefixed("-I", p.kit.Includes)),
	}}
	if heavy {
		r.Prefix = hash(l.front, r.Program.Options, p.path)
	}
	return r, onlyOwn
}

// raiseStandard is for a source that includes libcu++, which from CUDA 13 on refuses C++14.
func (p *program) raiseStandard(options []string) []string {
	if p.kit.Major < 13 {
		return options
	}
	raised := slices.Clone(options)
	for i, option := range raised {
		if name, is := strings.CutSuffix(option, "c++14"); is && !strings.HasPrefix(name, "-D") {
			raised[i] = name + "c++17"
		}
	}
	return raised
}

// withoutParameters keeps the macros out of a header that could not be moved ahead of
// them. NVRTC has no push_macro. The text itself does not depend on the macros,
// since it may be precompiled.
func withoutParameters(text string) string {
	return "#ifdef KERF_PARAMETERS\n#include <kerf/hide.h>\n" + text + "#include <kerf/show.h>\n#else\n" + text + "#endif\n"
}
