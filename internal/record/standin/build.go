package standin

import (
	"cmp"
	"context"
	"debug/elf"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/record/hostcc"
)

//go:embed c/runtime.c
var runtimeSource string

// Library is the stand-in as a shared library.
type Library struct {
	Path    string
	exports []string
}

// Build makes the Library for a toolkit's headers.
func Build(ctx context.Context, w workspace.Workspace, kit *toolkit.Toolkit) (*Library, error) {
	var source strings.Builder
	source.WriteString(runtimeSource)
	for _, name := range slices.Sorted(maps.Keys(functions())) {
		// The headers pick one of these names by their release, and by which stream is the default.
		for _, suffix := range []string{"", "_v2", "_ptds", "_ptsz", "_v2_ptsz"} {
			fmt.Fprintf(&source, "FORWARD(%s%s, %[1]s)\n", name, suffix)
		}
	}
	product := hostcc.Product{Name: "runtime.so", Source: source.String(), Options: slices.Clone(hostcc.Library), Identity: kit.Identity()}
	for _, dir := range kit.Includes {
		product.Options = append(product.Options, "-isystem", dir)
	}
	path, err := hostcc.Build(ctx, w, product)
	if err != nil {
		return nil, err
	}
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	library := &Library{Path: path}
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF {
			library.exports = append(library.exports, s.Name)
		}
	}
	return library, err
}

var nvidiaFunction = lazy.Regexp(`^(?:__)?(cuda|cu|cublasLt|cublas|cudnn|cufft|curand|cusolver|cusparseLt|cusparse|cutensor|cupti|nccl|npp[is]?|nvrtc|nvml|nvjpeg|nvJitLink)[A-Z]\w*$`)

// LibraryOf names the library of NVIDIA's that has this function, as -l takes it, or returns "".
func LibraryOf(function string) string {
	m := nvidiaFunction().FindStringSubmatch(function)
	if m == nil {
		return ""
	}
	return cmp.Or(map[string]string{"cuda": "cudart", "cu": "cuda", "nvml": "nvidia-ml"}[m[1]], m[1])
}

// Lacks lists the functions of NVIDIA's that these symbols ask for, and that neither they nor the Library define.
func (l *Library) Lacks(symbols []elf.Symbol) (names []string) {
	defined := map[string]bool{}
	for _, s := range symbols {
		defined[s.Name] = defined[s.Name] || s.Section != elf.SHN_UNDEF
	}
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		if !defined[name] && LibraryOf(name) != "" && !slices.Contains(l.exports, name) {
			names = append(names, name)
		}
	}
	return names
}

// SuitsCard reports whether the Library gives these symbols all that a card's own runtime would.
func (l *Library) SuitsCard(symbols []elf.Symbol) bool {
	isEstimated := func(s elf.Symbol) bool {
		return strings.HasPrefix(s.Name, "cudaOccupancy") && strings.Contains(s.Name, "Cluster")
	}
	return l.Lacks(symbols) == nil && !slices.ContainsFunc(symbols, isEstimated)
}

// Stubs is C source for those functions. A program links, and is refused by name only when it calls one.
func Stubs(names []string) string {
	source := "unsigned long kerf_missing(const char*);\n"
	for _, name := range names {
		source += fmt.Sprintf("unsigned long %s(void) { return kerf_missing(%[1]q); }\n", name)
	}
	return source
}
