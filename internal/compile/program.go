package compile

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kerf/internal/compile/library"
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
	key  string
	unit Unit   // the first; its names are not the program's
	path string // of the source, in full
	kit  *toolkit.Toolkit
	// noTile says why a source with Tile kernels has only the usual toolkit.
	noTile error

	options            []option
	defines, undefines string // of the parameters
	describe           string

	main     request // for the whole source
	minimal  bool    // main uses no name that starts with one of runtimePrefixes
	nvcc     request
	analysis func() *analysis
}

// runtimePrefixes start the names of textures, surfaces and the CUDA runtime. A
// source that has none compiles a fifth faster without their declarations.
var runtimePrefixes = []string{"cuda", "CU", "tex", "surf", "__cuda", "__CUDART", "__tex", "__surf", "__nv_", "library"}

func namesRuntime(texts ...string) bool {
	all := strings.Join(texts, " ")
	return slices.ContainsFunc(runtimePrefixes, func(prefix string) bool { return strings.Contains(all, prefix) })
}

// prepare makes the requests that may compile a unit, and the key that covers them all.
func (c *Compiler) prepare(unit Unit) *program {
	if unit.Host != nil {
		return c.prepareHostCode(unit)
	}
	tree := unit.Source
	p := &program{unit: unit, path: tree.Workspace.Abs(tree.Path), kit: c.kit}
	if tree.Kind != source.CUDA {
		p.main = request{Tool: jitLinkTool, Path: c.kit.JitLink, Program: nvrtc.Program{
			Name: p.path, Source: tree.Text, Options: []string{"-arch=sm_" + c.target.arch()},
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
			with, tile = found, true
		}
		target.PTX = target.PTX && !unit.Tile
	}
	libraries := c.findLibraries(with.kit, tree)
	p.kit, p.options, p.analysis = with.kit.With(libraries), target.options(unit, tile), sync.OnceValue(p.analyse)
	for _, d := range slices.Concat(unit.Defines, []Define{{"KERF_PARAMETERS", "1"}}) {
		p.defines += "#define " + d.Name + " " + d.Value + "\n"
		p.undefines += "#undef " + d.Name + "\n"
	}
	if !unit.Cubin {
		p.describe = embeddedText("describe.h")
	}
	p.prepareMain(tile)
	var nvcc executable
	if unit.Compiler != "nvrtc" {
		nvcc = with.nvcc()
		if nvcc.path == "" && unit.Compiler == "nvcc" {
			// A Tile spec's reference needs no second nvcc.
			if found, err := c.tile.find(tree.Workspace, c.target); err == nil && found.kit.Major == p.kit.Major {
				nvcc = found.nvcc()
			}
		}
		p.prepareNVCC(nvcc.path, libraries)
	}
	if tile {
		p.enableTile(unit, p.kit, target.CC)
	}
	main := p.main.Program
	main.Headers = withoutConstantHeaders(main.Headers)
	p.key = hash(cacheFormat, constantHeadersDigest(), with.identity, libraries.Identity, target, nvcc.identity, unit.Compiler,
		tree.Digest, unit.Options, main, p.main.Body, p.nvcc.Program.Source)
	return p
}

// findLibraries looks once in a command for each set of headers.
func (c *Compiler) findLibraries(kit *toolkit.Toolkit, tree *source.Tree, more ...string) toolkit.Libraries {
	headers := slices.Clone(more)
	for _, include := range tree.Outside {
		if constantHeaders()[include.Name] == "" {
			headers = append(headers, include.Name)
		}
	}
	key := fmt.Sprint(kit.Root, headers)
	found, known := c.libraries.Load(key)
	if !known {
		found = kit.FindLibraries(tree.Workspace, headers)
		c.libraries.Store(key, found)
	}
	return found.(toolkit.Libraries)
}

func (p *program) wholeText() string {
	return "#line 1 " + strconv.Quote(p.path) + "\n" + p.unit.Source.Text + "\n"
}

func (p *program) prepareMain(tile bool) {
	tree := p.unit.Source
	headers := standardHeaders(p.kit, tree.Outside)
	maps.DeleteFunc(headers, func(name, _ string) bool { return tree.Owns(name) })
	var onlyOwn bool
	p.main, onlyOwn = p.nvrtcRequest(nvrtcLayout{
		front: implicitIncludes(tree), headers: headers, includes: tree.Outside, text: p.wholeText(), options: forNVRTC(p.options),
	})
	maps.Copy(headers, tree.PlainHeaders())
	if tile {
		p.main.Prefix = ""
	}
	p.minimal = onlyOwn && p.kit.AtLeast(12, 4) && !tile && !tree.Untracked && !tree.HostCode && !tree.MentionsPrefix(runtimePrefixes...) &&
		!namesRuntime(p.defines) && !namesRuntime(p.unit.Options...)
}

func (p *program) prepareNVCC(path string, libraries toolkit.Libraries) {
	tree := p.unit.Source
	options := append(forNVCC(p.options), prefixed("-isystem=", libraries.Dirs)...)
	if includes(tree, library.PyTorch) || slices.ContainsFunc(tree.Outside, func(i source.Include) bool { return heavyHeader().MatchString(i.Name) }) {
		options = p.raiseStandard(options)
	}
	if includes(tree, library.PyTorch) || includes(tree, library.CUTLASS) {
		options = append(options, "--expt-relaxed-constexpr") // their own builds always pass it
	}
	text := libraryIncludes(p.kit, tree) + p.describe + unrollConstants(tree, p.unit.Defines, p.options) + p.defines + p.wholeText()
	p.nvcc = request{Tool: nvccTool, Path: path, Outside: tree.Outside, Program: nvrtc.Program{Name: p.path, Source: text, Options: options}}
	if tree.HasGivenHeaders() {
		p.nvcc.Program.Headers = tree.PlainHeaders()
	}
}
