package cubin

import (
	"bytes"
	"encoding/binary"
)

// FatbinHeaderBytes is how much of a fatbin FatbinBytes needs.
const FatbinHeaderBytes = 16

// FatbinBytes returns the size of the fatbin that starts with this header, or 0 if it is none.
func FatbinBytes(header []byte) int64 {
	const magic = 0xBA55ED50
	if binary.LittleEndian.Uint32(header) != magic {
		return 0
	}
	return int64(binary.LittleEndian.Uint16(header[6:])) + int64(binary.LittleEndian.Uint64(header[8:]))
}

// SplitFatbin returns the last cubin and the last PTX of a fatbin that is not compressed. Either may be nil.
func SplitFatbin(fatbin []byte) (cubin, ptx []byte) {
	const ptxKind, cubinKind, entryBytes = 1, 2, 16
	for rest := fatbin[binary.LittleEndian.Uint16(fatbin[6:]):]; len(rest) >= entryBytes; {
		kind, start := binary.LittleEndian.Uint16(rest), uint64(binary.LittleEndian.Uint32(rest[4:]))
		end := start + binary.LittleEndian.Uint64(rest[8:])
		if start == 0 || end < start || end > uint64(len(rest)) {
			break
		}
		switch kind {
		case ptxKind:
			ptx = bytes.TrimRight(rest[start:end], "\x00")
		case cubinKind:
			cubin = rest[start:end]
		}
		rest = rest[end:]
	}
	return cubin, ptx
}
