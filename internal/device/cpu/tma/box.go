package tma

import (
	"encoding/binary"
	"math"
	"strings"

	"kerf/internal/base/minifloat"
)

// ChunkBytes is the unit that a swizzle moves.
const ChunkBytes = 16

// Box is what one copy moves. Its Data is in the order of global memory.
type Box struct {
	Data []byte
	// Chunks has the place in shared memory of each ChunkBytes of Data, from the address that the instruction gives.
	Chunks []int32
	// Runs are the parts of Data that are in global memory. The rest is out of bounds.
	Runs []Run
}

// Run is a part of a Box's Data, and its address.
type Run struct {
	Address uint64
	Data    []byte
}

func (b *Box) reset(bytes int) {
	b.Data, b.Chunks, b.Runs = append(b.Data[:0], make([]byte, bytes)...), b.Chunks[:0], b.Runs[:0]
}

// SetLinear makes b the Box of a copy without a tensor map.
func (b *Box) SetLinear(address uint64, bytes int) {
	b.reset(bytes)
	for at := 0; at < bytes; at += ChunkBytes {
		b.Chunks = append(b.Chunks, int32(at))
	}
	if bytes > 0 {
		b.Runs = append(b.Runs, Run{address, b.Data})
	}
}

func (m *Map) count(axis int) int {
	return int((m.Box[axis] + m.Steps[axis] - 1) / m.Steps[axis])
}

// BoxBytes is how many a copy moves.
func (m *Map) BoxBytes() int {
	bytes := int(m.Box[0]) * m.ElementBytes()
	for axis := 1; axis < m.Rank(); axis++ {
		bytes *= m.count(axis)
	}
	return bytes
}

// SetBox makes b the Box that starts at a corner. The swizzle depends on the shared address.
// A store writes whole chunks, even where a row of the tensor ends inside one.
func (m *Map) SetBox(b *Box, corner []int32, shared uint32, stores bool) {
	b.reset(m.BoxBytes())
	element := int64(m.ElementBytes())
	rowBytes := int(m.Box[0]) * int(element)
	pitch, swizzle := max(uint32(rowBytes), m.swizzleBytes()), uint32(1)<<m.Swizzle-1
	rowEnd := m.size(0)
	if stores {
		rowEnd += -rowEnd & (ChunkBytes/element - 1)
	}
	first, end := max(int64(corner[0]), 0), min(int64(corner[0])+int64(m.Box[0]), rowEnd)
	for row := range len(b.Data) / rowBytes {
		for at := 0; at < rowBytes; at += ChunkBytes {
			address := shared + uint32(row)*pitch + uint32(at)
			b.Chunks = append(b.Chunks, int32((address^address>>7&swizzle<<4)-shared))
		}
		address, inside, rest := m.Base+uint64(first*element), first < end, row
		for axis := 1; axis < m.Rank(); axis++ {
			index := int64(corner[axis]) + int64(rest%m.count(axis))*int64(m.Steps[axis])
			address, inside, rest = address+uint64(index)*m.Strides[axis-1], inside && index >= 0 && index < m.size(axis), rest/m.count(axis)
		}
		if inside {
			b.Runs = append(b.Runs, Run{address, b.Data[int64(row*rowBytes)+(first-int64(corner[0]))*element:][:(end-first)*element]})
		}
	}
}

// Fill gives all of a load's Data the value of what is out of bounds.
func (m *Map) Fill(b *Box) {
	const nan = 0x7ff7 // in every 16 bits, whatever the type
	for at := 0; m.FillNaN != 0 && at < len(b.Data); at += 2 {
		binary.LittleEndian.PutUint16(b.Data[at:], nan)
	}
}

// Convert does to loaded data what the map's type asks for.
func (m *Map) Convert(data []byte) {
	const padding = 13
	if !strings.HasPrefix(elementTypes[m.Type].name, "tf32") {
		return
	}
	for at := 0; at < len(data); at += 4 {
		value := math.Float32frombits(binary.LittleEndian.Uint32(data[at:]))
		binary.LittleEndian.PutUint32(data[at:], minifloat.TF32.Round(float64(value), minifloat.NearestEven)<<padding)
	}
}
