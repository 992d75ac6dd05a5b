package record

import (
	"encoding/binary"
	"slices"

	"kerf/internal/device"
	"kerf/internal/record/remote"
)

// Launch attributes, which the driver and the runtime number alike.
const (
	attributeCooperative = 2
	attributeCluster     = 4
	attributeCarveout    = 14
)

// plainAttributes hold one number: the clusters' scheduling policy, programmatic stream serialization, the priority and the memory domain.
var plainAttributes = []uint32{5, 6, 8, 10}

// ReadAttributes applies an array of CUlaunchAttribute or cudaLaunchAttribute to a launch.
func (l *Launch) ReadAttributes(t *remote.Thread, address uint64, count int) {
	const size, valueAt = 72, 8
	for attribute := range slices.Chunk(t.Read(address, int64(count*size)), size) {
		value := func(i int) int { return int(int32(binary.LittleEndian.Uint32(attribute[valueAt+4*i:]))) }
		switch id := binary.LittleEndian.Uint32(attribute); {
		case id == attributeCooperative:
			l.Cooperative = value(0) != 0
		case id == attributeCluster && value(0)*value(1)*value(2) > 1:
			l.Cluster = device.Dim3{value(0), value(1), value(2)}
		case id == attributeCarveout:
			l.Carveout = value(0)
		case slices.Contains(plainAttributes, id) && value(0) != 0:
			l.Attributes = append(l.Attributes, device.Attribute{ID: int(id), Value: value(0)})
		}
	}
}

// ReadArguments follows an array of pointers to parameters of these sizes.
func ReadArguments(t *remote.Thread, array uint64, sizes []int) [][]byte {
	spans := make([]remote.Span, len(sizes))
	for i, address := range t.Words(array, len(sizes)) {
		spans[i] = remote.Span{Start: address, Bytes: int64(sizes[i])}
	}
	return t.Gather(spans)
}

// Dim3 converts CUDA's dim3.
func Dim3(d [3]uint32) device.Dim3 { return device.Dim3{int(d[0]), int(d[1]), int(d[2])} }
