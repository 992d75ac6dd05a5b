package cubin

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"slices"
)

// Two DWARF line tables say where machine code comes from: in the PTX, and in the source.
const (
	ptxLineSection    = ".nv_debug_line_sass"
	sourceLineSection = ".debug_line"
)

// row says that the code from offset on comes from this line.
type row struct {
	offset, line int
	file         string
}

// rowsBySection returns a line table's rows for each section of code, in order.
func (f *File) rowsBySection(lineSection string) map[int][]row {
	rows := map[int][]row{}
	tables := f.relocatedLines(lineSection)
	for at := 0; at+4 <= len(tables); at += 4 + int(binary.LittleEndian.Uint32(tables[at:])) {
		reader := lineReader(tables[at:])
		for entry := (dwarf.LineEntry{}); reader != nil && reader.Next(&entry) == nil; {
			if entry.EndSequence {
				continue
			}
			r, section := row{offset: int(uint32(entry.Address)), line: entry.Line}, int(entry.Address>>32)
			if entry.File != nil {
				r.file = entry.File.Name
			}
			rows[section] = append(rows[section], r)
		}
	}
	for _, ofSection := range rows {
		slices.SortStableFunc(ofSection, func(a, b row) int { return cmp.Compare(a.offset, b.offset) })
	}
	return rows
}

// relocatedLines gives each address its section's number as the upper half.
func (f *File) relocatedLines(lineSection string) []byte {
	tables := f.data(lineSection)
	for prefix, size := range map[string]int{".rel": 16, ".rela": 24} {
		for entry := range slices.Chunk(f.data(prefix+lineSection), size) {
			entry = append(entry, make([]byte, 24-len(entry))...)
			at, index, addend := binary.LittleEndian.Uint64(entry), int(binary.LittleEndian.Uint32(entry[12:]))-1, binary.LittleEndian.Uint64(entry[16:])
			if index >= 0 && index < len(f.Symbols) && len(tables) >= 8 && at <= uint64(len(tables)-8) {
				symbol := f.Symbols[index]
				binary.LittleEndian.PutUint64(tables[at:], uint64(symbol.Section)<<32+symbol.Value+addend)
			}
		}
	}
	return tables
}

// lineReader makes up the compilation unit that Go's reader wants, and a cubin lacks.
func lineReader(table []byte) *dwarf.LineReader {
	const formData4, addressBytes = 6, 8
	abbreviation := []byte{1, byte(dwarf.TagCompileUnit), 0, byte(dwarf.AttrStmtList), formData4, 0, 0, 0}
	unit := []byte{12, 0, 0, 0, 2, 0, 0, 0, 0, 0, addressBytes, 1, 0, 0, 0, 0}
	data, err := dwarf.New(abbreviation, nil, nil, unit, table, nil, nil, nil)
	if err != nil {
		return nil
	}
	entry, err := data.Reader().Next()
	if err != nil {
		return nil
	}
	reader, _ := data.LineReader(entry)
	return reader
}
