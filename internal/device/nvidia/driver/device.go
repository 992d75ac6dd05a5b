package driver

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

var (
	deviceGetCount     = declare("cuDeviceGetCount")
	deviceGet          = declare("cuDeviceGet")
	deviceGetName      = declare("cuDeviceGetName")
	deviceGetUUID      = declare("cuDeviceGetUuid_v2")
	deviceGetAttribute = declare("cuDeviceGetAttribute")
	deviceTotalMem     = declare("cuDeviceTotalMem_v2")
	primaryCtxRetain   = declare("cuDevicePrimaryCtxRetain")
	primaryCtxRelease  = declare("cuDevicePrimaryCtxRelease_v2")
	ctxSetCurrent      = declare("cuCtxSetCurrent")
)

// Device is a CUdevice.
type Device int32

// DeviceAttribute is a CUdevice_attribute.
type DeviceAttribute uintptr

// Device attributes. Those for y and z follow the one for x.
const (
	MaxThreadsPerBlock     DeviceAttribute = 1
	MaxBlockDimX           DeviceAttribute = 2
	MaxGridDimX            DeviceAttribute = 5
	ClockKHz               DeviceAttribute = 13
	SMCount                DeviceAttribute = 16
	Integrated             DeviceAttribute = 18
	CanMapHostMemory       DeviceAttribute = 19
	MemoryClockKHz         DeviceAttribute = 36
	MemoryBusBits          DeviceAttribute = 37
	L2Bytes                DeviceAttribute = 38
	MaxThreadsPerSM        DeviceAttribute = 39
	CapabilityMajor        DeviceAttribute = 75
	CapabilityMinor        DeviceAttribute = 76
	MaxSharedPerSM         DeviceAttribute = 81
	ManagedMemory          DeviceAttribute = 83
	ConcurrentManaged      DeviceAttribute = 89
	MaxSharedPerBlockOptIn DeviceAttribute = 97
)

// DeviceCount is the number of visible GPUs.
func DeviceCount() (int, error) {
	var n int32
	err := deviceGetCount.call(uintptr(unsafe.Pointer(&n)))
	return int(n), err
}

// DeviceAt returns the GPU with this ordinal.
func DeviceAt(ordinal int) (Device, error) {
	var d Device
	err := deviceGet.call(uintptr(unsafe.Pointer(&d)), uintptr(ordinal))
	return d, err
}

func (d Device) Name() (string, error) {
	var name [256]byte
	err := deviceGetName.call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(d))
	return unix.ByteSliceToString(name[:]), err
}

// UUID is spelt as NVML spells it.
func (d Device) UUID() (string, error) {
	var u [16]byte
	err := deviceGetUUID.call(uintptr(unsafe.Pointer(&u)), uintptr(d))
	return fmt.Sprintf("GPU-%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:]), err
}

func (d Device) Attribute(a DeviceAttribute) (int, error) {
	var v int32
	err := deviceGetAttribute.call(uintptr(unsafe.Pointer(&v)), uintptr(a), uintptr(d))
	return int(v), err
}

func (d Device) TotalMemory() (int64, error) {
	var bytes int64
	err := deviceTotalMem.call(uintptr(unsafe.Pointer(&bytes)), uintptr(d))
	return bytes, err
}

// Enter makes the device's primary context current on this thread.
func (d Device) Enter() error {
	var context uintptr
	if err := primaryCtxRetain.call(uintptr(unsafe.Pointer(&context)), uintptr(d)); err != nil {
		return err
	}
	return ctxSetCurrent.call(context)
}

// Leave releases the primary context that Enter retained.
func (d Device) Leave() error { return primaryCtxRelease.call(uintptr(d)) }
