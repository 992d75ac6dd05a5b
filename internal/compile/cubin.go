package compile

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/ptx/cubin"

	"github.com/ianlancetaylor/demangle"
)

// In a kernel's .nv.info section each record has a format, an attribute and two
// more bytes, which for the sized format give the length of what follows.
const (
	sizedFormat    = 4
	paramInfo      = 0x17
	largeParamInfo = 0x45 // where the parameters take over 4 KiB
	entryFlag      = 0x10 // in a symbol's st_other
)

// readCubin fills in the Kernels and Symbols of a source that has no C++ types to ask about.
func (b *Binary) readCubin(unit Unit, image []byte) error {
	file, err := cubin.Open(image)
	if err != nil {
		return blame.Input.Errorf("%s is not a cubin, or is damaged", unit.Source.Path)
	}
	var kernels, variables []string
	for _, s := range file.Symbols {
		if kind := elf.ST_TYPE(s.Info); kind == elf.STT_FUNC && s.Other&entryFlag != 0 {
			kernels = append(kernels, s.Name)
		} else if kind != elf.STT_FUNC && kind != elf.STT_SECTION {
			variables = append(variables, s.Name)
		}
	}
	for _, name := range unit.Kernels {
		symbol := findSymbol(kernels, name)
		if symbol == "" {
			for i, mangled := range kernels {
				kernels[i] = demangle.Filter(mangled, demangle.NoParams)
			}
			return unknownKernel(name, unit.Source.Path, kernels)
		}
		b.Kernels[name] = Kernel{Symbol: symbol, Params: paramSizes(file.Section(".nv.info." + symbol))}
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

func paramSizes(info *elf.Section) (params []Param) {
	if info == nil {
		return nil
	}
	data, _ := info.Data()
	for len(data) >= 4 {
		format, attribute, length := data[0], data[1], int(binary.LittleEndian.Uint16(data[2:]))
		data = data[4:]
		if format != sizedFormat || length > len(data) {
			continue
		}
		if length == 12 && (attribute == paramInfo || attribute == largeParamInfo) {
			ordinal, packed := int(binary.LittleEndian.Uint16(data[4:])), binary.LittleEndian.Uint32(data[8:])
			params = append(params, make([]Param, max(ordinal+1-len(params), 0))...)
			params[ordinal].Size = int(packed >> 18)
			if attribute == largeParamInfo {
				params[ordinal].Size = int(packed & 0xFFFF)
			}
		}
		data = data[length:]
	}
	return params
}
