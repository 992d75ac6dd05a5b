package compile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/compile/library"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device/nvidia/nvrtc"
)

// HostCode asks nvcc for a whole source, host code and all, as an object file. That file is the Binary's Image.
// The device code in it is a cubin and its PTX, with line numbers and not compressed.
type HostCode struct {
	// Ending follows the source. With one, the Image is a shared library that exports only what Ending does.
	// It leaves CUDA's functions undefined, for the process that loads it to supply.
	Ending string
	// Headers are included between the source and the Ending.
	Headers []string
}

// hostProduct is the file that nvcc makes of HostCode.
const hostProduct = "product"

var (
	// productOptions say which files nvcc makes, and how the runtime is linked. kerf decides both.
	productOptions = wordSet(`-arch -code -gencode -o -c --compile -dlink --device-link -link -lib -shared --shared -run --run -ptx --ptx -cubin --cubin -fatbin --fatbin
		-cudart -Xfatbin -t -keep --keep -MD -MMD -MF -MT --generate-dependencies-with-compile`)
	linkOptions = wordSet("-l -L -Xlinker -Xnvlink")
)

// BuildOptions is a build's options, sorted by where they go.
type BuildOptions struct {
	// Compile suits one source, and Link the objects of all.
	Compile, Link []string
	// NVIDIA lists NVIDIA's libraries among those of -l, which are in neither.
	NVIDIA []string
	// LinksDeviceCode is set by -rdc.
	LinksDeviceCode bool
}

// SortOptions takes the options of an nvcc command line.
func (t Target) SortOptions(words []string) (sorted BuildOptions) {
	options := parseOptions(words)
	virtual := "compute_" + t.arch()
	arch, _ := valueOf(options, "-arch")
	if m := architecture().FindStringSubmatch(t.runnable(arch, false)); m != nil && (m[0] == m[1]+"_"+m[2] || m[2] == fmt.Sprint(t.CC)) {
		virtual = "compute_" + strings.TrimPrefix(m[0], m[1]+"_")
	}
	machine := fmt.Sprint("sm_", t.CC)
	if strings.HasSuffix(virtual, "a") {
		machine += "a"
	}
	both := []string{"-gencode", fmt.Sprintf("arch=%s,code=[%s,%[1]s]", virtual, machine)}
	sorted.Compile = slices.Concat(both, []string{"-lineinfo", "--no-compress"})
	sorted.Link = both
	if _, given := valueOf(options, "-std"); !given {
		sorted.Compile = append(sorted.Compile, "-std=c++17")
	}
	for _, o := range options {
		switch {
		case o.name == "-dc" || o.name == "--device-c" || o.name == "-rdc" && o.value == "true":
			sorted.LinksDeviceCode = true
		case o.name == "-G":
			sorted.Compile = append(slices.DeleteFunc(sorted.Compile, func(word string) bool { return word == "-lineinfo" }), "-G")
		case productOptions[o.name] || nvrtcOptions[o.name] || inputFile().MatchString(o.name) && o.name[0] != '-':
		case o.name == "-l":
			for name := range strings.SplitSeq(o.value, ",") {
				if library.IsNVIDIA(name) {
					sorted.NVIDIA = append(sorted.NVIDIA, strings.TrimSuffix(name, "_static"))
				} else {
					sorted.Link = append(sorted.Link, "-l"+name)
				}
			}
		case linkOptions[o.name]:
			sorted.Link = append(sorted.Link, o.words...)
		case o.name == "-Xcompiler" || o.name == "-ccbin" || strings.HasSuffix(o.name, "-allow-unsupported-compiler"):
			sorted.Link = append(sorted.Link, o.words...)
			fallthrough
		default:
			sorted.Compile = append(sorted.Compile, o.words...)
		}
	}
	if !sorted.LinksDeviceCode {
		sorted.Link = append(sorted.Link, "--no-device-link")
	}
	return sorted
}

