package driver

import "unsafe"

var (
	memGetInfo              = declare("cuMemGetInfo_v2")
	memAlloc                = declare("cuMemAlloc_v2")
	memFree                 = declare("cuMemFree_v2")
	memHostAlloc            = declare("cuMemHostAlloc")
	memHostGetDevicePointer = declare("cuMemHostGetDevicePointer_v2")
	memcpyHtoD              = declare("cuMemcpyHtoDAsync_v2")
	memcpyDtoH              = declare("cuMemcpyDtoHAsync_v2")
	memcpyDtoD              = declare("cuMemcpyDtoDAsync_v2")
	memset                  = declare("cuMemsetD8Async")
	tensorMapEncodeTiled    = declare("cuTensorMapEncodeTiled")
)

const hostAllocDeviceMap = 2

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

// AllocMapped returns pinned host memory and its address on the device. It
// lives as long as the context.
func AllocMapped(bytes int) (host unsafe.Pointer, p uint64, err error) {
	if err := memHostAlloc.call(uintptr(unsafe.Pointer(&host)), uintptr(bytes), hostAllocDeviceMap); err != nil {
		return nil, 0, err
	}
	err = memHostGetDevicePointer.call(uintptr(unsafe.Pointer(&p)), uintptr(host), 0)
	return host, p, err
}

// Write queues a copy. Go's memory is pageable, so the driver has staged src by the time it returns.
func (s Stream) Write(dst uint64, src []byte) error {
	return memcpyHtoD.call(uintptr(dst), uintptr(unsafe.Pointer(unsafe.SliceData(src))), uintptr(len(src)), uintptr(s))
}

// Read queues a copy and waits for it.
func (s Stream) Read(dst []byte, src uint64) error {
	if err := memcpyDtoH.call(uintptr(unsafe.Pointer(unsafe.SliceData(dst))), uintptr(src), uintptr(len(dst)), uintptr(s)); err != nil {
		return err
	}
	return s.Synchronize()
}

func (s Stream) Copy(dst, src uint64, bytes int64) error {
	return memcpyDtoD.call(uintptr(dst), uintptr(src), uintptr(bytes), uintptr(s))
}

func (s Stream) Zero(dst uint64, bytes int64) error {
	return memset.call(uintptr(dst), 0, uintptr(bytes), uintptr(s))
}

// EncodeTensorMap returns a tiled CUtensorMap. dataType and swizzle are the values of their enums.
func EncodeTensorMap(base uint64, dataType, swizzle int, dims, strides []int64, box []uint32) ([]byte, error) {
	const size = 128
	room := make([]byte, 2*size)
	encoded := room[-uintptr(unsafe.Pointer(&room[0]))%size:][:size]
	strides = append(strides[:len(strides):len(strides)], 0) // never NULL, even for one dimension
	elementStrides := []uint32{1, 1, 1, 1, 1}
	err := tensorMapEncodeTiled.call(uintptr(unsafe.Pointer(&encoded[0])), uintptr(dataType), uintptr(len(dims)), uintptr(base),
		uintptr(unsafe.Pointer(&dims[0])), uintptr(unsafe.Pointer(&strides[0])), uintptr(unsafe.Pointer(&box[0])),
		uintptr(unsafe.Pointer(&elementStrides[0])), 0, uintptr(swizzle), 0, 0)
	return encoded, err
}
