// Package cubin reads the output of ptxas: a kernel's machine instructions, and its report of the resources that the kernel uses.
package cubin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"
)

// File is machine code for one architecture.
type File struct {
	*elf.File
	Symbols []elf.Symbol
}

// Open reads a cubin's headers.
func Open(data []byte) (*File, error) {
	// CUDA 12 keeps its own release in the header's version, which Go's reader requires to be 1.
	const versionAt = 20
	data = slices.Clone(data)
	if len(data) >= versionAt+4 {
		binary.LittleEndian.PutUint32(data[versionAt:], uint32(elf.EV_CURRENT))
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if file.Machine != elf.EM_CUDA {
		return nil, errors.New("it is not for a GPU")
	}
	symbols, err := file.Symbols()
	return &File{file, symbols}, err
}

// data is nil for a section that is absent or damaged.
func (f *File) data(name string) []byte {
	section := f.Section(name)
	if section == nil {
		return nil
	}
	data, _ := section.Data()
	return data
}