// KernelOptions leaves out of a build's options those that only its linker needs.
func (Target) KernelOptions(words []string) (kept []string) {
	for _, o := range parseOptions(words) {
		if !linkOptions[o.name] {
			kept = append(kept, o.words...)
		}
	}
	return kept
}

// Target is what the Compiler compiles for.
func (c *Compiler) Target() Target { return c.target }

// prepareHostCode is prepare for a Unit with HostCode.
func (c *Compiler) prepareHostCode(unit Unit) *program {
	tree, nvcc := unit.Source, c.nvcc()
	libraries := c.findLibraries(c.kit, tree, unit.Host.Headers...)
	p := &program{unit: unit, path: tree.Workspace.Abs(tree.Path), kit: c.kit.With(libraries)}
	sorted := c.target.SortOptions(unit.Options)
	options, extension := slices.Concat(sorted.Compile, prefixed("-isystem=", libraries.Dirs)), filepath.Ext(tree.Path)
	if includes(tree, library.CUTLASS) {
		options = append(options, "--expt-relaxed-constexpr") // its own builds always pass it
	}
	switch {
	case unit.Host.Ending == "" && sorted.LinksDeviceCode:
		options = append(options, "-dc")
	case unit.Host.Ending == "":
		options = append(options, "-c")
	default:
		// What the Ending does not reach is dropped, main with it, so that the source's other files need not be linked.
		extension = ".cu"
		options = slices.Concat(options, sorted.Link[2:], []string{"-shared", "-cudart=none", "-L" + toolkit.LibraryFolder(nvcc.path),
			"-Xcompiler=-fPIC,-fvisibility=hidden,-ffunction-sections,-fdata-sections", "-Xlinker=--gc-sections,-z,lazy,--version-script=" + exportsFile})
	}
	if extension == ".c" {
		options = slices.DeleteFunc(options, func(word string) bool { return strings.Contains(word, "-std=c++") })
	}
	for _, d := range unit.Defines {
		p.defines += "#define " + d.Name + " " + d.Value + "\n"
	}
	text := p.defines + p.wholeText()
	for _, header := range unit.Host.Headers {
		text += "#include <" + header + ">\n"
	}
	text += unit.Host.Ending
	p.nvcc = request{Tool: nvccTool, Path: nvcc.path, Outside: tree.Outside, HostSource: "program" + extension, Program: nvrtc.Program{Name: p.path, Source: text, Options: options}}
	if tree.HasGivenHeaders() {
		p.nvcc.Program.Headers = tree.PlainHeaders()
	}
	p.key = hash(cacheFormat, c.identity, libraries.Identity, nvcc.identity, tree.Digest, p.nvcc.HostSource, p.nvcc.Program)
	return p
}

// exportsFile, in nvcc's folder, keeps a library from exporting the source's templates and variables.
const exportsFile, exportsText = "exports.map", "{ global: kerf_*; local: *; };\n"

func (b *batchBuild) compileHostCode() (*output, error) {
	if b.nvcc.Path == "" {
		return nil, blame.Environment.Errorf("the host code of %s needs nvcc, and %s has none: %s", b.unit.Source.Path, b.kit.Root, b.howToGetNVCC())
	}
	out, err := b.call(b.nvcc)
	return out, signed(err, "nvcc")
}

// runNVCCOnHostCode is runNVCCOnce for HostCode.
func (w *compileWorker) runNVCCOnHostCode(r *request) (*output, error) {
	dir, err := w.folderWith(r.HostSource, []byte(r.Program.Source))
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, exportsFile), []byte(exportsText), 0o600); err != nil {
		return nil, err
	}
	out, err := traceNVCC(r, dir, r.HostSource, "-o", hostProduct)
	if err == nil && out.OK {
		out.HostProduct, err = os.ReadFile(filepath.Join(dir, hostProduct))
	}
	return out, err
}

func hostBinary(out *output) *Binary {
	return &Binary{Image: out.HostProduct, Hash: fmt.Sprintf("%x", sha256.Sum256(out.HostProduct)), Notes: out.notes}
}
