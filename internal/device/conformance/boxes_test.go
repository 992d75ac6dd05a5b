package conformance

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/testkit/kerftest"
)

var (
	boxOperations = strings.Fields("store add min max inc dec and or xor")
	elementBytes  = map[string]int64{"u8": 1, "u16": 2, "f16": 2, "bf16": 2, "u32": 4, "i32": 4, "f32": 4, "f32_ftz": 4, "tf32": 4, "tf32_ftz": 4, "u64": 8, "i64": 8, "f64": 8}
)

// boxInput has random words, many of them subnormal, infinite or NaN as floats, or halfway between two of tf32.
func boxInput() (input []byte) {
	r := rand.New(rand.NewPCG(7, 8))
	for range programWords {
		word := r.Uint32()
		word = [...]uint32{word, word, word, word & 0x807fffff, word | 0x7f800000, word&^0x1fff | 0x1000, word & 0x80ff83ff, word & 0x80008000}[r.IntN(8)]
		input = binary.LittleEndian.AppendUint32(input, word)
	}
	return input
}

// boxCase takes "load", "rebuilt" or one of boxOperations. offset is the box's in shared memory.
func boxCase(t *testing.T, operation string, m device.TensorMap, offset int32, corner ...int32) testCase {
	box := struct {
		Rank                     int32
		Corner                   [5]int32
		Offset, Bytes, Operation int32
	}{Rank: int32(len(corner)), Offset: offset, Bytes: int32(elementBytes[m.Type]), Operation: int32(slices.Index(boxOperations, operation))}
	copy(box.Corner[:], corner)
	for axis, size := range m.Box {
		if axis > 0 && m.Steps != nil {
			size = (size + m.Steps[axis] - 1) / m.Steps[axis]
		}
		box.Bytes *= int32(size)
	}
	kernel := operation
	if box.Operation >= 0 {
		kernel = "store"
	}
	return testCase{
		name:   fmt.Sprintf("%s of %s %v in %v by %v at %v, to byte %d, swizzle %d, NaN %t", operation, m.Type, m.Box, m.Dims, m.Steps, corner, offset, m.Swizzle, m.FillNaN),
		kernel: kernel, input: boxInput(), outputBytes: 4 * programWords, describe: describeWord,
		launch: device.Launch{Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{64, 1, 1}, Carveout: device.DriverCarveout},
		moreArgs: func(d device.Device, out, in device.Ptr) [][]byte {
			m.Base = in
			if kernel == "store" {
				m.Base = out
			}
			encoded, err := d.EncodeTensorMap(m)
			must(t, err)
			arguments, _ := binary.Append(nil, binary.LittleEndian, box)
			return [][]byte{encoded, arguments}
		},
	}
}

// matrix has 30 rows of 320 bytes, 336 bytes apart.
func matrix(name string, rowBytes, rows int64) device.TensorMap {
	size := elementBytes[name]
	return device.TensorMap{Type: name, Dims: []int64{320 / size, 30}, Strides: []int64{336}, Box: []int64{rowBytes / size, rows}}
}

func boxCases(t *testing.T) (cases []testCase) {
	add := func(operation string, m device.TensorMap, offset int32, corner ...int32) {
		cases = append(cases, boxCase(t, operation, m, offset, corner...))
	}
	for _, operation := range []string{"load", "store"} {
		for rank := 1; rank <= 5; rank++ {
			m := device.TensorMap{Type: "u32", Dims: []int64{20, 6, 4, 3, 2}[:rank], Strides: []int64{96, 3072, 768, 16384}[:rank-1], Box: []int64{8, 4, 3, 2, 2}[:rank]}
			add(operation, m, 0, []int32{4, 1, 1, 0, 0}[:rank]...)
			add(operation, m, 128, []int32{16, 4, 2, 2, 1}[:rank]...)
			if operation == "load" {
				add(operation, m, 0, []int32{-4, -1, -2, -1, -1}[:rank]...)
				add(operation, m, 0, []int32{24, 0, 0, 0, 0}[:rank]...)
			}
			m.Steps = []int64{1, 3, 2, 1, 2}[:rank]
			add(operation, m, 0, []int32{4, 1, 0, 1, 0}[:rank]...)
		}
		for swizzle := int64(32); swizzle <= 128; swizzle *= 2 {
			for _, rowBytes := range []int64{swizzle, swizzle / 2} {
				m := matrix("f16", rowBytes, 20)
				m.Swizzle = int(swizzle)
				add(operation, m, 0, 8, 2)
				add(operation, m, 384, 152, 15)
			}
		}
		for _, name := range strings.Fields("u8 u16 u32 i32 u64 i64 f16 bf16 f32 f32_ftz tf32 tf32_ftz f64") {
			m := matrix(name, 256, 32)
			m.FillNaN = strings.Contains(name, "f")
			add(operation, m, 0, int32(128/elementBytes[name]), 1)
			m.Dims = []int64{m.Dims[0] - 1, 30}
			add(operation, m, 0, int32(128/elementBytes[name]), 1)
		}
	}
	for operations, names := range map[string]string{
		"add": "u32 i32 u64 f16 bf16 f32 f32_ftz tf32 tf32_ftz f64", "min max": "u32 i32 u64 i64 f16 bf16", "inc dec": "u32", "and or xor": "u32 u64",
	} {
		for operation := range strings.FieldsSeq(operations) {
			for name := range strings.FieldsSeq(names) {
				add(operation, matrix(name, 256, 32), 0, int32(128/elementBytes[name]), 1)
			}
		}
	}
	add("rebuilt", device.TensorMap{Type: "u8", Dims: []int64{64, 9}, Strides: []int64{64}, Box: []int64{64, 6}}, 0, 88, 11)
	slices.SortFunc(cases, func(a, b testCase) int { return strings.Compare(a.name, b.name) })
	return cases
}

func TestBoxes(t *testing.T) {
	source, err := os.ReadFile("testdata/boxes/boxes.cu")
	must(t, err)
	conform(t, "boxes", kerftest.PTX(t, string(source)), boxCases(t))
}
