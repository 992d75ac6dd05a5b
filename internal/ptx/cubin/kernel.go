package cubin

import (
	"debug/elf"
	"encoding/binary"
	"iter"
	"slices"

	"kerf/internal/ptx"
)

// In an .nv.info section each record has a format, an attribute and two
// more bytes, which for the sized format give the length of what follows.
const (
	sizedFormat     = 4
	maxThreads      = 0x05
	paramBank       = 0x0a
	requiredThreads = 0x10
	frameBytes      = 0x11
	paramInfo       = 0x17
	registerCount   = 0x2f
	largeParamInfo  = 0x45 // where the parameters take over 4 KiB
	entryFlag       = 0x10 // in a symbol's st_other
)

// Kernel is what a cubin says of an entry point.
type Kernel struct {
	ParamSizes                         []int
	Registers, SharedBytes, LocalBytes int
	MaxThreads                         int // from __launch_bounds__, or 0
	RequiredThreads                    int // that a block must have, or 0

	paramStart   int // in constant bank 0
	paramOffsets map[int]int
}

// KernelNames lists the entry points.
func (f *File) KernelNames() (names []string) {
	for _, s := range f.Symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Other&entryFlag != 0 {
			names = append(names, s.Name)
		}
	}
	return names
}

// sizedRecords yields each attribute with its bytes.
func sizedRecords(data []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for len(data) >= 4 {
			format, attribute, length := data[0], data[1], int(binary.LittleEndian.Uint16(data[2:]))
			data = data[4:]
			if format != sizedFormat || length > len(data) {
				continue
			}
			if !yield(attribute, data[:length]) {
				return
			}
			data = data[length:]
		}
	}
}

// Kernel describes one of KernelNames.
func (f *File) Kernel(name string) (k Kernel) {
	word := func(data []byte, i int) int { return int(binary.LittleEndian.Uint32(data[4*i:])) }
	k.paramOffsets = map[int]int{}
	for attribute, data := range sizedRecords(f.data(".nv.info." + name)) {
		switch {
		case attribute == paramBank && len(data) == 8:
			k.paramStart = word(data, 1) & 0xFFFF
		case len(data) != 12:
		case attribute == maxThreads:
			k.MaxThreads = word(data, 0) * word(data, 1) * word(data, 2)
		case attribute == requiredThreads:
			k.RequiredThreads = word(data, 0) * word(data, 1) * word(data, 2)
		case attribute == paramInfo || attribute == largeParamInfo:
			ordinal := word(data, 1) & 0xFFFF
			k.ParamSizes = append(k.ParamSizes, make([]int, max(ordinal+1-len(k.ParamSizes), 0))...)
			k.ParamSizes[ordinal], k.paramOffsets[ordinal] = word(data, 2)>>18, word(data, 1)>>16
			if attribute == largeParamInfo {
				k.ParamSizes[ordinal] = word(data, 2) & 0xFFFF
			}
		}
	}
	number := 1 + slices.IndexFunc(f.Symbols, func(s elf.Symbol) bool { return s.Name == name })
	for attribute, data := range sizedRecords(f.data(".nv.info")) {
		switch {
		case len(data) != 8 || word(data, 0) != number:
		case attribute == registerCount:
			k.Registers = word(data, 1)
		case attribute == frameBytes:
			k.LocalBytes = word(data, 1)
		}
	}
	if shared := f.Section(".nv.shared." + name); shared != nil {
		const reserved = 1024 // for the system, which the section includes from Hopper on
		k.SharedBytes = int(shared.Size)
		if slices.ContainsFunc(f.Symbols, func(s elf.Symbol) bool { return s.Name == ".nv.reservedSmem.offset0" }) {
			k.SharedBytes = max(k.SharedBytes-reserved, 0)
		}
	}
	return k
}

// variableSections hold the __device__ and __constant__ variables.
var variableSections = []string{".nv.global", ".nv.global.init", ".nv.constant3"}

// Variables lists the user's __device__ and __constant__ variables.
func (f *File) Variables() (variables []elf.Symbol) {
	for _, s := range f.Symbols {
		if s.Size > 0 && int(s.Section) < len(f.Sections) && slices.Contains(variableSections, f.Sections[s.Section].Name) && !ptx.IsCompilerConstant(s.Name) {
			variables = append(variables, s)
		}
	}
	return variables
}

// Initial returns what one of Variables holds when the cubin has just been loaded, but for addresses.
func (f *File) Initial(v elf.Symbol) []byte {
	content := make([]byte, v.Size)
	if section := f.Sections[v.Section]; section.Type != elf.SHT_NOBITS {
		_, _ = section.ReadAt(content, int64(v.Value)) // a damaged section leaves zeros
	}
	return content
}
