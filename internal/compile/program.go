package compile

import (
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/compile/source"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device/nvidia/nvrtc"
)

//go:embed include
var embedded embed.FS

func embeddedText(name string) string {
	text, err := embedded.ReadFile("include/" + name)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// program is what the Units of one source, options and macros have in common.
type program struct {
	key     string
	minimal bool // it uses no name that starts with one of runtimePrefixes
	main    request
	nvcc    request

	kit *toolkit.Toolkit
	// noTile says why a source with Tile kernels has only the usual toolkit.
	noTile error
}

// heavyHeader matches the headers that take far longer than a kernel to compile.
var heavyHeader = regexp.MustCompile(`^(cub/|cuda/|thrust/|cooperative_groups)`)

// runtimePrefixes start the names of textures, surfaces and the CUDA runtime. A
// source that has none compiles a fifth faster without their declarations.
var runtimePrefixes = []string{"cuda", "CU", "tex", "surf", "__cuda", "__CUDART", "__tex", "__surf", "__nv_", "library"}

func namesRuntime(texts ...string) bool {
	all := strings.Join(texts, " ")
	return slices.ContainsFunc(runtimePrefixes, func(prefix string) bool { return strings.Contains(all, prefix) })
}

// prepare lays a program out as: the toolkit's includes, the end of what may be
// precompiled, the macros, the source. So a macro never reaches NVIDIA's headers,
// and neither it nor a user's header is ever precompiled.
func (c *Compiler) prepare(unit Unit) *program {
	tree := unit.Source
	path := tree.Workspace.Abs(tree.Path)
	p := &program{kit: c.kit}
	if tree.Kind != source.CUDA {
		p.main = request{Tool: jitLinkTool, Path: c.kit.JitLink, Program: nvrtc.Program{
			Name: path, Source: tree.Text, Options: []string{"-arch=sm_" + c.target.arch()},
		}}
		if unit.Inspect {
			p.main.Program.Options = append(p.main.Program.Options, "-lineinfo", "-verbose")
		}
		p.key = hash(cacheFormat, c.identity, c.target, tree.Kind, tree.Digest)
		return p
	}
	with, target, tile := c.tools, c.target, false
	if tree.HasTile() {
		var found tools
		found, p.noTile = c.tile.find(tree.Workspace, c.target)
		if p.noTile == nil {
			with, p.kit, tile = found, found.kit, true
		}
		target.PTX = target.PTX && !unit.Tile
	}
	var define, undefine strings.Builder
	for _, d := range slices.Concat(unit.Defines, []Define{{"KERF_PARAMETERS", "1"}}) {
		fmt.Fprintf(&define, "#define %s %s\n", d.Name, d.Value)
		fmt.Fprintf(&undefine, "#undef %s\n", d.Name)
	}
	body := define.String() + "#line 1 " + strconv.Quote(path) + "\n" + tree.Text + "\n"

	headers := standardHeaders(p.kit, tree)
	front, heavy := implicitIncludes(tree), false
	p.minimal = p.kit.AtLeast(12, 4) && !tile && !tree.Untracked && !tree.HostCode && !tree.MentionsPrefix(runtimePrefixes...) &&
		!namesRuntime(define.String()) && !namesRuntime(unit.Options...)
	for _, include := range tree.Outside {
		text, standard := headers[include.Name]
		if real := p.kit.Header(include.Name); !standard && real != "" {
			text = "#include " + strconv.Quote(real) + "\n"
		}
		p.minimal = p.minimal && strings.HasPrefix(text, "#include <kerf/")
		switch {
		case text == "":
		case include.Movable:
			front += "#include <" + include.Name + ">\n"
			heavy = heavy || heavyHeader.MatchString(include.Name) || strings.Contains(text, "<cuda/") || strings.Contains(text, "<cub/")
		default:
			headers[include.Name] = withoutParameters(text)
		}
	}
	maps.Copy(headers, tree.PlainHeaders())
	headers["kerf/hide.h"], headers["kerf/show.h"] = undefine.String(), define.String()

	describe, options := "", target.options(unit, tile)
	if !unit.Cubin {
		describe = embeddedText("describe.h")
	}
	p.main = request{Tool: nvrtcTool, Path: p.kit.NVRTC, Body: body, Program: nvrtc.Program{
		Name: path, Source: front + "#pragma nv_hdrstop\n#if __has_include(\"" + endOfPrefix + "\")\n#endif\n" + describe, Headers: headers,
		Options: append(slices.Clone(options), "-default-device"),
	}}
	for _, dir := range p.kit.Includes {
		p.main.Program.Options = append(p.main.Program.Options, "-I"+dir)
	}
	if heavy && !tile {
		p.main.Prefix = hash(front, p.main.Program.Options, path)
	}
	var nvcc executable
	if unit.Compiler != "nvrtc" {
		nvcc = with.nvcc()
		if nvcc.path == "" && unit.Compiler == "nvcc" {
			// A Tile spec's reference needs no second nvcc.
			if found, err := c.tile.find(tree.Workspace, c.target); err == nil && found.kit.Major == p.kit.Major {
				nvcc = found.nvcc()
			}
		}
		p.nvcc = request{Tool: nvccTool, Path: nvcc.path, Outside: tree.Outside, Program: nvrtc.Program{Name: path, Source: libraryIncludes(p.kit, tree) + describe + body, Options: options}}
		if tree.HasGivenHeaders() {
			p.nvcc.Program.Headers = tree.PlainHeaders()
		}
	}
	if tile {
		p.enableTile(unit, p.kit, target.CC)
	}
	p.key = hash(cacheFormat, with.identity, target, nvcc.identity, unit.Compiler, tree.Digest, p.main.Program, p.nvcc.Program.Source, body)
	if unit.Tile {
		p.key = hash(p.key, options) // those for tileiras are not in the Program
	}
	return p
}

// withoutParameters keeps the macros out of a header that could not be moved ahead of
// them. NVRTC has no push_macro. The text itself does not depend on the macros,
// since it may be precompiled.
func withoutParameters(text string) string {
	return "#ifdef KERF_PARAMETERS\n#include <kerf/hide.h>\n" + text + "#include <kerf/show.h>\n#else\n" + text + "#endif\n"
}

// splitFolderLists turns nvcc's -I/a,/b into -I/a -I/b, which NVRTC takes too.
func splitFolderLists(user []string) (options []string) {
	for _, option := range user {
		if strings.HasPrefix(option, "-I") {
			options = append(options, strings.Split(strings.ReplaceAll(option, ",/", "\x00-I/"), "\x00")...)
		} else {
			options = append(options, option)
		}
	}
	return options
}

// options adds kerf's defaults to the user's options.
func (t Target) options(unit Unit, tile bool) []string {
	user := unit.Options
	has := func(flags ...string) bool {
		return slices.ContainsFunc(user, func(option string) bool {
			flag, _, _ := strings.Cut(option, "=")
			return slices.Contains(flags, flag)
		})
	}
	options := splitFolderLists(user)
	if !has("-std", "--std") {
		options = append(options, map[bool]string{false: "-std=c++17", true: "-std=c++20"}[tile])
	}
	if tile && unit.Tile {
		return options
	}
	if unit.Inspect {
		options = append(options, "--ptxas-options=-v")
	}
	if (t.PTX || unit.Inspect) && !has("-lineinfo", "--generate-line-info", "-G", "--device-debug") {
		options = append(options, "-lineinfo")
	}
	if !has("-arch", "--gpu-architecture") {
		kind := "sm_"
		if t.PTX && !unit.Cubin && !unit.Inspect {
			kind = "compute_"
		}
		options = append(options, "-arch="+kind+t.arch())
	}
	return options
}
