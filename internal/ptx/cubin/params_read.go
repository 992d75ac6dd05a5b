package cubin

import (
	"encoding/binary"
	"slices"
)

// ParamBytesRead marks, for each parameter of a kernel, the bytes that its machine code loads. The others are padding or unused,
// and host code leaves in them whatever was on its stack. It is nil for code that is not for Volta to Hopper, whose encoding this knows.
func (f *File) ParamBytesRead(name string) (read [][]bool) {
	const voltaStart, hopperStart = 0x160, 0x210
	k := f.Kernel(name)
	if k.paramStart != voltaStart && k.paramStart != hopperStart {
		return nil
	}
	bank := make([]bool, 1<<16)
	for code := range slices.Chunk(f.data(".text."+name), instructionBytes) {
		start, end := constantOperand(code)
		for at := start; at < min(end, len(bank)); at++ {
			bank[at] = true
		}
	}
	for i, size := range k.ParamSizes {
		start := min(k.paramStart+k.paramOffsets[i], len(bank)-size)
		read = append(read, slices.Clone(bank[start:][:size]))
		// A struct that the kernel reaches only through its address, such as a tensor map, has no loads.
		if size > 8 && !slices.Contains(read[i], true) {
			read[i] = slices.Repeat([]bool{true}, size)
		}
	}
	return read
}

// constantOperand returns the bytes of constant bank 0, which has the parameters, that an instruction may load.
func constantOperand(code []byte) (start, end int) {
	const (
		secondOperand, thirdOperand = 5, 3
		load, uniformLoad           = 0x182, 0x0b9
		firstDouble, lastDouble     = 0x028, 0x02b
		wideMultiply                = 0x025
		zeroRegister                = 0xff
	)
	if len(code) < instructionBytes {
		return 0, 0
	}
	word := binary.LittleEndian.Uint64(code)
	opcode, form, index, offset, bank := word&opcodeMask, word>>9&7, word>>24&0xff, int(word>>38&0xffff), word>>54&0x1f
	switch {
	case form != secondOperand && form != thirdOperand || bank != 0:
		return 0, 0
	case opcode == load && index != zeroRegister:
		return offset, 1 << 16
	case opcode == load || opcode == uniformLoad:
		return offset, offset + accessWidth(code)
	case opcode >= firstDouble && opcode <= lastDouble || opcode == wideMultiply && form == thirdOperand:
		return offset, offset + 8
	}
	return offset, offset + 4
}
