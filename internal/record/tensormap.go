package record

import (
	"bytes"
	"encoding/binary"
	"slices"

	"kerf/internal/device"
	"kerf/internal/record/remote"
)

// ReadTensorMap reads the 12 arguments of cuTensorMapEncodeTiled. It returns false if the rank or the type is out of range.
func ReadTensorMap(t *remote.Thread, args []uint64) (m device.TensorMap, valid bool) {
	dataType, rank := int(uint32(args[1])), int(uint32(args[2]))
	if rank < 1 || rank > 5 || dataType >= len(device.TensorMapTypes) {
		return m, false
	}
	numbers := func(address uint64, count, size int) (list []int64) {
		data := t.Read(address, int64(count*size))
		for i := range count {
			var wide [8]byte
			copy(wide[:], data[i*size:][:size])
			list = append(list, int64(binary.LittleEndian.Uint64(wide[:])))
		}
		return list
	}
	// The enums count 0, 1, 2 and 3 for no bytes, and then for sizes that double.
	size := func(arg uint64, smallest int) int {
		if uint32(arg) == 0 {
			return 0
		}
		return smallest << (uint32(arg) - 1)
	}
	return device.TensorMap{
		Base: device.Ptr(args[3]), Type: device.TensorMapTypes[dataType],
		Dims: numbers(args[4], rank, 8), Strides: numbers(args[5], rank-1, 8), Box: numbers(args[6], rank, 4), Steps: numbers(args[7], rank, 4),
		Interleave: size(args[8], 16), Swizzle: size(args[9], 32), L2Promotion: size(args[10], 64), FillNaN: uint32(args[11]) != 0,
	}, true
}

// TensorMapBytes is the size of a CUtensorMap.
const TensorMapBytes = 128

// EncodedMaps remembers the latest tensor maps over each address.
type EncodedMaps map[uint64][]EncodedMap

// Add keeps a few for each address, since a program may encode new ones for every launch.
func (maps EncodedMaps) Add(m EncodedMap) {
	const kept = 16
	earlier := slices.DeleteFunc(maps[uint64(m.Base)], func(other EncodedMap) bool { return bytes.Equal(other.Bytes, m.Bytes) })
	maps[uint64(m.Base)] = append(earlier[max(len(earlier)-kept, 0):], m)
}

// At returns the tensor map that data starts with, if it does. A map's first word is its address. Host code may have changed a bit or two of the rest.
func (maps EncodedMaps) At(data []byte) (nearest device.TensorMap, found bool) {
	const mostEdits = 2
	if len(data) < TensorMapBytes {
		return nearest, false
	}
	for _, m := range maps[binary.LittleEndian.Uint64(data)] {
		for bit := 0; bit < 8*TensorMapBytes && len(m.Edits) <= mostEdits; bit++ {
			if mask := byte(1) << (bit % 8); (data[bit/8]^m.Bytes[bit/8])&mask != 0 {
				m.Edits = append(m.Edits, device.BitEdit{Bit: bit, Set: data[bit/8]&mask != 0})
			}
		}
		if len(m.Edits) <= mostEdits && (!found || len(m.Edits) <= len(nearest.Edits)) {
			nearest, found = m.TensorMap, true
		}
	}
	return nearest, found
}
