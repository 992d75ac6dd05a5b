package cubin

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The kinds of Part.
const (
	PTXPart   = 1
	CubinPart = 2
)

// Part is one of the files in a fatbin. Its fields are those of the header before it.
type Part struct {
	Kind, _         uint16
	HeaderBytes     uint32
	PaddedBytes     uint64
	CompressedBytes uint32
	_               [2]uint32
	// CC is the compute capability that it was compiled for, as 90.
	CC          uint32
	_, Flags, _ uint64
	WholeBytes  uint64
}

// Packed is a Part with its bytes as the fatbin has them.
type Packed struct {
	Part
	data []byte
}

// ReadFatbin returns the parts that are wanted of the fatbin at start, or of the one that a wrapper at start points to.
// It reads no others, since a library's fatbins are large. It returns false if start holds something else.
func ReadFatbin(from io.ReaderAt, start int64, wanted func(Part) bool) (parts []Packed, isFatbin bool) {
	const fatbinMagic, wrapperMagic = 0xBA55ED50, 0x466243B1
	get := func(at int64, into any) bool {
		return binary.Read(io.NewSectionReader(from, at, int64(binary.Size(into))), binary.LittleEndian, into) == nil
	}
	var header struct {
		Magic    uint32
		_, Bytes uint16
		Word     int64
	}
	if get(start, &header) && header.Magic == wrapperMagic {
		start = header.Word
		get(start, &header)
	}
	if header.Magic != fatbinMagic {
		return nil, false
	}
	var p Part
	at := start + int64(header.Bytes)
	for end := at + header.Word; at < end && get(at, &p) && p.HeaderBytes > 0 && p.PaddedBytes < uint64(end-at); at += int64(p.HeaderBytes) + int64(p.PaddedBytes) {
		if !wanted(p) {
			continue
		}
		data := make([]byte, p.PaddedBytes)
		if _, err := from.ReadAt(data, at+int64(p.HeaderBytes)); err == nil {
			parts = append(parts, Packed{p, data})
		}
	}
	return parts, true
}

// Unpack returns the file, or nil if it is damaged.
func (p Packed) Unpack() (file []byte) {
	// CUDA 12 compresses with LZ4, and CUDA 13 with Zstandard.
	const lz4Flag, zstdFlag = 0x2000, 0x8000
	var err error
	switch compressed := p.data[:min(int(p.CompressedBytes), len(p.data))]; {
	case p.Flags&lz4Flag != 0:
		file = make([]byte, p.WholeBytes)
		_, err = lz4.UncompressBlock(compressed, file)
	case p.Flags&zstdFlag != 0:
		decoder, _ := zstd.NewReader(nil) // it fails only for bad options
		defer decoder.Close()
		file, err = decoder.DecodeAll(compressed, nil)
	default:
		file = p.data
	}
	if err != nil {
		return nil
	} else if p.Kind == PTXPart {
		return bytes.TrimRight(file, "\x00")
	}
	return file
}
