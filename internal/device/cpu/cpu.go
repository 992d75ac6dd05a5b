// Package cpu is the emulator: it implements device.Device by running PTX on the host's cores.
//
// A kernel is lowered once into flat operations, each of which works on a whole
// warp. Every core runs one block at a time, and every access is checked.
package cpu

import (
	"sync"
	"sync/atomic"

	"kerf/internal/device"
)

// An H100's limits that device.Info has no field for.
const (
	blocksPerSM         = 32
	staticSharedBytes   = 48 << 10
	reservedSharedBytes = 1 << 10 // per block, for the system
	localBytesPerThread = 512 << 10
	parameterBytes      = 32764
)

// Describe returns the limits of an H100, under the emulator's name.
func Describe() device.Info {
	return device.Info{
		Kind: device.KindCPU, Name: "kerf emulator", Arch: "sm_90", CC: 90,
		SMs: 132, ThreadsPerSM: 2048, ThreadsPerBlock: 1024,
		MaxBlock: device.Dim3{1024, 1024, 64}, MaxGrid: device.Dim3{1<<31 - 1, 65535, 65535},
		SharedPerBlock: 227 << 10, SharedPerSM: 228 << 10,
		L2Bytes: 50 << 20, MemoryBytes: 80 << 30,
	}
}

// emulator finishes each call before it returns, so Launch itself reports a fault.
type emulator struct {
	memory
	console console
}

// Open returns an emulator with nothing allocated.
func Open() device.Device { return &emulator{} }

func (e *emulator) Info() device.Info { return Describe() }

func (e *emulator) Sync() error { return nil }

func (e *emulator) Printed() string { return e.console.drain() }

func (e *emulator) EncodeTensorMap(device.TensorMap) ([]byte, error) {
	return nil, device.Errorf(device.Unsupported, "the emulator does not support TMA (tensor maps); run this on a GPU")
}

// console collects the output of printf, up to a little over device.PrintfBytes.
type console struct {
	mutex sync.Mutex
	text  []byte
	full  atomic.Bool
}

func (c *console) print(text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.full.Load() {
		c.text = append(c.text, text...)
		c.full.Store(len(c.text) > device.PrintfBytes)
	}
}

func (c *console) drain() string {
	text := device.LimitPrinted(c.text)
	c.text = nil
	c.full.Store(false)
	return text
}
