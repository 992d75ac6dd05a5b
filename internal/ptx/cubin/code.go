package cubin

import (
	"encoding/binary"
	"slices"
)

// Op is a kind of machine instruction. Only a few are told apart.
type Op int

const (
	Other Op = iota
	LoadGlobal
	StoreGlobal
	LoadShared
	StoreShared
	LoadLocal
	StoreLocal
	LoadGeneric
	StoreGeneric
	Vote
)

// Instruction is a machine instruction.
type Instruction struct {
	PTXLine int
	Op      Op
	Bytes   int // that each lane loads or stores
}

// From Volta on an instruction has 128 bits. The lowest nine name the operation, and three from bit 73 give an access's width.
const (
	instructionBytes = 16
	firstFixedWidth  = 70
	opcodeMask       = 0x1ff
	widthShift       = 73 - 64
	noOperation      = 0x118 // pads the end of a kernel
)

var (
	ops = map[uint16]Op{
		0x180: LoadGeneric, 0x181: LoadGlobal, 0x183: LoadLocal, 0x184: LoadShared,
		0x185: StoreGeneric, 0x186: StoreGlobal, 0x187: StoreLocal, 0x188: StoreShared,
		0x006: Vote, 0x086: Vote,
	}
	widths = [8]int{1, 1, 2, 2, 4, 8, 16, 16}
)

// Code lists the instructions of a kernel and of the functions that it calls. It is
// nil without line tables, and for a compute capability before Volta, whose encoding differs.
func (f *File) Code(functions []string, cc int) (code []Instruction) {
	if cc < firstFixedWidth {
		return nil
	}
	// A called function has a section of its own only if it was linked in. Otherwise the kernel's holds a copy.
	for _, name := range functions {
		code = append(code, f.sectionCode(".text."+name)...)
	}
	return code
}

func (f *File) sectionCode(name string) (code []Instruction) {
	rows, text := f.rowsBySection(ptxLineSection)[slices.Index(f.Sections, f.Section(name))], f.data(name)
	for at := 0; len(rows) > 0 && at+instructionBytes <= len(text); at += instructionBytes {
		for len(rows) > 1 && rows[1].offset <= at {
			rows = rows[1:]
		}
		opcode := binary.LittleEndian.Uint16(text[at:]) & opcodeMask
		in := Instruction{PTXLine: rows[0].line, Op: ops[opcode]}
		if in.Op != Other && in.Op != Vote {
			in.Bytes = accessWidth(text[at:])
		}
		if opcode != noOperation {
			code = append(code, in)
		}
	}
	return code
}

func accessWidth(instruction []byte) int {
	return widths[binary.LittleEndian.Uint16(instruction[8:])>>widthShift&7]
}
