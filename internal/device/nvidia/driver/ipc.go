package driver

import (
	"encoding/binary"
	"runtime"
	"unsafe"
)

var (
	ipcGetMemHandle   = declareOptional("cuIpcGetMemHandle")
	ipcOpenMemHandle  = declareOptional("cuIpcOpenMemHandle_v2")
	ipcCloseMemHandle = declareOptional("cuIpcCloseMemHandle")
)

// MemoryHandle is a CUipcMemHandle.
type MemoryHandle [64]byte

// Export returns the handle of the allocation at p.
func Export(p uint64) (h MemoryHandle, err error) {
	err = ipcGetMemHandle.call(uintptr(unsafe.Pointer(&h)), uintptr(p))
	return h, err
}

// Open maps another process's allocation, until CloseExported.
func (h MemoryHandle) Open() (p uint64, err error) {
	const lazyPeerAccess = 1
	// The handle is passed by value: on arm64 as a pointer to a copy, and on amd64 on the stack, after the six registers.
	if runtime.GOARCH == "arm64" {
		err = ipcOpenMemHandle.call(uintptr(unsafe.Pointer(&p)), uintptr(unsafe.Pointer(&h)), lazyPeerAccess)
		return p, err
	}
	w := func(i int) uintptr { return uintptr(binary.LittleEndian.Uint64(h[8*i:])) }
	err = ipcOpenMemHandle.call(uintptr(unsafe.Pointer(&p)), lazyPeerAccess, 0, 0, 0, 0, w(0), w(1), w(2), w(3), w(4), w(5), w(6), w(7))
	return p, err
}

// CloseExported undoes Open.
func CloseExported(p uint64) error { return ipcCloseMemHandle.call(uintptr(p)) }
