package gpu

import (
	"math/bits"
	"slices"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/driver"
)

// TensorMapArguments spells a tensor map as cuTensorMapEncodeTiled takes it.
func TensorMapArguments(m device.TensorMap) driver.TensorMap {
	// The enums count 0, 1, 2 and 3 for no bytes, and then for sizes that double.
	enum := func(bytes, smallest int) int { return bits.Len(uint(bytes / smallest)) }
	args := driver.TensorMap{
		Base: uint64(m.Base), Type: slices.Index(device.TensorMapTypes, m.TypeName()), Dims: m.Dims, Strides: m.Strides,
		Steps: []uint32{1, 1, 1, 1, 1}, Interleave: enum(m.Interleave, 16), Swizzle: enum(m.Swizzle, 32), L2Promotion: enum(m.L2Promotion, 64),
	}
	for _, size := range m.Box {
		args.Box = append(args.Box, uint32(size))
	}
	for i, step := range m.Steps {
		args.Steps[i] = uint32(step)
	}
	if m.FillNaN {
		args.FillKind = 1
	}
	return args
}

func (g *GPU) EncodeTensorMap(m device.TensorMap) ([]byte, error) {
	if g.info.CC < 90 {
		return nil, device.Errorf(device.Unsupported, "tensor maps need sm_90 or later, and %s is %s", g.info.Name, g.info.Arch)
	}
	encoded, err := TensorMapArguments(m).Encode()
	for _, edit := range m.Edits {
		encoded[edit.Bit/8] &^= 1 << (edit.Bit % 8)
		if edit.Set {
			encoded[edit.Bit/8] |= 1 << (edit.Bit % 8)
		}
	}
	return encoded, classify(err)
}
