package device

import (
	"cmp"
	"slices"
	"strings"
)

// TensorMapTypes names each CUtensorMapDataType, in order.
var TensorMapTypes = []string{"u8", "u16", "u32", "i32", "u64", "i64", "f16", "f32", "f64", "bf16", "f32_ftz", "tf32", "tf32_ftz", "u4_align8", "u4_align16", "u6_align16"}

// TensorMap describes a tiled view of a buffer for TMA, innermost first.
type TensorMap struct {
	Base    Ptr
	Type    string // a buffer type, such as "f16", or one of TensorMapTypes
	Dims    []int64
	Strides []int64 // in bytes, of every dimension but the innermost
	Box     []int64
	Swizzle int // bytes: 0, 32, 64 or 128
	// L2Promotion is the size in bytes of the requests that fill L2 from DRAM: 64, 128, 256, or 0 for no promotion.
	L2Promotion int

	// Only host code gives the rest.
	Steps      []int64 // between elements; nil for 1 in each dimension
	Interleave int     // bytes: 0, 16 or 32
	FillNaN    bool    // for what lies out of bounds, in place of zeros
	// Edits are the bits that the host code changed in the encoded map, as CuTe does.
	Edits []BitEdit
}

// BitEdit sets or clears one bit of some bytes.
type BitEdit struct {
	Bit int
	Set bool
}

// widthTypes stand in for the buffer types that CUtensorMapDataType lacks. TMA only moves their bits.
var widthTypes = map[string]string{"i8": "u8", "f8e4m3": "u8", "f8e5m2": "u8", "i16": "u16"}

// TypeName is one of TensorMapTypes.
func (m *TensorMap) TypeName() string { return cmp.Or(widthTypes[m.Type], m.Type) }

// elementBytes is 0 for the packed types.
func (m *TensorMap) elementBytes() int64 {
	bits, _, _ := strings.Cut(strings.TrimLeft(m.TypeName(), "uifbt"), "_")
	return map[string]int64{"8": 1, "16": 2, "32": 4, "64": 8}[bits]
}

// Check names the first of the driver's rules that the map breaks.
func (m *TensorMap) Check() error {
	const largestBox, largestStep = 256, 8
	for _, stride := range m.Strides {
		if stride%16 != 0 {
			return Errorf(Refused, "a tensor map's strides must be multiples of 16 bytes, and one is %d", stride)
		}
	}
	for _, size := range m.Box {
		if size > largestBox {
			return Errorf(Refused, "a tensor map's box is %d in one dimension, over the limit of %d", size, largestBox)
		}
	}
	switch row := m.Box[0] * m.elementBytes(); {
	case m.Base%16 != 0:
		return Errorf(Refused, "a tensor map must start at a multiple of 16 bytes")
	case slices.Min(m.Box) < 1 || slices.Min(m.Dims) < 1 || slices.Max(m.Dims) > 1<<32:
		return Errorf(Refused, "a tensor map's box and sizes must be at least 1, and its sizes at most 2^32")
	case slices.ContainsFunc(m.Steps, func(step int64) bool { return step < 1 || step > largestStep }):
		return Errorf(Refused, "a tensor map's element strides must be from 1 to %d", largestStep)
	case m.FillNaN && !strings.Contains(m.TypeName(), "f"):
		return Errorf(Refused, "a tensor map of integers cannot fill with NaN")
	case m.Interleave > 0:
	case row%16 != 0:
		return Errorf(Refused, "a row of a tensor map's box must be a multiple of 16 bytes, and is %d", row)
	case m.Swizzle > 0 && row > int64(m.Swizzle):
		return Errorf(Refused, "a row of a tensor map's box is %d bytes, over its swizzle of %d", row, m.Swizzle)
	}
	return nil
}
