package compile

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"

	"github.com/ianlancetaylor/demangle"
)

// readCubin fills in the Kernels and Symbols of a source that has no C++ types to ask about.
func (b *Binary) readCubin(unit Unit, image []byte) error {
	file, err := cubin.Open(image)
	if err != nil {
		return blame.Input.Errorf("%s is not a cubin, or is damaged", unit.Source.Path)
	}
	kernels := file.KernelNames()
	var variables []string
	for _, s := range file.Symbols {
		if kind := elf.ST_TYPE(s.Info); kind != elf.STT_FUNC && kind != elf.STT_SECTION {
			variables = append(variables, s.Name)
		}
	}
	for _, name := range unit.Kernels {
		symbol := findSymbol(kernels, name)
		if symbol == "" {
			for i, mangled := range kernels {
				kernels[i] = demangle.Filter(mangled, demangle.NoParams)
			}
			// A source also has its templates, and the kernels that were set aside with its host code.
			for _, declared := range unit.Source.Kernels {
				if declared != name && !slices.Contains(kernels, declared) {
					kernels = append(kernels, declared)
				}
			}
			return unknownKernel(name, unit.Source.Path, kernels)
		}
		kernel := Kernel{Symbol: symbol}
		for _, size := range file.Kernel(symbol).ParamSizes {
			kernel.Params = append(kernel.Params, Param{Size: size})
		}
		b.Kernels[name] = kernel
	}
	for _, name := range unit.Symbols {
		b.Symbols[name] = findSymbol(variables, name)
		if b.Symbols[name] == "" {
			return &Error{Message: fmt.Sprintf("%s has no variable %s", unit.Source.Path, name), Name: name}
		}
	}
	return nil
}

// findSymbol takes a mangled name, or a C++ name with any spacing.
func findSymbol(symbols []string, name string) string {
	if slices.Contains(symbols, name) {
		return name
	}
	squeeze := strings.NewReplacer(" ", "").Replace
	for _, symbol := range symbols {
		if squeeze(demangle.Filter(symbol, demangle.NoParams)) == squeeze(name) {
			return symbol
		}
	}
	return ""
}

// withRegisterCounts returns the PTX as it is if there is no cubin, as with -arch=compute_80.
func withRegisterCounts(text, image []byte) []byte {
	file, err := cubin.Open(image)
	if err != nil {
		return text
	}
	text = slices.Clone(text)
	for _, name := range file.KernelNames() {
		text = ptx.AppendRegisterCount(text, name, file.Kernel(name).Registers)
	}
	return text
}
