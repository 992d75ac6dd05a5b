package driver

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

var (
	memGetInfo    = declare("cuMemGetInfo_v2")
	memAlloc      = declare("cuMemAlloc_v2")
	memFree       = declare("cuMemFree_v2")
	memcpyHtoD    = declare("cuMemcpyHtoDAsync_v2")
	memcpyDtoH    = declare("cuMemcpyDtoHAsync_v2")
	memcpyHtoDNow = declare("cuMemcpyHtoD_v2")
	memcpyDtoHNow = declare("cuMemcpyDtoH_v2")
	memcpyDtoD    = declare("cuMemcpyDtoDAsync_v2")
	memset        = declare("cuMemsetD8Async")
	memcpy2D      = declareOptional("cuMemcpy2DAsync_v2")
	// memsets has the function for each size of pattern, for one row and for several.
	memsets = map[int][2]*entry{
		1: {memset, declareOptional("cuMemsetD2D8Async")},
		2: {declareOptional("cuMemsetD16Async"), declareOptional("cuMemsetD2D16Async")},
		4: {declareOptional("cuMemsetD32Async"), declareOptional("cuMemsetD2D32Async")},
	}
	tensorMapEncodeTiled = declare("cuTensorMapEncodeTiled")
)

func FreeMemory() (int64, error) {
	var free, total int64
	err := memGetInfo.call(uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

func Alloc(bytes int64) (uint64, error) {
	var p uint64
	err := memAlloc.call(uintptr(unsafe.Pointer(&p)), uintptr(bytes))
	return p, err
}

func Free(p uint64) error { return memFree.call(uintptr(p)) }

// Write queues a copy. If src is pageable, as Go's memory is, the driver has staged it by the time it returns.
func (s Stream) Write(dst uint64, src []byte) error {
	return memcpyHtoD.call(uintptr(dst), uintptr(unsafe.Pointer(unsafe.SliceData(src))), uintptr(len(src)), uintptr(s))
}

// Read queues a copy. dst must stay in place until the stream has finished it.
func (s Stream) Read(dst []byte, src uint64) error {
	return memcpyDtoH.call(uintptr(unsafe.Pointer(unsafe.SliceData(dst))), uintptr(src), uintptr(len(dst)), uintptr(s))
}

// WriteNow is the synchronous copy, on the default stream. From pageable memory it may return before the data has arrived.
func WriteNow(dst uint64, src []byte) error {
	return memcpyHtoDNow.call(uintptr(dst), uintptr(unsafe.Pointer(unsafe.SliceData(src))), uintptr(len(src)))
}

// ReadNow is the synchronous copy, on the default stream.
func ReadNow(dst []byte, src uint64) error {
	return memcpyDtoHNow.call(uintptr(unsafe.Pointer(unsafe.SliceData(dst))), uintptr(src), uintptr(len(dst)))
}

func (s Stream) Copy(dst, src uint64, bytes int64) error {
	return memcpyDtoD.call(uintptr(dst), uintptr(src), uintptr(bytes), uintptr(s))
}

func (s Stream) Zero(dst uint64, bytes int64) error {
	return memset.call(uintptr(dst), 0, uintptr(bytes), uintptr(s))
}

// Fill repeats a pattern of 1, 2 or 4 bytes over rows of width bytes.
func (s Stream) Fill(dst uint64, width, rows, pitch int64, pattern []byte) error {
	var value [4]byte
	size := copy(value[:], pattern)
	word, elements := uintptr(binary.LittleEndian.Uint32(value[:])), uintptr(width)/uintptr(size)
	if rows == 1 {
		return memsets[size][0].call(uintptr(dst), word, elements, uintptr(s))
	}
	return memsets[size][1].call(uintptr(dst), uintptr(pitch), word, elements, uintptr(rows), uintptr(s))
}

// Copy2D is a CUDA_MEMCPY2D.
type Copy2D struct {
	From, To      Place2D
	Width, Height int64
}

// Place2D is one side of a Copy2D.
type Place2D struct {
	X, Y                int64
	MemoryType, _       uint32
	Host, Device, Array uint64
	Pitch               int64
}

// The values of a Place2D's MemoryType.
const (
	HostMemory = 1 + iota
	DeviceMemory
	ArrayMemory
)

// Start is the address of the first byte, unless the place is in an array.
func (p Place2D) Start() uint64 {
	if p.MemoryType == HostMemory {
		return p.Host + uint64(p.Y*p.Pitch+p.X)
	}
	return p.Device + uint64(p.Y*p.Pitch+p.X)
}

// DevicePlace is rows in the card's memory.
func DevicePlace(start uint64, pitch int64) Place2D {
	return Place2D{MemoryType: DeviceMemory, Device: start, Pitch: pitch}
}

func (s Stream) CopyRows(c Copy2D) error {
	return memcpy2D.call(uintptr(unsafe.Pointer(&c)), uintptr(s))
}

// TensorMap holds the arguments of cuTensorMapEncodeTiled. The ints are the values of their enums.
type TensorMap struct {
	Base        uint64   `json:"-"`
	Dims        []int64  `json:"dims"`
	Strides     []int64  `json:"strides"`
	Box         []uint32 `json:"box"`
	Steps       []uint32 `json:"steps"`
	Type        int      `json:"type"`
	Interleave  int      `json:"interleave"`
	Swizzle     int      `json:"swizzle"`
	L2Promotion int      `json:"l2_promotion"`
	FillKind    int      `json:"fill"`
}

// Encode returns a tiled CUtensorMap.
func (m TensorMap) Encode() ([]byte, error) {
	const size = 128
	room := make([]byte, 2*size)
	encoded := room[-uintptr(unsafe.Pointer(&room[0]))%size:][:size]
	strides := append(slices.Clip(m.Strides), 0) // never NULL, even for one dimension
	err := tensorMapEncodeTiled.call(uintptr(unsafe.Pointer(&encoded[0])), uintptr(m.Type), uintptr(len(m.Dims)), uintptr(m.Base),
		uintptr(unsafe.Pointer(&m.Dims[0])), uintptr(unsafe.Pointer(&strides[0])), uintptr(unsafe.Pointer(&m.Box[0])),
		uintptr(unsafe.Pointer(&m.Steps[0])), uintptr(m.Interleave), uintptr(m.Swizzle), uintptr(m.L2Promotion), uintptr(m.FillKind))
	return encoded, err
}
