package compile

import (
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
)

// option is one of nvcc's or NVRTC's options.
type option struct {
	name, value string   // the short name, if kerf knows one
	words       []string // as the user wrote it
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(words) {
		set[word] = true
	}
	return set
}

var (
	shortNames = map[string]string{
		"--gpu-architecture": "-arch", "--gpu-code": "-code", "--generate-code": "-gencode", "--std": "-std", "--optimize": "-O",
		"--define-macro": "-D", "--undefine-macro": "-U", "--include-path": "-I", "--system-include": "-isystem", "--pre-include": "-include",
		"--compiler-options": "-Xcompiler", "--linker-options": "-Xlinker", "--ptxas-options": "-Xptxas", "--nvlink-options": "-Xnvlink",
		"--compiler-bindir": "-ccbin", "--output-file": "-o", "--library": "-l", "--library-path": "-L", "--threads": "-t", "--x": "-x",
		"--relocatable-device-code": "-rdc", "--cudart": "-cudart", "--default-stream": "-default-stream", "--machine": "-m", "--Werror": "-Werror",
		"--options-file": "-optf", "--maxrregcount": "-maxrregcount", "--diag-suppress": "-diag-suppress", "--generate-line-info": "-lineinfo",
		"--device-debug": "-G", "--fmad": "-fmad", "--ftz": "-ftz", "--prec-div": "-prec-div", "--prec-sqrt": "-prec-sqrt", "--dependency-output": "-MF",
	}
	takesValue = wordSet(`-arch -code -gencode -std -O -D -U -I -isystem -include -Xcompiler -Xlinker -Xptxas -Xnvlink -Xcudafe -Xfatbin -ccbin -o -l -L -t -x -rdc
		-cudart -default-stream -m -Werror -optf -maxrregcount -diag-suppress -fmad -ftz -prec-div -prec-sqrt -MF -MT`)
	// joinedValue matches the options that need no = before their value.
	joinedValue = lazy.Regexp(`^(-[DUIL])(.+)|^(-[Otm])(\d+)$|^(-l)(.+)`)
	lOptions    = wordSet("-lineinfo -lib -link -ldir -lto -ltoir")

	// buildOptions say which files nvcc makes, and for which cards. kerf decides both.
	buildOptions = wordSet(`-code -gencode -o -c --compile -dc --device-c -dlink --device-link -rdc -link -lib -shared --shared -run --run -ptx --ptx -cubin --cubin -fatbin --fatbin
		-l -L -Xlinker -Xnvlink -Xfatbin -cudart -t -x -m -keep --keep -MD -MMD -MF -MT --generate-dependencies-with-compile`)
	// hostOptions change nothing in a kernel that NVRTC compiles.
	hostOptions = wordSet(`-O -g --debug -pg -ccbin -default-stream -Werror -Xcudafe -Wall -Wextra -Wreorder -Wno-deprecated-gpu-targets -Wno-deprecated-declarations -fPIC -pthread
		-expt-relaxed-constexpr --expt-relaxed-constexpr -expt-extended-lambda --expt-extended-lambda -extended-lambda --extended-lambda -res-usage --resource-usage
		-allow-unsupported-compiler --allow-unsupported-compiler -forward-unknown-to-host-compiler --forward-unknown-to-host-compiler -src-in-ptx --source-in-ptx`)
	nvrtcOptions = wordSet("-device-int128 --device-int128 -default-device --device-as-default-execution-space -minimal --minimal")
	// reachesKernels matches the host compiler's options that change what nvcc makes of device code.
	reachesKernels = lazy.Regexp(`(^|[ ,"'])(-[DUI]|-i|@|-std|-Wp|-Xpre|-f(un)?signed-char|-fpack-struct|-fshort-)`)
	inputFile      = lazy.Regexp(`^[^-].*\.(cu|cpp|cc|c|o|a|so)$|(^|/)nvcc$`)
)

func parseOptions(words []string) (options []option) {
	for i := 0; i < len(words); i++ {
		o := option{words: words[i : i+1]}
		name, value, hasValue := strings.Cut(words[i], "=")
		if m := joinedValue().FindStringSubmatch(words[i]); m != nil && !lOptions[name] && !takesValue[name] {
			name, value, hasValue = m[1]+m[3]+m[5], m[2]+m[4]+m[6], true
		}
		if short := shortNames[name]; short != "" {
			name = short
		}
		if takesValue[name] && !hasValue && i+1 < len(words) {
			i++
			value, o.words = words[i], words[i-1:i+1]
		}
		o.name, o.value = name, value
		options = append(options, o)
	}
	return options
}

