// Package tma has the emulator's tensor maps: their bytes, and which memory a box of one covers.
package tma

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"kerf/internal/device"
)

// MapBytes is the size of a CUtensorMap.
const MapBytes = 128

// Map is the emulator's own layout of that opaque object. As on a card, its address comes first.
type Map struct {
	Base uint64
	// ignored is all ones, so that the bit which CuTe clears there shows.
	ignored uint64
	Strides [4]uint64
	// Dims holds sizes modulo 2^32.
	Dims, Box, Steps [5]uint32
	// The rest are numbered as tensormap.replace takes them.
	LastAxis, Type, Interleave, Swizzle, FillNaN uint8
	// These only keep maps apart that differ on a card.
	promotion, driverType uint8
}

// elementType is what TMA knows of a type.
type elementType struct {
	name  string
	bytes int
	ptx   string // as a reduction spells it
}

var elementTypes = []elementType{
	{"u8", 1, ""}, {"u16", 2, ""}, {"u32", 4, "u32"}, {"i32", 4, "s32"}, {"u64", 8, "u64"}, {"i64", 8, "s64"}, {"f16", 2, "f16"},
	{"f32", 4, "f32"}, {"f32_ftz", 4, "f32_ftz"}, {"f64", 8, "f64"}, {"bf16", 2, "bf16"}, {"tf32", 4, "f32"}, {"tf32_ftz", 4, "f32_ftz"},
}

// Encode does not check the map.
func Encode(m device.TensorMap) []byte {
	encoded := Map{
		Base: uint64(m.Base), ignored: math.MaxUint64, Steps: [5]uint32{1, 1, 1, 1, 1}, LastAxis: uint8(len(m.Dims) - 1),
		Type:       uint8(slices.IndexFunc(elementTypes, func(t elementType) bool { return t.name == m.TypeName() })),
		Interleave: uint8(m.Interleave / 16), Swizzle: uint8(bits.Len(uint(m.Swizzle / 32))),
		promotion: uint8(m.L2Promotion / 64), driverType: uint8(slices.Index(device.TensorMapTypes, m.TypeName())),
	}
	for axis, size := range m.Dims {
		encoded.Dims[axis], encoded.Box[axis] = uint32(size), uint32(m.Box[axis])
	}
	for axis, stride := range m.Strides {
		encoded.Strides[axis] = uint64(stride)
	}
	for axis, step := range m.Steps {
		encoded.Steps[axis] = uint32(step)
	}
	if m.FillNaN {
		encoded.FillNaN = 1
	}
	bytes, _ := binary.Append(nil, binary.LittleEndian, encoded) // it has a fixed size
	return append(bytes, make([]byte, MapBytes-len(bytes))...)
}

// At views MapBytes of aligned memory as a Map.
func At(bytes []byte) *Map { return (*Map)(unsafe.Pointer(&bytes[:MapBytes][0])) }

// Check returns the rule that the map breaks, if any.
func (m *Map) Check() error {
	switch {
	case m.LastAxis >= uint8(len(m.Dims)) || m.Base == 0:
		return device.Errorf(device.Refused, "the bytes there are not a tensor map")
	case int(m.Type) >= len(elementTypes) || m.Swizzle > 3:
		return device.Errorf(device.Unsupported, "tensor maps with the types and swizzles of sm_100")
	case m.Interleave != 0:
		return device.Errorf(device.Unsupported, "interleaved tensor maps")
	}
	plain := device.TensorMap{Base: device.Ptr(m.Base), Type: elementTypes[m.Type].name, Swizzle: int(m.swizzleBytes()), FillNaN: m.FillNaN != 0}
	for axis := range m.Rank() {
		plain.Dims, plain.Box = append(plain.Dims, m.size(axis)), append(plain.Box, int64(m.Box[axis]))
		plain.Steps = append(plain.Steps, int64(m.Steps[axis]))
		if axis > 0 {
			plain.Strides = append(plain.Strides, int64(m.Strides[axis-1]))
		}
	}
	return plain.Check()
}

// Rank is the number of dimensions.
func (m *Map) Rank() int { return int(m.LastAxis) + 1 }

func (m *Map) size(axis int) int64 { return int64(m.Dims[axis]-1) + 1 }

// ElementBytes is the size of the map's type.
func (m *Map) ElementBytes() int { return elementTypes[m.Type].bytes }

// ReducedType names the PTX type in which a reduction works, or is "f32_ftz", or "" if there is none.
func (m *Map) ReducedType() string { return elementTypes[m.Type].ptx }

func (m *Map) swizzleBytes() uint32 { return 16 << m.Swizzle &^ 16 }

// Fields maps the name of each field in tensormap.replace to the function that sets it. Some have one for each axis.
var Fields = map[string]func(m *Map, axis int, value uint64){
	"global_address":    func(m *Map, _ int, value uint64) { m.Base = value },
	"rank":              func(m *Map, _ int, value uint64) { m.LastAxis = uint8(value) },
	"box_dim":           func(m *Map, axis int, value uint64) { m.Box[axis] = uint32(value) },
	"global_dim":        func(m *Map, axis int, value uint64) { m.Dims[axis] = uint32(value) },
	"element_stride":    func(m *Map, axis int, value uint64) { m.Steps[axis] = uint32(value) },
	"elemtype":          func(m *Map, _ int, value uint64) { m.Type = uint8(value) },
	"interleave_layout": func(m *Map, _ int, value uint64) { m.Interleave = uint8(value) },
	"swizzle_mode":      func(m *Map, _ int, value uint64) { m.Swizzle = uint8(value) },
	"fill_mode":         func(m *Map, _ int, value uint64) { m.FillNaN = uint8(value) },
	"global_stride": func(m *Map, axis int, value uint64) {
		if axis < len(m.Strides) {
			m.Strides[axis] = value
		}
	},
}
