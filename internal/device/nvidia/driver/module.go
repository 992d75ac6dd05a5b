package driver

import (
	"slices"
	"unsafe"

	"kerf/internal/device/nvidia/ffi"
)

var (
	moduleLoadData    = declare("cuModuleLoadData")
	moduleUnload      = declare("cuModuleUnload")
	moduleGetFunction = declare("cuModuleGetFunction")
	moduleGetGlobal   = declare("cuModuleGetGlobal_v2")
	funcGetAttribute  = declare("cuFuncGetAttribute")
	funcSetAttribute  = declare("cuFuncSetAttribute")
	occupancy         = declare("cuOccupancyMaxActiveBlocksPerMultiprocessor")
	launchKernel      = declare("cuLaunchKernelEx")
)

type (
	// Module is a CUmodule.
	Module uintptr
	// Function is a CUfunction.
	Function uintptr
	// FunctionAttribute is a CUfunction_attribute.
	FunctionAttribute uintptr
)

// Function attributes.
const (
	FunctionMaxThreads    FunctionAttribute = 0
	StaticSharedBytes     FunctionAttribute = 1
	LocalBytes            FunctionAttribute = 3
	Registers             FunctionAttribute = 4
	MaxDynamicSharedBytes FunctionAttribute = 8
	SharedCarveout        FunctionAttribute = 9
	NonPortableClusters   FunctionAttribute = 14
)

// Load takes a cubin or PTX text.
func Load(image []byte) (Module, error) {
	terminated := append(slices.Clip(image), 0)
	var m Module
	err := moduleLoadData.call(uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(&terminated[0])))
	return m, err
}

func (m Module) Unload() error { return moduleUnload.call(uintptr(m)) }

func (m Module) Function(name string) (Function, error) {
	var f Function
	err := moduleGetFunction.call(uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(ffi.CString(name))))
	return f, err
}

func (m Module) Global(name string) (p uint64, bytes int64, err error) {
	err = moduleGetGlobal.call(uintptr(unsafe.Pointer(&p)), uintptr(unsafe.Pointer(&bytes)), uintptr(m), uintptr(unsafe.Pointer(ffi.CString(name))))
	return p, bytes, err
}

func (f Function) Attribute(a FunctionAttribute) (int, error) {
	var v int32
	err := funcGetAttribute.call(uintptr(unsafe.Pointer(&v)), uintptr(a), uintptr(f))
	return int(v), err
}

func (f Function) SetAttribute(a FunctionAttribute, value int) error {
	return funcSetAttribute.call(uintptr(f), uintptr(a), uintptr(value))
}

func (f Function) BlocksPerSM(threads, dynamicShared int) (int, error) {
	var blocks int32
	err := occupancy.call(uintptr(unsafe.Pointer(&blocks)), uintptr(f), uintptr(threads), uintptr(dynamicShared))
	return int(blocks), err
}

// Shape is how a kernel is launched. A zero Cluster means none.
type Shape struct {
	Grid, Block, Cluster [3]uint32
	SharedBytes          uint32
	Cooperative          bool
	// Attributes holds more launch attributes, each as its number and its value.
	Attributes [][2]uint32
}

// launchConfig is a CUlaunchConfig.
type launchConfig struct {
	grid, block [3]uint32
	shared      uint32
	stream      Stream
	attributes  *launchAttribute
	count       uint32
}

// launchAttribute is a CUlaunchAttribute, whose value is a union of 64 bytes.
type launchAttribute struct {
	id    uint32
	_     uint32
	value [3]uint32
	_     [13]uint32
}

const (
	attributeCooperative = 2
	attributeCluster     = 4
)

// Launch queues f. args holds the bytes of each parameter.
func (s Stream) Launch(f Function, shape Shape, args [][]byte) error {
	var attributes []launchAttribute
	if shape.Cooperative {
		attributes = append(attributes, launchAttribute{id: attributeCooperative, value: [3]uint32{1}})
	}
	if shape.Cluster != [3]uint32{} {
		attributes = append(attributes, launchAttribute{id: attributeCluster, value: shape.Cluster})
	}
	for _, a := range shape.Attributes {
		attributes = append(attributes, launchAttribute{id: a[0], value: [3]uint32{a[1]}})
	}
	config := launchConfig{shape.Grid, shape.Block, shape.SharedBytes, s, unsafe.SliceData(attributes), uint32(len(attributes))}
	pointers := make([]*byte, len(args)+1)
	for i, arg := range args {
		pointers[i] = unsafe.SliceData(arg)
	}
	return launchKernel.call(uintptr(unsafe.Pointer(&config)), uintptr(f), uintptr(unsafe.Pointer(&pointers[0])), 0)
}
