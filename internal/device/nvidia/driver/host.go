package driver

import "unsafe"

var (
	memHostAlloc            = declare("cuMemHostAlloc")
	memHostGetDevicePointer = declare("cuMemHostGetDevicePointer_v2")
	memFreeHost             = declare("cuMemFreeHost")
	memAllocManaged         = declare("cuMemAllocManaged")
	streamAttachMem         = declare("cuStreamAttachMemAsync")
	prefetchToDevice        = declare("cuMemPrefetchAsync")
	prefetchToLocation      = declareOptional("cuMemPrefetchAsync_v2")
)

const (
	hostAllocDeviceMap = 2
	// CUmemLocationTypes.
	locationDevice = 1
	locationHost   = 2
)

// Host is CU_DEVICE_CPU.
const Host Device = -1

// Attachment is a CUmemAttach_flags: which side may access managed memory, on a card without concurrent access.
type Attachment uintptr

const (
	AttachGlobal Attachment = 1
	AttachHost   Attachment = 2
)

// allocate calls a function that takes (address, bytes, flags).
func (e *entry) allocate(bytes int64, flags uintptr) ([]byte, error) {
	var start *byte
	if err := e.call(uintptr(unsafe.Pointer(&start)), uintptr(bytes), flags); err != nil {
		return nil, err
	}
	return unsafe.Slice(start, bytes), nil
}

// AllocPinned returns page-locked host memory.
func AllocPinned(bytes int64) ([]byte, error) { return memHostAlloc.allocate(bytes, 0) }

// AllocMapped returns page-locked host memory and its address on the device.
func AllocMapped(bytes int64) (host []byte, p uint64, err error) {
	if host, err = memHostAlloc.allocate(bytes, hostAllocDeviceMap); err == nil {
		err = memHostGetDevicePointer.call(uintptr(unsafe.Pointer(&p)), uintptr(unsafe.Pointer(&host[0])), 0)
	}
	return host, p, err
}

// FreePinned takes what AllocPinned or AllocMapped returned.
func FreePinned(host []byte) error { return memFreeHost.call(uintptr(unsafe.Pointer(&host[0]))) }

// AllocManaged returns memory that migrates between host and device, and its address for Free and kernels.
func AllocManaged(bytes int64, to Attachment) (host []byte, p uint64, err error) {
	host, err = memAllocManaged.allocate(bytes, uintptr(to))
	return host, uint64(uintptr(unsafe.Pointer(unsafe.SliceData(host)))), err
}

// Attach queues a change to the whole managed allocation that starts at p.
func (s Stream) Attach(p uint64, to Attachment) error {
	return streamAttachMem.call(uintptr(s), uintptr(p), 0, uintptr(to))
}

// Prefetch queues the migration of managed memory to a device, or to the Host.
func (s Stream) Prefetch(p uint64, bytes int64, to Device) error {
	if prefetchToLocation.f == 0 {
		return prefetchToDevice.call(uintptr(p), uintptr(bytes), uintptr(to), uintptr(s))
	}
	// A CUmemLocation is two ints, which amd64 and arm64 pass by value in one register.
	location := uintptr(locationHost)
	if to != Host {
		location = locationDevice | uintptr(to)<<32
	}
	return prefetchToLocation.call(uintptr(p), uintptr(bytes), location, 0, uintptr(s))
}