// valueOf returns the last value of an option, and whether there is one.
func valueOf(options []option, name string) (value string, given bool) {
	for _, o := range options {
		if o.name == name {
			value, given = o.value, true
		}
	}
	return value, given
}

func joined(name, value string) option { return option{name, value, []string{name + "=" + value}} }

var architecture = lazy.Regexp(`^(sm|compute)_(\d+)[af]?$`)

// options makes a unit's options, which may be those of a whole build, into the ones for its kernels on this Target.
func (t Target) options(unit Unit, tile bool) (options []option) {
	needsCubin := unit.Cubin || unit.Inspect || unit.Registers
	for _, o := range parseOptions(unit.Options) {
		if o.name == "-arch" {
			o = joined(o.name, t.runnable(o.value, needsCubin))
		}
		if !buildOptions[o.name] && !(inputFile().MatchString(o.name) && o.name[0] != '-') && o.words[0] != "-arch=" {
			options = append(options, o)
		}
	}
	has := func(name string) bool { _, given := valueOf(options, name); return given }
	if !has("-std") {
		options = append(options, joined("-std", map[bool]string{false: "c++17", true: "c++20"}[tile]))
	}
	if tile && unit.Tile {
		return slices.DeleteFunc(options, func(o option) bool { return o.name == "-arch" })
	}
	if unit.Inspect {
		options = append(options, joined("--ptxas-options", "-v"))
	}
	if (t.PTX || unit.Inspect) && !has("-lineinfo") && !has("-G") {
		options = append(options, option{name: "-lineinfo", words: []string{"-lineinfo"}})
	}
	if !has("-arch") {
		options = append(options, joined("-arch", map[bool]string{false: "sm_", true: "compute_"}[t.PTX && !needsCubin]+t.arch()))
	}
	return options
}

// oldestCC is the oldest architecture that both CUDA 12 and 13 compile for.
const oldestCC = 75

// runnable returns the -arch to compile for in place of the user's, or "" for the Target's own.
func (t Target) runnable(arch string, needsCubin bool) string {
	m := architecture().FindStringSubmatch(arch)
	if m == nil {
		return map[bool]string{false: arch, true: ""}[arch == "native" || strings.HasPrefix(arch, "all")]
	}
	switch cc, _ := strconv.Atoi(m[2]); {
	case cc < min(oldestCC, t.CC):
		return ""
	case t.PTX || m[1] == "compute" || cc/10 >= t.CC/10:
		return arch
	case needsCubin || !strings.HasSuffix(arch, m[2]):
		return ""
	}
	return "compute_" + m[2] // nvcc would add this PTX, for the driver to compile
}

// forNVCC spells options for nvcc.
func forNVCC(options []option) (words []string) {
	for _, o := range options {
		if !nvrtcOptions[o.name] {
			words = append(words, o.words...)
		}
	}
	return words
}

// forNVRTC spells options for NVRTC. One that only nvcc can obey stays, so that NVRTC refuses it.
func forNVRTC(options []option) (words []string) {
	var systemDirs []string
	for _, o := range options {
		switch {
		case hostOptions[o.name] || buildOptions[o.name]:
		case o.name == "-Xcompiler" && !reachesKernels().MatchString(o.value):
		case o.name == "-I":
			words = append(words, prefixed("-I", folders(o.value))...)
		case o.name == "-isystem":
			systemDirs = append(systemDirs, folders(o.value)...)
		case o.name == "-D" || o.name == "-U":
			words = append(words, o.name+o.value)
		case takesValue[o.name]:
			words = append(words, o.name+"="+o.value)
		default:
			words = append(words, o.words...)
		}
	}
	return append(words, prefixed("-I", systemDirs)...)
}

// folders splits nvcc's /a,/b.
func folders(list string) []string {
	return strings.Split(strings.ReplaceAll(list, ",/", "\x00/"), "\x00")
}

func prefixed(prefix string, items []string) (words []string) {
	for _, item := range items {
		words = append(words, prefix+item)
	}
	return words
}

// macrosOf returns the -D and -U options as directives.
func macrosOf(options []option) (directives string) {
	for _, o := range options {
		name, value, hasValue := strings.Cut(o.value, "=")
		switch {
		case o.name == "-U":
			directives += "#undef " + name + "\n"
		case o.name == "-D" && hasValue:
			directives += "#define " + name + " " + value + "\n"
		case o.name == "-D":
			directives += "#define " + name + " 1\n"
		}
	}
	return directives
}
