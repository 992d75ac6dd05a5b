package driver

import "unsafe"

var (
	memGetInfo           = declare("cuMemGetInfo_v2")
	memAlloc             = declare("cuMemAlloc_v2")
	memFree              = declare("cuMemFree_v2")
	memcpyHtoD           = declare("cuMemcpyHtoDAsync_v2")
	memcpyDtoH           = declare("cuMemcpyDtoHAsync_v2")
	memcpyHtoDNow        = declare("cuMemcpyHtoD_v2")
	memcpyDtoHNow        = declare("cuMemcpyDtoH_v2")
	memcpyDtoD           = declare("cuMemcpyDtoDAsync_v2")
	memset               = declare("cuMemsetD8Async")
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

// EncodeTensorMap returns a tiled CUtensorMap. dataType, swizzle and l2Promotion are the values of their enums.
func EncodeTensorMap(base uint64, dataType, swizzle, l2Promotion int, dims, strides []int64, box []uint32) ([]byte, error) {
	const size = 128
	room := make([]byte, 2*size)
	encoded := room[-uintptr(unsafe.Pointer(&room[0]))%size:][:size]
	strides = append(strides[:len(strides):len(strides)], 0) // never NULL, even for one dimension
	elementStrides := []uint32{1, 1, 1, 1, 1}
	err := tensorMapEncodeTiled.call(uintptr(unsafe.Pointer(&encoded[0])), uintptr(dataType), uintptr(len(dims)), uintptr(base),
		uintptr(unsafe.Pointer(&dims[0])), uintptr(unsafe.Pointer(&strides[0])), uintptr(unsafe.Pointer(&box[0])),
		uintptr(unsafe.Pointer(&elementStrides[0])), 0, uintptr(swizzle), uintptr(l2Promotion), 0)
	return encoded, err
}
